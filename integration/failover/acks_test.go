package failover_test

import (
	"context"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/goredlock/go-redlock/integration/internal/rig"
	"github.com/goredlock/go-redlock/redlock"
)

// These tests wait out several graces, so their TTL and horizon are shorter.
const ackedTTL, pastAckedGrace = 2500 * ms, 4700 * ms

var groupSizes = map[string]int{"a group of two": 2, "a group of three": 3}

func acked(d *deployment, opts ...redlock.Option) *redlock.Client {
	c, _ := d.fresh(append(opts, redlock.WithHorizon(ackedTTL), redlock.WithDefaults(redlock.WithTTL(ackedTTL)))...)
	return c
}

// splitGroup promotes a replica while the old primary keeps a holder and any other
// replica. Long after, the last member joins the new primary. It reports whether a
// rival there got the lock while the holder still had it.
func splitGroup(t *testing.T, size int, opts ...redlock.Option) (twoHolders bool) {
	d := endpoint(t, size)
	members := d.group.Members
	lock := mustLock(t, acked(d, opts...), name)

	d.group.Promote(members[1])
	rival := acked(&deployment{t: t, horizon: ackedTTL, serving: members[1:2]}, opts...)
	type result struct {
		err       error
		firstLive bool
	}
	ctx := within(t, pastAckedGrace+2*rig.Patience)
	granted := rig.Go(func() result {
		_, err := rival.Lock(ctx, name)
		return result{err, lock.Context().Err() == nil}
	})
	time.Sleep(pastAckedGrace + time.Second)
	if size == 3 {
		require.NoError(t, context.Cause(lock.Context()), "the old primary and its replica are a majority")
		d.group.Follow(members[2])
	} else {
		d.group.Follow(members[0])
	}

	r := <-granted
	require.NoError(t, r.err)
	return r.firstLive
}

func TestAcksKeepOneHolderWhileAnOldPrimaryLivesOn(t *testing.T) {
	t.Parallel()
	together(t, groupSizes, func(t *testing.T, size int) {
		assert.False(t, splitGroup(t, size, redlock.WithReplicaAcks(1)))
	})
}

// The holder's address never moves. That is a gap that the manual admits, and it shows that the test above can fail.
func TestWithoutAcksAnOldPrimaryThatLivesOnGivesTwoHolders(t *testing.T) {
	t.Parallel()
	together(t, groupSizes, func(t *testing.T, size int) {
		assert.True(t, splitGroup(t, size))
	})
}

// straggle promotes a replica, and leads a holder to it while a rival has yet to hear of the
// failover. It reports whether the old primary let that rival in while the holder had the lock.
func straggle(t *testing.T, opts ...redlock.Option) (twoHolders bool) {
	d := endpoint(t, 3)
	successor := d.group.Members[1]
	lock, straggler := mustLock(t, acked(d, opts...), name), acked(d, opts...)
	d.group.AwaitReplicated(successor)
	d.group.Promote(successor)

	moved, writes := time.Now(), successor.Stat("rdb_changes_since_last_save")
	d.endpoints[0].MoveTo(successor)
	// A holder that meets the new primary over half a horizon late gives up. With this short
	// horizon, the watchdog alone would leave too little room for a busy machine.
	rig.Eventually(t, "the holder to meet the new primary", func() bool {
		_ = lock.Extend(t.Context()) // fails with acks, as the new primary has no replica
		return successor.Stat("rdb_changes_since_last_save") > writes
	})
	second := mustLock(t, straggler, name)
	assert.Greater(t, time.Since(moved), ackedTTL/2, "an address may lag by half the horizon")
	twoHolders = lock.Context().Err() == nil
	t.Log("the first holder's loss:", context.Cause(lock.Context()))
	if twoHolders {
		d.endpoints[1].MoveTo(successor)
		rig.Eventually(t, "one of the two to be told", func() bool { return lock.Context().Err() != nil || second.Context().Err() != nil })
	}
	return twoHolders
}

