package main

import (
	"context"
	"errors"
	"math/rand/v2"
	"time"

	"github.com/goredlock/go-redlock/integration/chaos/worker"
	"github.com/goredlock/go-redlock/integration/chaos/workload"
	"github.com/goredlock/go-redlock/redlock"
	"github.com/goredlock/go-redlock/redlock/election"
	"github.com/goredlock/go-redlock/redlock/job"
	"github.com/goredlock/go-redlock/redlock/pace"
	"github.com/goredlock/go-redlock/redlock/partition"
)

// A recipe calls a function under its lock, where a worker wants the lock returned. So each
// runs on a goroutine, whose function hands out a grant and then waits for its release.

func grantUnder(ctx context.Context, name string) *worker.Grant {
	lock, _ := redlock.FromContext(ctx, name)
	return &worker.Grant{Names: []string{name}, Context: ctx, Until: lock.Until, Fence: lock.Fence}
}

// lead campaigns until it wins a term, which lasts until it is released or lost.
func (c client) lead(ctx context.Context, call worker.Call) (*worker.Grant, error) {
	campaign, withdraw := context.WithCancel(context.Background())
	defer context.AfterFunc(ctx, withdraw)() // ctx ends only the wait

	won, over := make(chan *worker.Grant), make(chan error, 1)
	go func() {
		over <- election.Run(campaign, c.locks, call.Name, func(ctx context.Context, term int64) error {
			grant := grantUnder(ctx, call.Name)
			grant.Token = term
			select {
			case won <- grant:
				<-campaign.Done()
			case <-campaign.Done():
			}
			return nil
		}, redlock.WithTTL(call.TTL))
	}()
	select {
	case grant := <-won:
		grant.Release = func(string) (bool, error) {
			withdraw()
			return false, unlessLost(unlessRefused(<-over)) // after a loss it had begun to campaign again
		}
		return grant, nil
	case err := <-over:
		return nil, unlessLost(unlessRefused(err))
	}
}

// joinPartition is a member until the first part that it gets is released. So members keep joining and leaving.
func (c client) joinPartition(ctx context.Context, call worker.Call) (*worker.Grant, error) {
	membership, leave := context.WithCancel(context.Background())
	defer context.AfterFunc(ctx, leave)() // ctx ends only the wait
	won, released, over := make(chan *worker.Grant), make(chan struct{}), make(chan error, 1)
	go func() {
		over <- partition.Run(membership, c.locks, call.Name, workload.PartCount, func(ctx context.Context, part int, term int64) error {
			name := workload.Part(call.Name, part)
			lock, _ := redlock.FromContext(ctx, name)
			// The lock's own context, as work that is told to move is still the part's worker until it returns.
			grant := grantUnder(lock.Context(), name)
			grant.Token = term
			select {
			case won <- grant:
				<-released
			case <-ctx.Done():
			}
			return nil
		}, redlock.WithTTL(call.TTL))
	}()
	select {
	case grant := <-won:
		grant.Release = func(string) (bool, error) {
			leave()
			close(released)
			return false, <-over
		}
		return grant, nil
	case err := <-over:
		return nil, err
	}
}

// runJob offers to run the present tick or, as an instance that lags would, one from before the last grace.
func (c client) runJob(_ context.Context, call worker.Call) (*worker.Grant, error) {
	tick := job.Tick(time.Now().Add(-rand.N(workload.JobLag)*rand.N[time.Duration](2)), workload.JobPeriod, time.UTC)
	started, finished, over := make(chan *worker.Grant), make(chan struct{}), make(chan error, 1)
	go func() {
		_, err := job.Once(context.Background(), c.locks, call.Name, tick, func(ctx context.Context) error {
			started <- grantUnder(ctx, call.Name)
			<-finished
			return nil
		}, job.WithLockOptions(redlock.WithTTL(call.TTL)))
		over <- err
	}()
	unlessOutage := func(err error) error {
		if errors.Is(err, redlock.ErrNoQuorum) {
			return nil
		}
		return unlessLost(unlessRefused(err))
	}
	select {
	case grant := <-started:
		grant.Tick = tick.UnixMilli()
		grant.Release = func(string) (bool, error) {
			close(finished)
			err := <-over
			return err == nil, unlessOutage(err)
		}
		return grant, nil
	case err := <-over:
		return nil, unlessOutage(err)
	}
}

func (c client) tryLimit(ctx context.Context, call worker.Call) (*worker.Grant, error) {
	_, err := pace.Try(ctx, c.locks, call.Name, pace.Limit{Events: 1, Per: workload.PaceEvery, Burst: workload.PaceBurst})
	switch {
	case err == nil:
		return &worker.Grant{Names: []string{call.Name}}, nil
	case errors.Is(err, pace.ErrLimited), errors.Is(err, redlock.ErrNoQuorum), ctx.Err() != nil:
		return nil, nil
	default:
		return nil, err
	}
}
