package failover_test

import (
	"slices"
	"strconv"
	"testing"

	"github.com/redis/go-redis/v9"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/goredlock/go-redlock/integration/internal/rig"
	"github.com/goredlock/go-redlock/redlock"
)

// The old primary is never told that it was replaced, and would renew these locks for good.
func TestHolderThatAPartitionLeavesWithTheOldPrimaryIsToldInTime(t *testing.T) {
	t.Parallel()
	group := rig.StartSentinelGroup(t, rig.SentinelOptions{Members: 2, Sentinels: 2})
	old := group.Primary()
	stray := group.StraySentinel(old) // the third, which ends up on the old primary's side
	links, strayLink := group.Sentinels.Links(), rig.NewProxy(t, stray)
	noSentinel := append(links.Addrs(), strayLink.Addr())
	own := redis.NewFailoverClient(&redis.FailoverOptions{MasterName: rig.MasterName, SentinelAddrs: slices.Clone(noSentinel)})
	t.Cleanup(func() { _ = own.Close() })
	holders := map[string]*redlock.Client{
		"with no Sentinel":                          openGroup(t, noSentinel),
		"with one Sentinel of three":                openGroup(t, append(links.Addrs(), stray)),
		"with no Sentinel, and a client of its own": rig.New(t, []redis.UniversalClient{own}),
	}
	locks, names := map[string]*redlock.Lock{}, map[string]string{}
	for name, holder := range holders {
		locks[name], names[name] = mustLock(t, holder, name), name
	}
	rival := used(t, openGroup(t, append(group.SentinelAddrs(), stray)))

	links.Cut()
	strayLink.Cut()
	group.Isolate(old)
	group.Failover()
	for name := range holders {
		group.Primary().Do("del", name) // as if the replica had lagged
	}

	together(t, names, func(t *testing.T, name string) {
		requireSuccession(t, locks[name], rival, name)
		assert.ErrorIs(t, refusal(t, holders[name], name+", again"), redlock.ErrNoQuorum)
	})
	assert.Equal(t, "master", old.Info("role"))
}

func TestMajorityOfSentinelsOutvotesOneThatIsWrong(t *testing.T) {
	t.Parallel()
	group := rig.StartSentinelGroup(t, rig.SentinelOptions{Sentinels: 2})
	replica, frozen := group.Members[1], group.Members[2]
	strays := map[string]string{"it names a replica": group.StraySentinel(replica), "it names a frozen server": group.StraySentinel(frozen)}
	frozen.Freeze()
	links := group.Sentinels.Links()
	links.Delay(10*ms, 0) // so that the wrong answer comes first

	together(t, strays, func(t *testing.T, stray string) {
		for i := range 24 {
			c, name := openGroup(t, slices.Insert(links.Addrs(), i%3, stray)), t.Name()+strconv.Itoa(i)
			_, err := c.Lock(within(t, usualHorizon/2), name)
			require.NoError(t, err)
			assert.NotEmpty(t, group.Members[0].Get(name))
			require.NoError(t, c.Close())
		}
	})
}
