package integration_test

import (
	"context"
	"errors"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/sync/errgroup"

	"github.com/goredlock/go-redlock/integration/internal/rig"
	"github.com/goredlock/go-redlock/redlock"
)

var errWork = errors.New("the work failed")

func TestDoReportsBothTheFunctionsErrorAndTheLoss(t *testing.T) {
	t.Parallel()
	nodes := rig.Start(t, 3)

	err := rig.Locker(t, nodes.Addrs()).Do(t.Context(), name, func(ctx context.Context) error {
		nodes.Do("set", name, "theirs")
		rig.Receive(t, "the function's context to end", ctx.Done())
		assert.ErrorIs(t, context.Cause(ctx), redlock.ErrLost)
		return errWork
	}, redlock.WithTTL(time.Second))

	assert.ErrorIs(t, err, errWork)
	assert.ErrorIs(t, err, redlock.ErrLost)
	assert.NotErrorIs(t, err, redlock.ErrNotAcquired)
}

func TestDoRenewsUntilTheFunctionReturnsEvenIfTheCallerGivesUp(t *testing.T) {
	t.Parallel()
	const ttl = time.Second
	nodes := rig.Start(t, 3)
	caller, cancel := context.WithCancel(t.Context())
	defer cancel()

	err := rig.Locker(t, nodes.Addrs()).Do(caller, name, func(ctx context.Context) error {
		lock, ok := redlock.FromContext(ctx, name)
		require.True(t, ok)
		cancel()
		rig.Receive(t, "the function's context to end", ctx.Done())
		requireKept(t, lock, 2*ttl)
		nodes.AwaitHeld(name)
		return nil
	}, redlock.WithTTL(ttl))

	assert.NoError(t, err)
}

func TestDoReleasesOnAPanic(t *testing.T) {
	t.Parallel()
	nodes := rig.Start(t, 3)
	c := rig.Locker(t, nodes.Addrs())

	assert.PanicsWithValue(t, errWork, func() {
		_ = c.Do(t.Context(), name, func(context.Context) error { panic(errWork) }, longTTL)
	})

	nodes.AwaitEmpty()
}

func TestDoLogsAnUnconfirmedReleaseAfterGoodWork(t *testing.T) {
	t.Parallel()
	nodes := rig.Start(t, 3)
	var logged logBuffer

	err := rig.Locker(t, nodes.Addrs(), logged.option()).Do(t.Context(), name, func(context.Context) error {
		nodes[:2].Freeze()
		return nil
	})

	assert.NoError(t, err)
	assert.Contains(t, logged.String(), "unconfirmed")
}

func TestContendingClientsNeverOverlapWithAMinorityDown(t *testing.T) {
	t.Parallel()
	nodes := rig.Start(t, 5)
	nodes[0].Freeze()
	nodes[1].Kill()
	ctx := within(t, 3*rig.Patience)
	var holders atomic.Int32
	work := func(context.Context) error {
		defer holders.Add(-1)
		assert.EqualValues(t, 1, holders.Add(1))
		time.Sleep(2 * ms)
		return nil
	}

	var group errgroup.Group
	for range 4 {
		c := rig.Locker(t, nodes.Addrs())
		group.Go(func() (err error) {
			for i := 0; i < 20 && err == nil; i++ {
				err = c.Do(ctx, name, work, longTTL)
			}
			return err
		})
	}
	assert.NoError(t, group.Wait())
}

func TestDoReportsALossThatOnlyItsReleaseFinds(t *testing.T) {
	t.Parallel()
	nodes := rig.Start(t, 3)
	c := rig.Warm(t, rig.Open(t, nodes.Addrs()))

	err := c.Do(t.Context(), name, func(ctx context.Context) error {
		nodes.AwaitHeld(name)
		nodes.Do("del", name)
		mustLock(t, rig.Open(t, nodes.Addrs()))
		require.NoError(t, ctx.Err(), "no renewal is due yet")
		return nil
	}, longTTL)

	assert.ErrorIs(t, err, redlock.ErrLost)
}
