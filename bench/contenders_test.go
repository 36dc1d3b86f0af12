package bench

import (
	"context"
	"errors"
	"math"
	"slices"
	"testing"
	"time"

	"github.com/go-redsync/redsync/v4"
	redsyncredis "github.com/go-redsync/redsync/v4/redis"
	"github.com/go-redsync/redsync/v4/redis/goredis/v9"
	"github.com/redis/rueidis"
	"github.com/redis/rueidis/rueidislock"
	"github.com/stretchr/testify/require"

	"github.com/goredlock/go-redlock/bench/internal/floor"
	"github.com/goredlock/go-redlock/redlock"
)

// A network says where the nodes are. Libraries get one list and must find out for
// themselves which nodes lag; the floor, which has no logic, is told.
type network struct {
	prompt []string
	far    []string
	frozen []string
}

func (n network) all() []string { return slices.Concat(n.prompt, n.far, n.frozen) }

// A contender connects to the nodes and starts the load's callers.
type contender struct {
	name  string
	start func(testing.TB, network, *load)
}

var contenders = []contender{
	library("redlock", redlockLocker()),
	library("redsync", redsyncLocker()),
	library("redsync-failfast", redsyncLocker(redsync.WithFailFast(true))),
	{"floor", startFloor},
}

// A locker waits for a lock. Another kind of lock is another locker.
type locker func(ctx context.Context, name string) (held, error)

type held interface {
	Unlock(context.Context) error
}

// An opener makes a locker with connections of its own, which end with tb.
type opener func(tb testing.TB, addrs []string) locker

func library(name string, open opener) contender {
	return contender{name, func(tb testing.TB, nodes network, l *load) {
		lock := open(tb, nodes.all())
		ctx := context.Background()
		l.repeat(tb, l.callers, func() {
			name := l.name()
			asked := time.Now()
			h, err := lock(ctx, name)
			wait := time.Since(asked)
			if err == nil {
				err = h.Unlock(ctx)
			}
			l.record(1, wait, err)
		})
	}}
}

func newRedlock(tb testing.TB, addrs []string, opts ...redlock.Option) *redlock.Client {
	clients := dial(addrs)
	tb.Cleanup(func() { hangUp(tb, clients) })
	client, err := redlock.New(clients, opts...)
	require.NoError(tb, err)
	tb.Cleanup(func() { require.NoError(tb, client.Close()) })
	return client
}

func redlockLocker(opts ...redlock.LockOption) opener {
	return func(tb testing.TB, addrs []string) locker {
		client := newRedlock(tb, addrs)
		return func(ctx context.Context, name string) (held, error) {
			return client.Lock(ctx, name, opts...)
		}
	}
}

func newRedsync(tb testing.TB, addrs []string) *redsync.Redsync {
	clients := dial(addrs)
	tb.Cleanup(func() { hangUp(tb, clients) })
	pools := make([]redsyncredis.Pool, len(clients))
	for i, client := range clients {
		pools[i] = goredis.NewPool(client)
	}
	return redsync.New(pools...)
}

func redsyncLocker(opts ...redsync.Option) opener {
	return func(tb testing.TB, addrs []string) locker {
		client := newRedsync(tb, addrs)
		return func(ctx context.Context, name string) (held, error) {
			mutex := client.NewMutex(name, opts...)
			return redsyncHeld{mutex}, mutex.LockContext(ctx)
		}
	}
}

// neverGiveUp makes redsync wait until its context ends, as the other libraries do.
var neverGiveUp = redsync.WithTries(math.MaxInt)

type redsyncHeld struct{ mutex *redsync.Mutex }

func (h redsyncHeld) Unlock(ctx context.Context) error {
	if released, err := h.mutex.UnlockContext(ctx); !released {
		return errors.Join(errors.New("redsync did not release"), err)
	}
	return nil
}

// rueidisLocker is set up for speed on one server: one key, and no news of its own writes.
func rueidisLocker(tb testing.TB, addrs []string) locker {
	client, err := rueidislock.NewLocker(rueidislock.LockerOption{
		ClientOption:   rueidis.ClientOption{InitAddress: addrs},
		KeyMajority:    1,
		NoLoopTracking: true,
	})
	require.NoError(tb, err)
	tb.Cleanup(client.Close)
	return func(ctx context.Context, name string) (held, error) {
		// rueidislock frees a lock when its context ends, so ctx may end only the wait.
		lifetime, cancel := context.WithCancel(context.Background())
		detach := context.AfterFunc(ctx, cancel)
		_, release, err := client.WithContext(lifetime, name)
		if !detach() {
			err = ctx.Err()
		}
		h := rueidisHeld{release, cancel}
		if err != nil {
			return nil, errors.Join(err, h.Unlock(ctx))
		}
		return h, nil
	}
}

type rueidisHeld struct{ release, cancel context.CancelFunc }

func (h rueidisHeld) Unlock(context.Context) error {
	if h.release != nil {
		h.release()
	}
	h.cancel()
	return nil
}

// startFloor stands in for all the callers with one batch. It leaves frozen nodes out, as a
// client that knew of them would.
func startFloor(tb testing.TB, nodes network, l *load) {
	sockets, err := floor.Dial(nodes.prompt, nodes.far)
	require.NoError(tb, err)
	tb.Cleanup(sockets.Close)
	names := make([]string, l.callers)
	l.repeat(tb, 1, func() {
		for i := range names {
			names[i] = l.name()
		}
		asked := time.Now()
		err := sockets.Lock(names)
		wait := time.Since(asked)
		if err == nil {
			err = sockets.Unlock(names)
		}
		l.record(len(names), wait, err)
	})
}
