// Package partition shares numbered parts, such as tenants or queues, evenly among the processes
// that are alive.
//
// Each part is an exclusive lock, so it has that lock's guarantees. All else here decides only who
// asks for which lock: a mistake can leave a part idle or the shares uneven, but cannot give a part
// two workers. A process is a member while it holds a permit of one more lock. The number of permits
// follows from the number of parts, so members that disagree on that exclude each other.
package partition

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/goredlock/go-redlock/internal/errs"
	"github.com/goredlock/go-redlock/redlock"
)

// The limits. docs/recipes.md lists them.
const (
	maxParts = 10_000
	// leastPermits is the number of members for which there is always room.
	leastPermits = 1000
)

// ErrMismatch is matched by the error of [Run] if the present members have another number of parts.
var ErrMismatch = errors.New("the members disagree on the number of parts")

// Run shares parts 0 to n-1 evenly among the processes that call it with the same name, until ctx
// ends. It calls work, on a goroutine of its own, for each part that this process gets.
//
// work's context ends when the part must move, or when its lock is lost. The part's next worker starts
// only once work has returned, or the lock is lost. term is the lock's fencing token, so it is greater
// than that of the part's earlier owners. If work returns before its context has ended, any error goes
// to [redlock.WithLogger]'s logger, and it is called again after a pause that grows from 100 ms to 30 s.
//
// [redlock.WithLabel] names the member, and [redlock.WithTTL] sets how long the parts of one that has
// died stay idle. Run ignores a client's default of a shared lock, permits or a maximum wait.
//
// It waits through an outage. It returns nil when ctx has ended and every call of work has returned.
// Otherwise its error matches [ErrMismatch], [redlock.ErrInvalid] or [redlock.ErrClosed], or
// [redlock.ErrNoQuorum] if waiting would not help, as with a wrong password.
func Run(ctx context.Context, c *redlock.Client, name string, n int,
	work func(ctx context.Context, part int, term int64) error, opts ...redlock.LockOption,
) error {
	g, err := newGroup(c, name, n)
	if err != nil {
		return err
	}
	opts = slices.Concat([]redlock.LockOption{redlock.WithExclusive()}, opts, []redlock.LockOption{redlock.WithMaxWait(0)})
	settings, err := c.Settings(g.members, opts...)
	switch {
	case err != nil:
		return fmt.Errorf("partition: %w", err)
	case settings.Kind != redlock.KindExclusive || !settings.Renewal:
		return invalid(errors.New("a part's lock must be exclusive, and be renewed"))
	case work == nil:
		return invalid(errors.New("the function is nil"))
	}
	m := member{group: g, client: c, opts: opts, settings: settings, work: work}
	for err == nil {
		err = m.serve(ctx)
	}
	if ctx.Err() != nil {
		return nil
	}
	return fmt.Errorf("partition: %q: %w", name, err)
}

// Owners returns the label of each part's owner, or an empty one for a part that has none. That may
// have changed by the time that it returns, and a member that has died is shown until its TTL runs out.
func Owners(ctx context.Context, c *redlock.Client, name string, n int) ([]string, error) {
	g, err := newGroup(c, name, n)
	if err != nil {
		return nil, err
	}
	labels, err := g.owners(ctx)
	if err != nil {
		return nil, fmt.Errorf("partition: reading the owners of %q: %w", name, err)
	}
	return labels, nil
}

func invalid(problem error) error { return fmt.Errorf("partition: %w: %w", errs.ErrInvalid, problem) }
