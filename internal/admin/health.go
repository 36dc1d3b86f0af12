package admin

import (
	"context"
	"sync"
	"time"

	"github.com/goredlock/go-redlock/internal/node"
	"github.com/goredlock/go-redlock/internal/round"
	"github.com/goredlock/go-redlock/quorum"
)

// Checkup is one node's part of a health report.
type Checkup struct {
	Name      string
	Process   *node.Process // nil if Err is set
	RoundTrip time.Duration
	Err       error
	Young     bool
	Duplicate bool
	// Votes says whether the node's yes would count toward a new lock now.
	Votes bool
}

// Check asks every node about itself, and judges by rule the round that a free lock would get.
func (c Client) Check(ctx context.Context, rule quorum.RestartRule) []Checkup {
	checkups := make([]Checkup, len(c.Nodes.Nodes))
	var checks sync.WaitGroup
	for i, n := range c.Nodes.Nodes {
		checks.Go(func() {
			checkups[i].Name = n.Name()
			checkups[i].Process, checkups[i].RoundTrip, checkups[i].Err = n.Shard(n.Shards()[0]).Check(ctx)
		})
	}
	checks.Wait()

	ballots, now := make([]quorum.Ballot, len(checkups)), c.Nodes.Now()
	for i, checkup := range checkups {
		ballots[i].Vote = quorum.Unknown
		if checkup.Err == nil && !checkup.Process.Replica && !checkup.Process.Full {
			ballots[i].Vote = quorum.Yes
		}
		round.Describe(&ballots[i], checkup.Process, now)
	}
	for i, votes := range rule.Voters(ballots) {
		checkups[i].Votes, checkups[i].Young, checkups[i].Duplicate = votes, rule.Young(ballots[i]), quorum.Duplicate(ballots, i)
	}
	return checkups
}
