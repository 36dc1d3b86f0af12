package wait

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/goredlock/go-redlock/internal/errs"
	"github.com/goredlock/go-redlock/internal/format"
	"github.com/goredlock/go-redlock/internal/lease"
	"github.com/goredlock/go-redlock/internal/round"
	"github.com/goredlock/go-redlock/quorum"
	"github.com/goredlock/go-redlock/scripts"
)

// cleanUpWithin is how long a call that failed waits for its clean-up, so that the caller's
// next step does not run into its remains.
const cleanUpWithin = 25 * time.Millisecond

var errTooLate = fmt.Errorf("%w: the majority answered too late", errs.ErrNoQuorum)

// outcome returns the lease, or cleans up and says why there is none. refused is the
// reason to give if the nodes said no.
func (w *waiter) outcome(ctx context.Context, refused error) (*lease.Lease, error) {
	if w.lease != nil {
		return w.lease, nil
	}
	if w.cleanup != nil {
		w.cleanup.Linger(cleanUpWithin, w.leases.Stopping())
	}
	return nil, errs.About(errs.ErrNotAcquired, w.Names, w.failure(ctx, refused))
}

func (w *waiter) failure(ctx context.Context, reason error) error {
	stop := w.interrupted(ctx)
	switch {
	case w.full:
		return fmt.Errorf("%w: the limit is %d", errs.ErrTooManyWaiters, w.MaxWaiters)
	case errors.Is(stop, errs.ErrClosed), w.invalid != nil:
		return stop
	case w.last != nil:
		reason = w.explainLast(reason)
	case !w.hasQueued && stop != nil:
		return stop
	}
	switch {
	case stop != nil:
		return fmt.Errorf("%w: %w", stop, reason)
	case w.MaxWait > 0:
		return fmt.Errorf("waited %v: %w", w.MaxWait, reason)
	default:
		return reason
	}
}

// explainLast says why the last attempt failed.
func (w *waiter) explainLast(refused error) error {
	worst, reason := w.last.Worst(), errs.ErrNoQuorum
	switch worst.Verdict {
	case quorum.No:
		reason = withHolder(refused, worst)
	case quorum.Yes:
		reason = errTooLate
	default:
	}
	if len(w.Names) == 1 {
		return worst.Explain(reason)
	}
	return fmt.Errorf("%q: %w", strings.TrimPrefix(worst.Key, w.leases.Prefix), worst.Explain(reason))
}

// withHolder adds who has the lock to the reason for a refusal, if a majority named one holder.
func withHolder(reason error, refused *round.Part) error {
	copies := make(map[string]int)
	for reply := range refused.Replies(quorum.No) {
		obstacle := scripts.ReadAcquire(reply).Obstacle
		copies[obstacle]++
		holder, ours := format.ParseValue(obstacle)
		switch {
		case !ours || holder.StandIn || !quorum.Enough(copies[obstacle], len(refused.Ballots)):
		case holder.Since.IsZero():
			return fmt.Errorf("%w, %q", reason, holder.Label)
		default:
			return fmt.Errorf("%w, %q, for %v", reason, holder.Label, max(time.Since(holder.Since), 0).Round(100*time.Millisecond))
		}
	}
	return reason
}
