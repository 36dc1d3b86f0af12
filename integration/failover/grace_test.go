package failover_test

import (
	"slices"
	"testing"
	"time"

	"github.com/redis/go-redis/v9"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/goredlock/go-redlock/integration/internal/rig"
	"github.com/goredlock/go-redlock/redlock"
)

func TestRivalIsRefusedAndTheHolderKeepsItsLock(t *testing.T) {
	t.Parallel()
	together(t, forgetful, func(t *testing.T, start func(*testing.T) *deployment) {
		d := start(t).withHorizon(roomyHorizon)
		rival, _ := d.running()
		holder, links := d.running()
		lock := mustLock(t, holder, name)
		value := d.serving.AwaitHeld(name)

		links.Refuse() // so that only the grace keeps the rival out
		d.forget()
		forgot := time.Now()
		for range 3 {
			require.ErrorIs(t, refusal(t, rival, name), redlock.ErrNoQuorum)
			time.Sleep(100 * ms)
		}
		links.Heal()

		requireRenewedAfter(t, forgot.Add(d.pastGrace()), d.horizon, lock)
		assert.Equal(t, value, d.serving.AwaitHeld(name))
		assert.ErrorIs(t, refusal(t, rival, name), redlock.ErrTaken)
		require.NoError(t, lock.Unlock(t.Context()))
		mustLock(t, rival, name, redlock.WithMaxWait(2*time.Second))
	})
}

func TestRivalIsRefusedWhenTwoNodesRestartAndTheThirdIsSlow(t *testing.T) {
	t.Parallel()
	d := threeNodes(t).withHorizon(roomyHorizon)
	rival, rivalLinks := d.running(redlock.WithNodeTimeout(300 * ms))
	holder, links := d.running()
	lock := mustLock(t, holder, name)
	value := d.serving.AwaitHeld(name)

	rivalLinks[2].Cut()
	links.Refuse()
	d.serving[:2].Restart()
	forgot := time.Now()
	for range 2 {
		require.ErrorIs(t, refusal(t, rival, name), redlock.ErrNoQuorum)
	}
	links.Heal()

	requireRenewedAfter(t, forgot.Add(d.pastGrace()), d.horizon, lock)
	assert.Equal(t, value, d.serving.AwaitHeld(name))
	assert.ErrorIs(t, refusal(t, rival, name), redlock.ErrTaken)
}

func TestFreshClientIsKeptOutOfAPromotedReplica(t *testing.T) {
	t.Parallel()
	d := laggingEndpoint(t).withHorizon(roomyHorizon)
	holder, links := d.running()
	lock := mustLock(t, holder, name)

	links.Refuse()
	d.forget()
	rival, _ := d.fresh()
	answer := rig.Go(func() error { _, err := rival.TryLock(within(t, d.pastGrace()+rig.Patience), name); return err })
	time.Sleep(500 * ms)
	links.Heal()

	assert.ErrorIs(t, <-answer, redlock.ErrTaken)
	assert.NoError(t, lock.Extend(t.Context()))
}

// The holder has the old list, and its key on A and C. D is added and C restarts.
// The rival, which cannot hear A, is offered B, C and D.
func TestTwoYoungNodesOfFourAdmitNoSecondHolder(t *testing.T) {
	t.Parallel()
	together(t, map[string]bool{"a running client": true, "a new client": false}, func(t *testing.T, running bool) {
		abc := threeNodes(t)
		holder, links := abc.fresh()
		links[1].Refuse()
		lock := mustLock(t, holder, name)
		abcd := &deployment{t: t, horizon: ttl, serving: slices.Concat(abc.serving, rig.StartYoung(t, 1))}
		rival, rivalLinks := abcd.fresh(redlock.WithNodeTimeout(300 * ms))
		if running {
			used(t, rival)
		}

		rivalLinks[0].Cut()
		links.Refuse()
		abc.serving[2].Restart()

		requireSuccession(t, lock, rival, name)
	})
}

func TestLocksResumeInTimeWhateverTheTTL(t *testing.T) {
	t.Parallel()
	together(t, forgetful, func(t *testing.T, start func(*testing.T) *deployment) {
		d := start(t)
		c, _ := d.byDefault()
		used(t, c)

		d.forget()
		took := rig.Timed(func() { mustLock(t, c, name, redlock.WithTTL(time.Hour)) })

		t.Log("pause:", took.Round(ms))
		if d.group == nil {
			assert.Less(t, took, longestPause)
		} else {
			assert.Less(t, took, longestAddressPause)
		}
		assert.Greater(t, took, usualHorizon-time.Second, "holders need the grace to reclaim")
	})
}

