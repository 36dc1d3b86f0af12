package wait

import (
	"errors"
	"testing"
	"time"

	"go.uber.org/goleak"

	"github.com/goredlock/go-redlock/internal/node"
	"github.com/goredlock/go-redlock/internal/round"
	"github.com/goredlock/go-redlock/internal/transport"
	"github.com/goredlock/go-redlock/quorum"
	"github.com/goredlock/go-redlock/scripts"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

var (
	yes     = node.Answer{Vote: quorum.Yes}
	no      = node.Answer{Vote: quorum.No}
	unknown = node.Answer{Vote: quorum.Unknown, Err: errors.New("silent")}
)

// unreachable is an endpoint that has only a name.
type unreachable struct{ transport.Endpoint }

func (unreachable) Name() string { return "node" }

// hearsAll is a judge that lets every node answer first.
type hearsAll struct{}

func (hearsAll) Verdict(ballots []quorum.Ballot) quorum.Vote {
	if quorum.Count(ballots).Pending > 0 {
		return quorum.Pending
	}
	return round.Grant{}.Verdict(ballots)
}

// answered returns a round that has ended. It has a part for each list of the nodes' answers.
func answered(parts ...[]node.Answer) *round.Round {
	nodes := make([]*node.Node, len(parts[0]))
	for i := range nodes {
		nodes[i] = &node.Node{Endpoint: unreachable{}}
	}
	set := &node.Set{Config: node.Config{Now: time.Now}, Nodes: nodes}
	r := round.New(set, len(parts))
	for i := range parts {
		r.Parts[i].Call = scripts.Acquire{}
	}
	set.Nodes = nil // so that Start sends nothing
	r.Start(round.Rules{Judge: hearsAll{}})
	set.Nodes = nodes
	for i, answers := range parts {
		for j := range answers {
			r.Parts[i].Hear(j, &answers[j])
		}
	}
	return r
}
