package workload

import (
	"context"
	"errors"

	"github.com/goredlock/go-redlock/redlock"
	"github.com/goredlock/go-redlock/redlock/election"
)

// term is one call of an election's lead function, seen as a lease.
type term struct {
	*redlock.Lock
	ctx    context.Context
	resign func() error
}

func (t term) Context() context.Context     { return t.ctx }
func (t term) Unlock(context.Context) error { return t.resign() }

// lead campaigns until it wins a term, which lasts until it is unlocked or lost.
func lead(ctx context.Context, env Env) (Grant, error) {
	const name = "leader"
	campaign, withdraw := context.WithCancel(context.Background())
	defer context.AfterFunc(ctx, withdraw)() // ctx ends only the wait

	won, over := make(chan Grant), make(chan error, 1)
	resign := func() error {
		withdraw()
		if err := <-over; !errors.Is(err, redlock.ErrNotAcquired) {
			return err
		}
		return nil // after a loss it had begun to campaign again
	}
	go func() {
		over <- election.Run(campaign, env.Locks, name, func(ctx context.Context, number int64) error {
			lock, _ := redlock.FromContext(ctx, name)
			select {
			case won <- Grant{Lease: term{lock, ctx, resign}, Names: []string{name}, Token: number}:
				<-campaign.Done()
			case <-campaign.Done():
			}
			return nil
		})
	}()
	select {
	case grant := <-won:
		return grant, nil
	case err := <-over:
		if err == nil { // it won just as it withdrew
			err = redlock.ErrNotAcquired
		}
		return Grant{}, err
	}
}
