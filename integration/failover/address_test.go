package failover_test

import (
	"context"
	"net"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/goredlock/go-redlock/integration/internal/rig"
	"github.com/goredlock/go-redlock/redlock"
)

// demote swaps the roles in a group of two. The address and all connections stay where they are.
func demote(d *deployment) {
	d.group.Promote(d.group.Members[1])
	d.group.Follow(d.group.Members[0])
}

func TestClientFollowsAnAddressThatMovesAfterADemotion(t *testing.T) {
	t.Parallel()
	together(t, constructors, func(t *testing.T, connect constructor) {
		d := endpoint(t, 2)
		c := used(t, connect(t, d.links().Addrs(), testOptions()...))

		demote(d)
		for end := time.Now().Add(time.Second); time.Now().Before(end); time.Sleep(100 * ms) {
			require.ErrorIs(t, refusal(t, c, name), redlock.ErrNoQuorum)
		}
		d.moveTo(d.group.Primary())
		took := rig.Timed(func() { mustLock(t, c, name) })

		assert.Less(t, took, 2*time.Second+d.pastGrace())
	})
}

// This holder sends no write, so no READONLY error tells it of the demotion.
func TestQuietHolderNoticesADemotionOnItsOpenConnection(t *testing.T) {
	t.Parallel()
	together(t, constructors, func(t *testing.T, connect constructor) {
		d := laggingEndpoint(t).withHorizon(longHorizon)
		holder := connect(t, d.links().Addrs(), testOptions(redlock.WithHorizon(d.horizon))...)
		lock := mustLock(t, holder, name, redlock.WithTTL(time.Minute), redlock.WithoutRenewal())
		value := d.serving.AwaitHeld(name)

		demote(d)
		time.Sleep(time.Second)
		d.moveTo(d.group.Primary())

		assert.Equal(t, value, d.serving.AwaitHeld(name))
		assert.NoError(t, lock.Unlock(t.Context()))
	})
}

func TestJobRunsThoughIdleConnectionsWereDroppedInSilence(t *testing.T) {
	t.Parallel()
	together(t, constructors, func(t *testing.T, connect constructor) {
		address := rig.NewAddress(rig.Start(t, 1)[0])
		c := used(t, connect(t, []string{address.Addr()}, testOptions()...))

		time.Sleep(5 * time.Second)
		address.Forget()
		time.Sleep(time.Second)

		runTick(t, c, 1)
	})
}

func TestRefusalOfADemotedPrimaryEndsNoLock(t *testing.T) {
	t.Parallel()
	d := laggingEndpoint(t).withHorizon(longHorizon)
	old, next := d.group.Members[0], d.group.Members[1]
	holder, _ := d.fresh()
	lock := mustLock(t, holder, name)
	d.group.Promote(next)
	d.moveTo(next)
	host, port, err := net.SplitHostPort(next.Addr())
	require.NoError(t, err)
	old.Do("replicaof", host, port)
	rig.Eventually(t, "the resync", func() bool { return old.Info("master_link_status") == "up" })
	assert.NoError(t, lock.Extend(t.Context()))
	assert.NoError(t, context.Cause(lock.Context()))
}
