// Package redlockgocron lets several gocron schedulers share their jobs. A [Locker]
// gives each run to whichever scheduler asks first, and an [Elector] gives all runs
// to one scheduler.
//
// gocron tells them neither the time for which a run was due nor whether it
// succeeded. Where a tick must not be repeated, call job.Once in the task instead.
package redlockgocron

import (
	"context"
	"fmt"
	"sync"
	"time"

	"github.com/go-co-op/gocron/v2"

	"github.com/goredlock/go-redlock/redlock"
)

// Locker is a [gocron.Locker] that holds an exclusive lock, named as the job is, for
// as long as each run lasts. Give every job a name of its own with [gocron.WithName].
// It is safe for concurrent use.
type Locker struct {
	client *redlock.Client
	opts   []redlock.LockOption
	runs   sync.Map // from a job's name to its latest *run, until that is unlocked
}

var _ gocron.Locker = (*Locker)(nil)

// NewLocker returns a Locker that lets a job start at most once in minHold, so that a
// scheduler which fires late does not repeat a short run. minHold must be longer than
// the time between the first scheduler's firing and the last one's, and shorter than
// the job's period.
//
// The lock is exclusive whatever the client's defaults are. If opts ask for a shared
// lock or permits, the error matches [redlock.ErrInvalid].
func NewLocker(c *redlock.Client, minHold time.Duration, opts ...redlock.LockOption) (*Locker, error) {
	if minHold <= 0 {
		return nil, fmt.Errorf("redlockgocron: %w: the minimum hold is %v, so every scheduler could run a short job", redlock.ErrInvalid, minHold)
	}
	if c == nil {
		return nil, fmt.Errorf("redlockgocron: %w: the client is nil", redlock.ErrInvalid)
	}
	opts = exclusiveByDefault(opts)
	if admitsSeveral(c, opts) {
		return nil, fmt.Errorf("redlockgocron: %w: a job cannot be shared or have permits, as its runs would overlap", redlock.ErrInvalid)
	}
	return &Locker{client: c, opts: append(opts, redlock.WithMinHold(minHold))}, nil
}

// Lock implements [gocron.Locker] without waiting. After any error gocron skips the
// run, and tells only its [gocron.AfterLockError] listener. An error that matches
// [redlock.ErrTaken] is the usual one: the job has run or is running.
func (l *Locker) Lock(ctx context.Context, name string) (gocron.Lock, error) {
	lock, err := l.client.TryLock(ctx, name, l.opts...)
	if err != nil {
		return nil, err
	}
	work, cancel := context.WithCancel(lock.Context())
	r := &run{locker: l, name: name, lock: lock, ctx: workContext{work, lock.Context()}, stop: context.AfterFunc(ctx, cancel)}
	l.runs.Store(name, r)
	return r, nil
}

// Context returns a context for the named job's task, which should fetch it as it
// starts. It ends when the lock is lost, or when gocron stops the job. gocron's own
// context knows nothing of the lock, so a task that uses that one can overlap the
// next run.
//
// If the job is not running here, the context has ended with [redlock.ErrNotAcquired].
func (l *Locker) Context(name string) context.Context {
	if r, ok := l.runs.Load(name); ok {
		return r.(*run).ctx
	}
	return notHeld(name)
}

type run struct {
	locker *Locker
	name   string
	lock   *redlock.Lock
	ctx    context.Context
	stop   func() bool
}

func (r *run) Unlock(ctx context.Context) error {
	r.stop()
	r.locker.runs.CompareAndDelete(r.name, r) // after a loss, a later run may be there
	return r.lock.Unlock(ctx)
}

// workContext asks the lock's context first. That looks at the clock, and so is right
// even just after a pause.
type workContext struct {
	context.Context
	lock context.Context
}

func (c workContext) Err() error {
	_ = c.lock.Err()
	return c.Context.Err()
}

func (c workContext) Done() <-chan struct{} {
	_ = c.lock.Err()
	return c.Context.Done()
}

func notHeld(name string) context.Context {
	ctx, cancel := context.WithCancelCause(context.Background())
	cancel(fmt.Errorf("%w: %q is not held here", redlock.ErrNotAcquired, name))
	return ctx
}
