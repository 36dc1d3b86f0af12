// Package admin is what a client can ask of the nodes without taking a lock: a look at
// one, a list, a forced release, the record of a job's ticks, and a health check.
package admin

import (
	"context"

	"github.com/goredlock/go-redlock/internal/errs"
	"github.com/goredlock/go-redlock/internal/node"
	"github.com/goredlock/go-redlock/internal/round"
	"github.com/goredlock/go-redlock/quorum"
	"github.com/goredlock/go-redlock/scripts"
)

// Client is the nodes, and the prefix that makes a key of a name.
type Client struct {
	Nodes  *node.Set
	Prefix string
}

// everyone is a judge that hears every node out.
type everyone struct{}

func (everyone) Verdict(ballots []quorum.Ballot) quorum.Vote {
	tally := quorum.Count(ballots)
	if tally.Pending > 0 {
		return quorum.Pending
	}
	return tally.Verdict()
}

// query runs one round. It fails unless a majority answers, but returns the answers anyway.
func (c Client) query(ctx context.Context, key string, call scripts.Call, rules round.Rules) (*round.Part, error) {
	return c.await(ctx, c.start(ctx, key, call, rules))
}

func (c Client) newRound(key string, call scripts.Call) *round.Round {
	r := round.New(c.Nodes, 1)
	p := &r.Parts[0]
	p.Key, p.Call, p.Deadline = key, call, r.Sent.Add(c.Nodes.IOTimeout())
	return r
}

func (c Client) start(ctx context.Context, key string, call scripts.Call, rules round.Rules) *round.Round {
	r := c.newRound(key, call)
	if ctx.Err() != nil {
		r.Parts[0].Withdraw()
	}
	return r.Start(rules)
}

func (c Client) await(ctx context.Context, r *round.Round) (*round.Part, error) {
	r.Wait(ctx, nil)
	p := &r.Parts[0]
	switch {
	case quorum.Count(p.Ballots).Answered():
		return p, nil
	case c.Nodes.Closed():
		return p, errs.ErrClosed
	default:
		return p, errs.WithContext(ctx, p.Explain(errs.ErrNoQuorum))
	}
}
