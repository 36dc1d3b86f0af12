//go:build load

package load

import (
	"context"
	"errors"
	"fmt"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/sync/errgroup"

	"github.com/goredlock/go-redlock/integration/internal/rig"
	"github.com/goredlock/go-redlock/redlock"
	"github.com/goredlock/go-redlock/redlock/job"
)

const (
	heldTTL  = 2 * time.Second
	floodFor = 2 * heldTTL
	// A flood is either of calls on one name each, or of calls on 64.
	narrowCallers = 20_000
	wideCallers   = 2000
)

// A call is one step of a flood, by its caller number i.
type call func(ctx context.Context, i int) error

var namesUsed atomic.Int64

func freshName() string { return fmt.Sprint("flood:", namesUsed.Add(1)) }

func freshNames() []string {
	names := make([]string, 64)
	for i := range names {
		names[i] = freshName()
	}
	return names
}

// wideLocks takes a lock of 64 names for each caller, too few at a time to be a flood.
func wideLocks(t *testing.T, c *redlock.Client, opts ...redlock.LockOption) rig.Held {
	t.Helper()
	opts = append(opts, longTTL, redlock.WithMaxWait(rig.Patience))
	locks := make(rig.Held, wideCallers)
	var group errgroup.Group
	group.SetLimit(8)
	for i := range locks {
		group.Go(func() (err error) {
			locks[i], err = c.LockAll(t.Context(), freshNames(), opts...)
			return err
		})
	}
	require.NoError(t, group.Wait())
	return locks
}

// paced spares the processor a call that does nothing the second time.
func paced(err error) error {
	time.Sleep(100 * ms)
	return err
}

// withstand floods a client that holds 50 locks, and requires that it keeps them and
// blames no node. The flood's own calls may fail, but not all of them.
func withstand(t *testing.T, callers int, prepare func(*testing.T, *redlock.Client) call) {
	var blame rig.Blame
	c := client(t, rig.Start(t, 3), blame.Option(), longHorizon)
	step := prepare(t, c)
	held := rig.Hold(t, c, 50, "held:", redlock.WithTTL(heldTTL))

	var succeeded, failed atomic.Int64
	end := time.Now().Add(floodFor)
	ctx := within(t, floodFor+rig.Patience)
	together(callers, func(i int) {
		for time.Now().Before(end) {
			if step(ctx, i) == nil {
				succeeded.Add(1)
			} else {
				failed.Add(1)
				time.Sleep(10 * ms)
			}
		}
	})

	t.Logf("%d calls succeeded, and %d failed", succeeded.Load(), failed.Load())
	assert.Positive(t, succeeded.Load())
	held.AssertKept(t)
	blame.AssertNone(t)
}

func TestTriesForAThousandPermitsInUseAreRefusedAndCostNoHeldLock(t *testing.T) {
	var wrong atomic.Int64
	var example atomic.Pointer[error]
	withstand(t, 600, func(t *testing.T, c *redlock.Client) call {
		rig.HoldEveryPermit(t, c, 1000, name)
		return func(ctx context.Context, _ int) error {
			_, err := c.TryLock(ctx, name, redlock.WithPermits(1000))
			if !errors.Is(err, redlock.ErrTaken) {
				wrong.Add(1)
				example.Store(&err)
			}
			return paced(nil)
		}
	})
	if err := example.Load(); err != nil {
		t.Errorf("%d tries did not get ErrTaken; the last got: %v", wrong.Load(), *err)
	}
}

func TestNoFloodOfAnyCallCostsAHeldLock(t *testing.T) {
	for _, flood := range []struct {
		title   string
		callers int
		prepare func(*testing.T, *redlock.Client) call
	}{
		{"LockAll", wideCallers, func(_ *testing.T, c *redlock.Client) call {
			return func(ctx context.Context, _ int) error {
				lock, err := c.LockAll(ctx, freshNames())
				if err != nil {
					return err
				}
				return lock.Unlock(ctx)
			}
		}},
		{"TryLock", narrowCallers, func(_ *testing.T, c *redlock.Client) call {
			return func(ctx context.Context, _ int) error {
				lock, err := c.TryLock(ctx, freshName(), redlock.WithShared())
				if err != nil {
					return err
				}
				return lock.Unlock(ctx)
			}
		}},
		{"Unlock", wideCallers, func(t *testing.T, c *redlock.Client) call {
			locks := wideLocks(t, c, redlock.WithMinHold(time.Hour)) // the costliest kind of release
			return func(ctx context.Context, i int) error { return paced(locks[i].Unlock(ctx)) }
		}},
		{"Extend", wideCallers, func(t *testing.T, c *redlock.Client) call {
			locks := wideLocks(t, c)
			return func(ctx context.Context, i int) error { return locks[i].Extend(ctx) }
		}},
		{"Fence", wideCallers, func(t *testing.T, c *redlock.Client) call {
			locks := wideLocks(t, c)
			return func(ctx context.Context, i int) error {
				_, err := locks[i].Fence(ctx)
				return paced(err)
			}
		}},
		{"Inspect", 600, func(t *testing.T, c *redlock.Client) call {
			rig.HoldEveryPermit(t, c, 1000, name) // so that each reply is long
			return func(ctx context.Context, _ int) error {
				_, err := c.Inspect(ctx, name)
				return err
			}
		}},
		{"ForceRelease", 2 * narrowCallers, func(_ *testing.T, c *redlock.Client) call {
			return func(ctx context.Context, _ int) error {
				return c.ForceRelease(ctx, redlock.Hold{Name: freshName(), ID: "a hold that has ended"})
			}
		}},
		{"job.Once", narrowCallers, func(_ *testing.T, c *redlock.Client) call {
			return func(ctx context.Context, _ int) error {
				_, err := job.Once(ctx, c, freshName(), time.Unix(60, 0), func(context.Context) error { return nil })
				return err
			}
		}},
	} {
		t.Run(flood.title, func(t *testing.T) { withstand(t, flood.callers, flood.prepare) })
	}
}
