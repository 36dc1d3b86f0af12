package wait

import (
	"errors"
	"testing"
	"time"

	"go.uber.org/goleak"

	"github.com/goredlock/go-redlock/internal/node"
	"github.com/goredlock/go-redlock/internal/round"
	"github.com/goredlock/go-redlock/quorum"
	"github.com/goredlock/go-redlock/scripts"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

var (
	yes     = node.Answer{Vote: quorum.Yes}
	no      = node.Answer{Vote: quorum.No}
	unknown = node.Answer{Vote: quorum.Unknown, Err: errors.New("silent")}
)

// voters is so many nodes, to which nothing is sent. The test gives their answers.
type voters int

func (v voters) Len() int                        { return int(v) }
func (voters) Time() time.Time                   { return time.Now() }
func (voters) Name(int) string                   { return "node" }
func (voters) Process(int, string) *node.Process { return nil }
func (voters) Send(*node.Request)                {}
func (voters) Patience() time.Duration           { return time.Hour }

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
	r := round.New(voters(len(parts[0])), len(parts))
	for i := range parts {
		r.Parts[i].Call = scripts.Acquire{}
	}
	r.Start(round.Rules{Judge: hearsAll{}})
	for i, answers := range parts {
		for j := range answers {
			r.Parts[i].Hear(j, &answers[j])
		}
	}
	return r
}
