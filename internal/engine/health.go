package engine

import (
	"context"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/goredlock/go-redlock/internal/engine/node"
	"github.com/goredlock/go-redlock/quorum"
)

// Checkup is one node's part of a health report.
type Checkup struct {
	Name      string
	Server    *node.Server // nil if Err is set
	RoundTrip time.Duration
	Err       error
	Young     bool
	Duplicate bool
	// Votes says whether the node's yes would count toward a new lock now.
	Votes bool
}

// Check asks every node about itself. ttl is that of the locks in question.
func (e *Engine) Check(ctx context.Context, ttl time.Duration) []Checkup {
	checkups := make([]Checkup, len(e.set.Nodes))
	var group errgroup.Group
	for i, n := range e.set.Nodes {
		group.Go(func() error {
			c := &checkups[i]
			c.Name = n.Name()
			if c.Server, c.RoundTrip, c.Err = n.Check(ctx); c.Err != nil {
				c.Server, c.RoundTrip = nil, 0
			}
			return nil // a node's failure is a finding
		})
	}
	_ = group.Wait()

	// Judge the round that a free lock would get.
	rule, now := e.restartRule(ttl), e.Now()
	ballots := make([]quorum.Ballot, len(checkups))
	mature := 0
	for i, c := range checkups {
		ballots[i].Vote = quorum.Unknown
		if c.Err == nil && !c.Server.Replica && !c.Server.Full {
			ballots[i].Vote = quorum.Yes
		}
		describe(&ballots[i], c.Server, now)
	}
	for i, b := range ballots {
		c := &checkups[i]
		c.Young, c.Duplicate = rule.Young(b), quorum.Duplicate(ballots, i)
		if c.Votes = b.Vote == quorum.Yes && !c.Duplicate; c.Votes && !c.Young {
			mature++
		}
	}
	// Short of a mature majority, young nodes count unless the rule is what refuses.
	if rule.Strict || mature >= quorum.Majority(len(ballots)) || rule.Result(ballots) != quorum.Count(ballots).Result() {
		for i := range checkups {
			checkups[i].Votes = checkups[i].Votes && !checkups[i].Young
		}
	}
	return checkups
}
