package campaign

import (
	"context"
	"errors"
	"math/rand/v2"
	"strconv"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"

	"github.com/goredlock/go-redlock/redlock"
)

const names, callersPerName = 60, 4

// startCrowd has each caller take its name over and over. The callers of one name
// use different clients, as far as there are enough.
func startCrowd(t testing.TB, clients []*redlock.Client, book *ledger) (stop func()) {
	ctx, cancel := context.WithCancel(t.Context())
	var callers sync.WaitGroup
	for i := range names * callersPerName {
		client, name := clients[i%len(clients)], i/callersPerName
		callers.Go(func() {
			for {
				lock, err := client.Lock(ctx, "name-"+strconv.Itoa(name), redlock.WithTTL(TTL))
				if err == nil {
					hold(ctx, lock, name, book)
				}
				if ctx.Err() != nil || !assert.NoError(t, err, "Lock must wait through a failover") {
					return
				}
			}
		})
	}
	return func() { cancel(); callers.Wait() }
}

func hold(ctx context.Context, lock *redlock.Lock, name int, book *ledger) {
	book.enter(name, lock.Context())
	select {
	case <-time.After(holdTime()):
	case <-lock.Context().Done():
	case <-ctx.Done():
	}
	book.leave(name, lock.Context())

	lost := errors.Is(context.Cause(lock.Context()), redlock.ErrLost)
	err := lock.Unlock(context.WithoutCancel(ctx))
	book.record(lost, err)
}

// holdTime is mostly short, so that grants are in flight at any failover. One hold
// in 25 needs renewals, and may have to outlast a failover.
func holdTime() time.Duration {
	if rand.IntN(25) == 0 {
		return TTL/3 + rand.N(TTL)
	}
	return 50*time.Millisecond + rand.N(400*time.Millisecond)
}
