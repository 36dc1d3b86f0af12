package round

import (
	"context"

	"github.com/goredlock/go-redlock/internal/errs"
	"github.com/goredlock/go-redlock/internal/node"
	"github.com/goredlock/go-redlock/quorum"
	"github.com/goredlock/go-redlock/scripts"
)

// Everyone is a judge that hears every node out.
type Everyone struct{}

// Verdict implements [Judge].
func (Everyone) Verdict(ballots []quorum.Ballot) quorum.Vote {
	tally := quorum.Count(ballots)
	if tally.Pending > 0 {
		return quorum.Pending
	}
	return tally.Verdict()
}

// NewQuery returns a round for one call that takes no lock. The caller is to start it.
func NewQuery(set *node.Set, key string, call scripts.Call) *Round {
	r := New(set, 1)
	p := &r.Parts[0]
	p.Key, p.Call, p.Deadline = key, call, r.Sent.Add(set.IOTimeout())
	return r
}

// Ask runs a query to its end. It fails unless a majority answers, but returns the answers anyway.
func Ask(ctx context.Context, set *node.Set, key string, call scripts.Call, judge Judge) (*Part, error) {
	return ask(ctx, set, NewQuery(set, key, call), judge)
}

// LookUp is [Ask] for a record. It hears every node out, and each answer also shows any eviction.
func LookUp(ctx context.Context, set *node.Set, key string, call scripts.Call) (*Part, error) {
	r := NewQuery(set, key, call)
	r.Parts[0].Kind = node.Lookup
	return ask(ctx, set, r, Everyone{})
}

func ask(ctx context.Context, set *node.Set, r *Round, judge Judge) (*Part, error) {
	p := &r.Parts[0]
	if ctx.Err() != nil {
		p.Withdraw()
	}
	r.Start(Rules{Judge: judge}).Wait(ctx, nil)
	switch {
	case quorum.Count(p.Ballots).Answered():
		return p, nil
	case set.Closed():
		return p, errs.ErrClosed
	default:
		return p, errs.WithContext(ctx, p.Explain(errs.ErrNoQuorum))
	}
}
