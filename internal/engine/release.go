package engine

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/goredlock/go-redlock/internal/engine/node"
	"github.com/goredlock/go-redlock/quorum"
	"github.com/goredlock/go-redlock/scripts"
)

// Release ends the lease and frees its keys. The release is sent whatever has
// become of ctx, and nodes that miss it get it when they are back.
func (l *Lease) Release(ctx context.Context) error {
	l.mu.Lock()
	now := l.engine.Now()
	if l.check(now) == nil {
		l.end(context.Canceled)
	}
	var lost error
	if errors.Is(l.cause, ErrLost) {
		lost = l.cause
	}
	l.releases++
	released, rest := l.released, l.restLeft(now)
	l.mu.Unlock()
	if released {
		return lost
	}

	sent := l.ask(now, func(p *part, r *round) { p.prepareRelease(r, l.value, 0, rest) })
	l.engine.unregister(l) // only now, so that Shutdown flushes the release
	// ctx may be the lock's own, or that of work which was cancelled. Neither is a
	// wish not to wait.
	if ctx.Err() != nil {
		ctx = context.Background()
	}
	worst := sent.wait(ctx, nil)
	for _, r := range sent {
		if t := quorum.Count(r.ballots); t.Yes+t.No < quorum.Majority(len(r.ballots)) && r.verdict != refused {
			reason := withContextError(ctx, r.explain(ErrNoQuorum))
			return errors.Join(lost, fmt.Errorf("%w: %s: %w", ErrUnconfirmed, quote(l.terms.Names), reason))
		}
	}

	l.mu.Lock()
	defer l.mu.Unlock()
	l.released = true
	// Only a sole release can tell: one of several may find the keys gone by another.
	if worst.verdict == refused && l.releases == 1 && lost == nil {
		l.cause = l.lossFor(worst.explain(errGone))
		return l.cause
	}
	return lost
}

// prepareRelease makes r free a value on every node that was asked for it. With a
// ticket the caller stays in the line.
func (p *part) prepareRelease(r *round, value string, ticket int64, rest time.Duration) {
	l := p.lease
	r.Kind = node.Release
	// A request can wait on a silent connection, and then start its TTL.
	r.Deadline = r.sent.Add(l.engine.set.IOTimeout() + l.terms.TTL + l.terms.MinHold)
	if l.place == "" && rest == 0 && l.terms.Kind == Exclusive {
		r.Call = scripts.Release{p.claim(value)}
	} else {
		r.Call = scripts.Yield{Claim: p.claim(value), Place: scripts.Place{ID: l.place, Ticket: ticket}, Rest: rest}
	}
}
