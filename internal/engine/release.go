package engine

import (
	"context"
	"errors"
	"fmt"

	"github.com/goredlock/go-redlock/internal/node"
	"github.com/goredlock/go-redlock/quorum"
	"github.com/goredlock/go-redlock/scripts"
)

// Release ends the lease and frees its keys. The release is sent whatever has
// become of ctx, and nodes that miss it get it when they are back.
func (l *Lease) Release(ctx context.Context) error {
	l.mu.Lock()
	if l.check(l.engine.Now()) == nil {
		l.end(context.Canceled)
	}
	var lost error
	if errors.Is(l.cause, ErrLost) {
		lost = l.cause
	}
	l.releases++
	released := l.released
	l.mu.Unlock()
	if released {
		return lost
	}

	r := l.sendRelease(l.claim(), 0, nil)
	l.engine.unregister(l) // only now, so that Shutdown flushes the release
	// ctx may be the lock's own, or that of work which was cancelled. Neither is a
	// wish not to wait.
	if ctx.Err() != nil {
		ctx = context.Background()
	}
	verdict := r.wait(ctx, nil)
	if t := quorum.Count(r.ballots); t.Yes+t.No < quorum.Majority(len(r.ballots)) && verdict != refused {
		reason := withContextError(ctx, r.explain(ErrNoQuorum))
		return errors.Join(lost, fmt.Errorf("%w: %q: %w", ErrUnconfirmed, l.spec.Name, reason))
	}

	l.mu.Lock()
	defer l.mu.Unlock()
	l.released = true
	// Only a sole release can tell: one of several may find the keys gone by another.
	if verdict == refused && l.releases == 1 && lost == nil {
		l.cause = fmt.Errorf("%w: %q: %w", ErrLost, l.spec.Name, r.explain(errGone))
		return l.cause
	}
	return lost
}

// sendRelease frees a claim on every node that was asked for it or, after an
// attempt that failed, on each that did not plainly refuse that attempt. With a
// ticket the caller stays in the line.
func (l *Lease) sendRelease(claim scripts.Claim, ticket int64, attempt *node.Request) *round {
	e := l.engine
	r := &round{engine: e, sent: e.Now()}
	r.Kind, r.Key, r.Trail, r.Undoes = node.Release, claim.Key, &l.trail, attempt
	// A request can wait on a silent connection, and then start its TTL.
	r.Deadline = r.sent.Add(e.set.IOTimeout() + l.spec.TTL)
	if l.place == "" {
		r.Call = scripts.Release{claim}
	} else {
		r.Call = scripts.Yield{Claim: claim, Place: scripts.Place{ID: l.place, Ticket: ticket}}
	}
	return r.start()
}
