package partition

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/goredlock/go-redlock/internal/errs"
	"github.com/goredlock/go-redlock/internal/lease"
	"github.com/goredlock/go-redlock/internal/pause"
	"github.com/goredlock/go-redlock/internal/round"
	"github.com/goredlock/go-redlock/internal/wait"
	"github.com/goredlock/go-redlock/redlock"
)

const (
	// A member looks at its standing this often, and more often for a while when it lacks parts. The
	// two must add up to well under the 3 s in which a change settles.
	lookEvery, hurriedEvery = 1500 * time.Millisecond, 200 * time.Millisecond
	hurriedLooks            = 15
	// announceLeavingAfter is how long work may take to return before the others are told that
	// the parts which have been given up are theirs to take.
	announceLeavingAfter = 200 * time.Millisecond
)

// member is one call of Run.
type member struct {
	group
	client   *redlock.Client
	opts     []redlock.LockOption
	settings redlock.Settings
	work     func(context.Context, int, int64) error
}

// serve joins, and works for as long as it is a member. It returns nil if it has lost its permit.
func (m *member) serve(ctx context.Context) error {
	permit, err := m.join(ctx)
	if err != nil {
		return err
	}
	// No work may outlive the permit, or it could overlap with that of members who have another n.
	working, stop := context.WithCancel(permit.Bind(ctx))
	s := shares{member: m, changed: make(chan struct{}, 1)}
	s.balance(working, permit)
	stop()
	if returned := pause.Within(context.Background(), announceLeavingAfter, s.workers.Wait); !returned && permit.Err() == nil {
		// A permit of another role keeps such members out all the same.
		if leaving, err := m.takePermit(permit.Context(), "leaving"); err == nil {
			m.release(permit)
			permit = leaving
		}
	}
	s.workers.Wait()
	m.release(permit)
	return ctx.Err()
}

// release leaves a permit that it cannot free to expire.
func (m *member) release(permit *lease.Lease) { _ = permit.Release(context.Background()) }

func (m *member) takePermit(ctx context.Context, role string) (*lease.Lease, error) {
	return m.engine.Waiters().Acquire(ctx, wait.Request{
		Terms: lease.Terms{Names: []string{m.members}, TTL: m.settings.TTL, Kind: m.kind(), Renew: true, BestEffort: m.settings.BestEffort},
		Label: role + " " + m.settings.Label, MaxWaiters: 1,
	})
}

// join waits through an outage, but not for members who disagree with it.
func (m *member) join(ctx context.Context) (*lease.Lease, error) {
	for first := true; ; first = false {
		permit, err := m.takePermit(ctx, "member")
		switch {
		case err == nil, errors.Is(err, errs.ErrClosed), errors.Is(err, errs.ErrInvalid), round.IsHopeless(err):
			return permit, err
		case errors.Is(err, errs.ErrTaken):
			status, _ := m.client.Inspect(ctx, m.members) // it is asked again
			if theirs := status.Permits - leastPermits; status.State == redlock.StateHeld && theirs > 0 && theirs != m.n {
				return nil, fmt.Errorf("%w: they have %d, and this call has %d. Stop them all before you change it", ErrMismatch, theirs, m.n)
			}
		case first && ctx.Err() == nil:
			m.engine.Log().Warn("redlock: partition waits for the nodes", "name", m.name, "error", err)
		}
		if slept := pause.About(ctx, nil, hurriedEvery); !slept {
			return nil, ctx.Err()
		}
	}
}
