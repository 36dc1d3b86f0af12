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

// These tests wait out youth several times over, so their TTL is shorter.
const ackedTTL, pastAckedYouth = 2500 * ms, 4700 * ms

var groupSizes = map[string]int{"a group of two": 2, "a group of three": 3}

func acked(d *deployment, opts ...redlock.Option) *redlock.Client {
	c, _ := d.fresh(append(opts, redlock.WithDefaults(redlock.WithTTL(ackedTTL)))...)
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
	rival := acked(&deployment{t: t, serving: members[1:2]}, opts...)
	type result struct {
		err       error
		firstLive bool
	}
	ctx := within(t, pastAckedYouth+2*rig.Patience)
	granted := rig.Go(func() result {
		_, err := rival.Lock(ctx, name)
		return result{err, lock.Context().Err() == nil}
	})
	time.Sleep(pastAckedYouth + time.Second)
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

// This is the gap that the manual admits, and shows that the test above can fail.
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
	follow := func(address rig.Address) {
		address.MoveTo(successor)
		address.Reset()
	}

	follow(d.endpoints[0])
	second := mustLock(t, straggler, name)
	twoHolders = lock.Context().Err() == nil
	if twoHolders {
		follow(d.endpoints[1])
		_ = requireLost(t, second)
		assert.NoError(t, lock.Extend(t.Context()), "the one that reclaimed keeps the lock")
	}
	return twoHolders
}

func TestAClientThatHearsLateOfAFailoverIsASecondHolderUnlessThereAreAcks(t *testing.T) {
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
	d := endpoint(t, 3).lagging()
	holder, _ := d.fresh(redlock.WithReplicaAcks(1))
	lock := mustLock(t, holder, name)
	requireRenewedAfter(t, time.Now(), ttl, lock) // so that most of the validity is left

	d.forget()
	d.group.Follow(d.group.Members[2])

	requireRenewedAfter(t, time.Now(), ttl, lock)
	d.group.Members[1:].AwaitHeld(name)
}

func TestTryLockDoesNotWaitOutAnHourAfterAReplicaAttaches(t *testing.T) {
	t.Parallel()
	d := endpoint(t, 2)

	assert.ErrorIs(t, refusal(t, acked(d, redlock.WithReplicaAcks(1)), name, redlock.WithTTL(time.Hour)), redlock.ErrNoQuorum)
}

func TestTryLockWithAcksWaitsOutAllOfAnUndatedFailover(t *testing.T) {
	t.Parallel()
	d := endpointUnderACL(t, 3)
	d.group.Members.Do("acl", "setuser", "locks", "+wait")
	d.forget()
	d.group.Follow(d.group.Members[2])
	c, _ := d.fresh(redlock.WithReplicaAcks(1))

	_, err := c.TryLock(t.Context(), name, redlock.WithTTL(13*time.Second)) // above the cap of a grace

	assert.NoError(t, err)
}
