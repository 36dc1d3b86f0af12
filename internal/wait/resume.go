package wait

import (
	"cmp"
	"context"
	"fmt"
	"time"

	"github.com/goredlock/go-redlock/internal/errs"
	"github.com/goredlock/go-redlock/internal/format"
	"github.com/goredlock/go-redlock/internal/lease"
)

var errSpent = fmt.Errorf("%w: it was resumed already, or has expired", errs.ErrLost)

// Resume makes one attempt to take over the hold that a handle stands for. It passes the line,
// as the lock is never free. Only a grace makes it try again, as an attempt that got no answer may
// have used the handle up.
func (c *Client) Resume(ctx context.Context, request Request, handle format.Handle) (*lease.Lease, error) {
	if !c.enter() {
		return nil, errs.About(errs.ErrNotAcquired, request.Names, errs.ErrClosed)
	}
	defer c.calls.Done()
	if c.leases.IsSpent(ctx, handle) {
		return nil, errs.About(errs.ErrNotAcquired, request.Names, errSpent)
	}
	request.MaxWait = 0
	w := newWaiter(c, request)
	start := time.Now()
	w.resume(ctx, handle.Value)
	for w.lease == nil && w.awaitFoundGrace(ctx, start) {
		w.resume(ctx, handle.Value)
	}
	if w.lease != nil {
		c.leases.RecordSpent(ctx, handle, w.last)
		if err := cmp.Or(w.lease.RecordMinHold(ctx, true), w.lease.ReleaseIfLost(ctx)); err != nil {
			return nil, errs.About(errs.ErrNotAcquired, request.Names, err)
		}
	}
	return w.outcome(ctx, errSpent)
}

func (w *waiter) resume(ctx context.Context, old string) {
	if w.interrupted(ctx) == nil {
		a := w.leases.Resume(w.Terms, w.Label, old)
		w.lease, w.last = a.Wait(ctx), a.Round
		if w.lease == nil {
			w.cleanup = a.UndoResume()
		}
	}
}