func TestNoTokenIsGivenInAGrace(t *testing.T) {
	t.Parallel()
	d := endpoint(t, 2).withHorizon(roomyHorizon)
	holder, _ := d.running()
	lock := mustLock(t, holder, name)
	d.group.AwaitReplicated(d.group.Members[1])

	crashed := time.Now()
	d.forget()
	token, err := lock.Fence(within(t, d.pastGrace()+rig.Patience))

	require.NoError(t, err)
	assert.Positive(t, token)
	assert.Greater(t, time.Since(crashed), d.horizon)
}

func TestNoLockIsResumedInAGrace(t *testing.T) {
	t.Parallel()
	d := endpoint(t, 2)
	holder, _ := d.running()
	heir, _ := d.running()
	handle, err := mustLock(t, holder, name, redlock.WithTTL(time.Minute)).Detach()
	require.NoError(t, err)
	d.group.AwaitReplicated(d.group.Members[1])

	d.forget()
	rig.Eventually(t, "the heir to reach the new primary", func() bool { return heir.Health(t.Context()).Nodes[0].Reachable })
	_, err = heir.Resume(t.Context(), handle)

	assert.ErrorIs(t, err, redlock.ErrNotAcquired)
	assert.ErrorIs(t, err, redlock.ErrNoQuorum)
}

func TestFirstTryLockOnANewSetSucceedsWithAMinorityDown(t *testing.T) {
	t.Parallel()
	together(t, map[string]int{"one node": 1, "three": 3, "four": 4, "five": 5}, func(t *testing.T, size int) {
		d := &deployment{t: t, horizon: ttl, serving: rig.StartYoung(t, size)}
		d.serving[:(size-1)/2].Kill()
		c, _ := d.fresh()

		lock, err := c.TryLock(within(t, d.pastGrace()+rig.Patience), name, redlock.WithTTL(time.Hour))

		require.NoError(t, err)
		_, err = lock.Fence(within(t, ttl))
		assert.NoError(t, err)
		assert.NoError(t, lock.Extend(t.Context()))
	})
}

// A primary takes a new replication ID when its first replica attaches.
func TestFirstReplicaIsNotTakenForAFailover(t *testing.T) {
	t.Parallel()
	d := endpoint(t, 1)
	c, _ := d.running()
	lock := mustLock(t, c, name)
	before := d.serving[0].Info("master_replid")

	d.group.Follow(rig.Start(t, 1)...)
	require.NotEqual(t, before, d.serving[0].Info("master_replid"))
	requireRenewedAfter(t, time.Now().Add(time.Second), ttl, lock) // by now the client has read INFO

	_, err := c.TryLock(t.Context(), "another")
	assert.NoError(t, err)
}

func TestStrictRuleWaitsOutATTLAboveTheHorizon(t *testing.T) {
	t.Parallel()
	const long = 2 * ttl
	d := oneNode(t)
	c, _ := d.fresh(redlock.WithRestartRule(redlock.RestartStrict))
	require.True(t, c.Health(t.Context()).Nodes[0].Reachable)

	took := rig.Timed(func() {
		d.forget()
		mustLock(t, c, name, redlock.WithTTL(long))
	})

	assert.Greater(t, took, long)
}

func TestRuleTurnedOffHasAGraceOnlyAfterAPromotion(t *testing.T) {
	t.Parallel()
	off := redlock.WithRestartRule(redlock.RestartOff)
	pause := func(d *deployment) time.Duration {
		c, _ := d.running(off)
		return rig.Timed(func() {
			d.forget()
			mustLock(t, c, name)
		})
	}

	assert.Less(t, pause(oneNode(t)), ttl)
	assert.Greater(t, pause(endpoint(t, 2).lagging()), ttl)
}

// wrapped is an application's own type around a client.
type wrapped struct{ *redis.Client }

func TestWrappedClientDoesNotAskAServerInItsGrace(t *testing.T) {
	t.Parallel()
	d := laggingEndpoint(t)
	links := d.links()
	rival := used(t, rig.New(t, []redis.UniversalClient{wrapped{rig.Client(t, &redis.Options{Addr: links[0].Addr()})}}, testOptions()...))
	d.forget()
	_ = refusal(t, rival, "other", redlock.WithTTL(time.Minute)) // it now knows of the grace

	_ = refusal(t, rival, name, redlock.WithTTL(time.Minute))

	assert.Zero(t, links[0].Count(name), "its key could get in the way of a reclaim")
}
