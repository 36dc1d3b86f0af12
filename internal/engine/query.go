package engine

import (
	"context"
	"time"

	"github.com/goredlock/go-redlock/internal/engine/node"
	"github.com/goredlock/go-redlock/quorum"
	"github.com/goredlock/go-redlock/scripts"
)

// query runs a round that belongs to no lease. It fails unless a majority answers.
func (e *Engine) query(ctx context.Context, key string, count counting, call scripts.Call) (*round, error) {
	r := &round{engine: e, sent: e.Now(), count: count, impatient: count == countNew}
	r.Kind, r.Key, r.Call = node.Upkeep, key, call
	r.Trail, r.Deadline = new(node.Trail), r.sent.Add(e.set.IOTimeout())
	if ctx.Err() != nil {
		r.Trail.End()
	}
	r.start().wait(ctx, nil)
	if t := quorum.Count(r.ballots); t.Yes+t.No >= quorum.Majority(len(r.ballots)) {
		return r, nil
	}
	if e.set.Closed() {
		return r, ErrClosed
	}
	return r, withContextError(ctx, r.explain(ErrNoQuorum))
}

// View is what one node has of a lock.
type View struct {
	Node    string
	Err     error
	Holders []scripts.Holder
	Waiting int
}

// Inspect asks every node about a name. It returns their views even with an error.
func (e *Engine) Inspect(ctx context.Context, name string) ([]View, error) {
	key := e.Prefix + name
	r, err := e.query(ctx, key, countAll, scripts.Inspect{Key: key})
	views := make([]View, len(r.ballots))
	for i, ballot := range r.ballots {
		d := r.detail(i)
		views[i] = View{Node: e.set.Nodes[i].Name(), Err: d.err}
		switch {
		case quorum.Duplicate(r.ballots, i):
			views[i].Err = r.duplicateOf(i)
		case ballot.Vote == quorum.Pending:
			views[i].Err = ctx.Err()
		default:
			views[i].Holders, views[i].Waiting = d.Holders, int(d.Ahead)
		}
	}
	return views, err
}

// Revoke releases the hold with this value by force. left is the most time that
// the hold may have without a renewal.
func (e *Engine) Revoke(ctx context.Context, name, value string, left time.Duration) error {
	key := e.Prefix + name
	// The holder learns of it, or loses its majority, within its TTL.
	call := scripts.Revoke{Claim: scripts.Claim{Key: key, Value: value}, For: 2*left + time.Minute}
	_, err := e.query(ctx, key, countAll, call)
	return err
}

// TickDone reports whether a job's tick is on record. The record went to a
// majority, so one of any majority has it.
func (e *Engine) TickDone(ctx context.Context, name string, tick time.Time) (bool, error) {
	key := e.Prefix + name
	r, err := e.query(ctx, key, countNew, scripts.Tick{Key: key, At: tick})
	if quorum.Count(r.ballots).No > 0 {
		return true, nil
	}
	return false, err
}

// RecordTick puts a job's tick on record.
func (e *Engine) RecordTick(ctx context.Context, name string, tick time.Time) error {
	key := e.Prefix + name
	_, err := e.query(ctx, key, countHeld, scripts.Tick{Key: key, At: tick, Record: true})
	return err
}
