package redlock

import (
	"context"
	"fmt"
	"slices"
	"sync"
	"time"

	"github.com/goredlock/go-redlock/internal/errs"
	"github.com/goredlock/go-redlock/internal/format"
	"github.com/goredlock/go-redlock/internal/wait"
)

// nesting is the state of a lock that re-entered another.
type nesting struct {
	outer  *Lock
	ends   context.Context // when this lock or the outer one does
	cancel context.CancelCauseFunc
	leave  sync.Once
	// cutShort is set by end if the outer lock had ended first.
	cutShort bool
}

// enclosing returns the lock that a call re-enters, or nil if it is a call like
// any other, or an error if it would wait for itself.
func (c *Client) enclosing(ctx context.Context, request wait.Request, reentry bool) (*Lock, error) {
	if ctx.Value(innermostKey{}) == nil { // as it is for most calls, and a name's key costs an allocation
		return nil, nil
	}
	for _, name := range request.Names {
		outer, ok := FromContext(ctx, name)
		for ok && (outer.lease.Client() != c.engine().Leases() || outer.Context().Err() != nil) {
			outer, ok = FromContext(outer.values, name)
		}
		if !ok {
			continue
		}
		switch kind := outer.lease.Terms().Kind; {
		case !reentry:
			return nil, fmt.Errorf("%w; pass WithReentry to enter it again", ErrDeadlock)
		case kind != format.Exclusive && kind != request.Kind:
			return nil, fmt.Errorf("%w, and a shared lock or permit cannot become another kind", ErrDeadlock)
		case slices.ContainsFunc(request.Names, func(name string) bool { return !slices.Contains(outer.lease.Terms().Names, name) }):
			return nil, fmt.Errorf("%w, but not on all of the names", ErrDeadlock)
		}
		return outer, nil
	}
	return nil, nil
}

// reenter returns a lock inside l, once no other is. Contexts cross goroutines, so
// without turns the siblings under one hold would not exclude each other.
func (l *Lock) reenter(ctx context.Context, request wait.Request) (*Lock, error) {
	if err := l.takeTurn(ctx, request.MaxWait); err != nil {
		return nil, errs.About(ErrNotAcquired, request.Names, err)
	}
	ends, cancel := context.WithCancelCause(l.ends())
	inner := &Lock{lease: l.lease, values: ctx, nested: &nesting{outer: l, ends: ends, cancel: cancel}}
	if inner.Context().Err() != nil { // l ended while the turn came
		inner.nested.end()
		return nil, errs.About(ErrNotAcquired, request.Names, l.notHeld())
	}
	return inner, nil
}

func (l *Lock) takeTurn(ctx context.Context, maxWait time.Duration) error {
	if err := ctx.Err(); err != nil {
		return err
	}
	turn := l.turnstile()
	select {
	case turn <- struct{}{}:
		return nil
	default:
	}
	var limit <-chan time.Time
	if maxWait >= 0 {
		limit = time.After(maxWait)
	}
	select {
	case turn <- struct{}{}:
		return nil
	case <-limit:
		return fmt.Errorf("%w: a sibling has re-entered it", ErrTaken)
	case <-ctx.Done():
		return fmt.Errorf("%w: %w: a sibling has re-entered it", ctx.Err(), ErrTaken)
	case <-l.Context().Done():
		return l.notHeld()
	}
}

// turnstile is made when first needed, as most locks are never re-entered.
func (l *Lock) turnstile() chan struct{} {
	if l.turn.Load() == nil {
		l.turn.CompareAndSwap(nil, new(make(chan struct{}, 1)))
	}
	return *l.turn.Load()
}

func (n *nesting) end() {
	n.leave.Do(func() {
		n.cutShort = n.outer.Context().Err() != nil
		n.cancel(context.Canceled)
		<-n.outer.turnstile()
	})
}