func TestAddressThatLagsTooLongGivesASecondHolderUnlessThereAreAcks(t *testing.T) {
	t.Parallel()
	together(t, map[string]int{"without acks": 0, "with acks": 1}, func(t *testing.T, acks int) {
		assert.Equal(t, acks == 0, straggle(t, redlock.WithReplicaAcks(acks)))
	})
}

func TestAcksSpareOneReplicaOfTwo(t *testing.T) {
	t.Parallel()
	d := endpoint(t, 3)
	c := acked(d, redlock.WithReplicaAcks(1))
	lock := mustLock(t, c, name)

	d.group.Members[1].Kill()

	requireRenewedAfter(t, time.Now(), ackedTTL, lock)
	another, err := c.TryLock(t.Context(), "another")
	require.NoError(t, err)
	assert.NotEmpty(t, d.group.Members[2].Get("another"), "the replica had the lock before its holder did")
	_, err = another.Fence(within(t, ackedTTL))
	assert.NoError(t, err)
}

func TestAcksAllowNoLockWhileTheOnlyReplicaIsAway(t *testing.T) {
	t.Parallel()
	together(t, map[string]bool{"dead": true, "lagging": false}, func(t *testing.T, dead bool) {
		d := endpoint(t, 2)
		primary, replica := d.group.Members[0], d.group.Members[1]
		c := acked(d, redlock.WithReplicaAcks(1))
		lock, released := mustLock(t, c, name), mustLock(t, c, "released")

		if dead {
			replica.Kill()
		} else {
			d.group.Lag(replica)
		}

		assert.NoError(t, released.Unlock(t.Context()), "a release needs no acks")
		assert.Empty(t, primary.Get("released"))
		assert.Error(t, lock.Extend(t.Context()))
		assert.ErrorIs(t, refusal(t, c, "another"), redlock.ErrNoQuorum)
		_ = requireLost(t, lock)

		if dead {
			replica.Restart()
			d.group.Follow(replica)
		} else {
			d.group.CatchUp(replica)
		}
		mustLock(t, c, name)
	})
}

// WAIT vouches only for writes. After a renewal that wrote nothing, it could count a replica that has left.
func TestARenewalWritesEvenIfItsKeyHasLongEnoughToLive(t *testing.T) {
	t.Parallel()
	d := endpoint(t, 2)
	c, _ := d.fresh()
	lock := mustLock(t, c, name, redlock.WithMinHold(time.Minute))
	writes := func() int { return d.group.Members[0].Stat("rdb_changes_since_last_save") }
	before := writes()

	require.NoError(t, lock.Extend(t.Context()))

	assert.Greater(t, writes(), before)
}

func TestHolderWithAcksKeepsItsLockThroughACrash(t *testing.T) {
	t.Parallel()
	d := endpoint(t, 3).lagging().withHorizon(roomyHorizon)
	holder, _ := d.fresh(redlock.WithReplicaAcks(1))
	lock := mustLock(t, holder, name)

	d.forget()
	d.group.Follow(d.group.Members[2])

	requireExtended(t, lock)
	d.group.Members[1:].AwaitHeld(name)
}

func TestTryLockDoesNotWaitOutAnHourAfterAReplicaAttaches(t *testing.T) {
	t.Parallel()
	d := endpoint(t, 2)
	acks, hour := redlock.WithReplicaAcks(1), redlock.WithTTL(time.Hour)

	strict := acked(d, acks, redlock.WithRestartRule(redlock.RestartStrict))
	assert.ErrorIs(t, refusal(t, strict, name, hour), redlock.ErrNoQuorum)
	_, err := acked(d, acks).TryLock(within(t, rig.Patience), name, hour)
	assert.NoError(t, err, "by default, the grace does not depend on the TTL")
}

func TestTryLockWithAcksWaitsOutAllOfAnUndatedFailover(t *testing.T) {
	t.Parallel()
	d := endpointUnderACL(t, 3)
	d.group.Members.Do("acl", "setuser", "locks", "+wait")
	d.forget()
	d.group.Follow(d.group.Members[2])
	c, _ := d.fresh(redlock.WithReplicaAcks(1))

	_, err := c.TryLock(t.Context(), name)

	assert.NoError(t, err)
}
