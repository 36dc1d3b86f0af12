package redlocktest_test

import (
	"context"
	"fmt"
	"runtime"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"go.uber.org/goleak"

	"github.com/goredlock/go-redlock/redlock"
	"github.com/goredlock/go-redlock/redlock/redlocktest"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

func TestClientsContend(t *testing.T) {
	nodes := redlocktest.New(t, 5)
	assert.Empty(t, nodes.Addrs())
	lock, err := nodes.Client(t).TryLock(t.Context(), "report")
	require.NoError(t, err)

	rival := nodes.Client(t)
	_, err = rival.TryLock(t.Context(), "report")
	require.ErrorIs(t, err, redlock.ErrTaken)
	require.NoError(t, lock.Unlock(t.Context()))
	_, err = rival.Lock(t.Context(), "report", redlock.WithMaxWait(5*time.Second))
	assert.NoError(t, err)
}

func TestLocksExpireAndRenewOnTheBubblesClock(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		nodes := redlocktest.New(t, 3)
		holder := nodes.Client(t, redlock.WithDefaults(redlock.WithTTL(time.Hour)))
		_, err := holder.TryLock(t.Context(), "renewed")
		require.NoError(t, err)
		_, err = holder.TryLock(t.Context(), "left", redlock.WithoutRenewal())
		require.NoError(t, err)

		rival := nodes.Client(t)
		time.Sleep(59 * time.Minute)
		_, err = rival.TryLock(t.Context(), "left")
		require.ErrorIs(t, err, redlock.ErrTaken)
		time.Sleep(2 * time.Minute)
		_, err = rival.TryLock(t.Context(), "left")
		require.NoError(t, err)
		_, err = rival.TryLock(t.Context(), "renewed")
		assert.ErrorIs(t, err, redlock.ErrTaken)
	})
}

func TestStoppingAMajorityLosesTheLock(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		nodes := redlocktest.New(t, 3)
		client := nodes.Client(t)
		lock, err := client.TryLock(t.Context(), "report")
		require.NoError(t, err)

		nodes.Stop(0)
		time.Sleep(time.Minute)
		require.NoError(t, lock.Context().Err())

		nodes.Stop(1)
		time.Sleep(10 * time.Second)
		require.ErrorIs(t, context.Cause(lock.Context()), redlock.ErrLost)
		_, err = client.TryLock(t.Context(), "other")
		assert.ErrorIs(t, err, redlock.ErrNoQuorum)
	})
}

func TestRestartedNodeVotesOnceItIsOldEnough(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		const ttl = 10 * time.Second
		nodes := redlocktest.New(t, 3)
		nodes.Stop(0)
		nodes.Restart(1)
		start := time.Now()
		_, err := nodes.Client(t).Lock(t.Context(), "report", redlock.WithTTL(ttl), redlock.WithMaxWait(2*ttl))
		require.NoError(t, err)
		assert.Greater(t, time.Since(start), ttl)
	})
}

func TestListenServesOpenAcrossARestart(t *testing.T) {
	nodes, err := redlocktest.Listen(1)
	require.NoError(t, err)
	defer nodes.Close()
	client, err := redlock.Open(nodes.Addrs(), redlock.WithHorizon(time.Second))
	require.NoError(t, err)
	defer func() { assert.NoError(t, client.Close()) }()

	_, err = nodes.Client(t).TryLock(t.Context(), "report", redlock.WithTTL(time.Hour), redlock.WithBestEffort()) // which never reclaims
	require.NoError(t, err)
	_, err = client.TryLock(t.Context(), "report")
	require.ErrorIs(t, err, redlock.ErrTaken)

	nodes.Stop(0)
	_, err = client.TryLock(t.Context(), "report")
	require.ErrorIs(t, err, redlock.ErrNoQuorum)

	nodes.Restart(0)
	_, err = client.Lock(t.Context(), "report", redlock.WithMaxWait(30*time.Second))
	assert.NoError(t, err)
}

func TestEndOfTestClosesTheClient(t *testing.T) {
	var client *redlock.Client
	t.Run("user", func(t *testing.T) { client = redlocktest.New(t, 1).Client(t) })
	_, err := client.TryLock(t.Context(), "report")
	assert.ErrorIs(t, err, redlock.ErrClosed)
}

// fatalRecorder notes a fatal error instead of failing the test.
type fatalRecorder struct {
	testing.TB
	message string
}

func (r *fatalRecorder) Fatalf(format string, args ...any) { r.Fatal(fmt.Sprintf(format, args...)) }

func (r *fatalRecorder) Fatal(args ...any) {
	r.message = fmt.Sprint(args...)
	runtime.Goexit()
}

func fatalMessage(t *testing.T, f func(testing.TB)) string {
	r := &fatalRecorder{TB: t}
	var done sync.WaitGroup
	done.Go(func() { f(r) })
	done.Wait()
	return r.message
}

func TestBadArgumentsAreNamed(t *testing.T) {
	_, err := redlocktest.Listen(-1)
	require.ErrorContains(t, err, "at least 1 node, got -1")
	assert.Contains(t, fatalMessage(t, func(tb testing.TB) { redlocktest.New(tb, 0) }), "at least 1 node, got 0")
	assert.Contains(t, fatalMessage(t, func(tb testing.TB) {
		redlocktest.New(tb, 1).Client(tb, redlock.WithNodeTimeout(-time.Second))
	}), redlock.ErrInvalid.Error())
}
