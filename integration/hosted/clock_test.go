package hosted

import (
	"net"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/goredlock/go-redlock/integration/internal/rig"
	"github.com/goredlock/go-redlock/redlock"
	"github.com/goredlock/go-redlock/scripts"
)

// A group's holders are scored by the clock of the shard that they came from. The holds last
// for ten minutes and the new shard is an hour ahead, so that a busy machine changes nothing.
func TestAGroupKeepsItsHoldersOnAShardWhoseClockIsAhead(t *testing.T) {
	t.Parallel()
	cluster := rig.StartCluster(t, rig.ClusterConfig{})
	ahead := cluster.AddShardAhead(time.Hour)
	require.WithinDuration(t, time.Now().Add(time.Hour), ahead.Primary.Admin.Time(t.Context()).Val(), time.Minute)
	url, from := "redis://"+cluster.Addrs()[0], cluster.Shards[0]
	holder, rival := open(t, url), open(t, url)

	t.Run("a permit has one holder", func(t *testing.T) {
		name, permits := from.Name("permits"), redlock.WithPermits(2)
		held := rig.Held{mustLock(t, holder, name, permits, longTTL), mustLock(t, holder, name, permits, longTTL)}
		cluster.BeginMove(name, ahead).Finish()

		_, err := rival.TryLock(t.Context(), name, permits)
		require.ErrorIs(t, err, redlock.ErrTaken)
		require.NoError(t, together(t.Context(), held, (*redlock.Lock).Extend))
		require.NoError(t, held[0].Unlock(t.Context()))
		mustLock(t, rival, name, permits)
	})

	t.Run("a writer waits for a reader", func(t *testing.T) {
		name := from.Name("readers")
		reader := mustLock(t, holder, name, redlock.WithShared(), longTTL)
		cluster.BeginMove(name, ahead).Finish()

		// The last reader to leave deletes the group.
		require.NoError(t, mustLock(t, rival, name, redlock.WithShared()).Unlock(t.Context()))
		_, err := rival.TryLock(t.Context(), name)
		require.ErrorIs(t, err, redlock.ErrTaken)
		require.NoError(t, reader.Unlock(t.Context()))
		mustLock(t, rival, name)
	})
}

// Each script in turn is the first to meet a group that has come from a server whose clock is behind.
func TestEachScriptAllowsForTheClockThatAGroupCameFrom(t *testing.T) {
	t.Parallel()
	reader := func(id string, ttl time.Duration) scripts.Hold {
		return scripts.Hold{Claim: scripts.Claim{Key: "doc", Value: "rl1:s:" + id + ":"}, Group: "shared", TTL: ttl}
	}
	short, long, late := reader("1", 5*time.Minute), reader("2", 10*time.Minute), reader("3", time.Minute)
	for name, c := range map[string]struct {
		ahead time.Duration
		call  scripts.Call
		full  bool // the server is out of memory
		want  []scripts.Hold
	}{
		"inspect":                {time.Hour, scripts.Inspect{Key: "doc"}, true, []scripts.Hold{short, long}},
		"renew":                  {time.Hour, scripts.Renew{short}, true, []scripts.Hold{short, long}},
		"renew, a little ahead":  {2 * time.Minute, scripts.Renew{long}, true, []scripts.Hold{short, long}},
		"the longest one leaves": {time.Hour, scripts.Yield{Claim: long.Claim}, true, []scripts.Hold{short}},
		"another joins":          {time.Hour, scripts.Acquire{Hold: late}, false, []scripts.Hold{late, short, long}},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			from, to := rig.Start(t, 1)[0], rig.StartAhead(t, c.ahead)
			start := time.Now()
			run(t, from, scripts.Acquire{Hold: short})
			run(t, from, scripts.Acquire{Hold: long})
			migrate(t, from, to)
			if c.full {
				to.Do("config", "set", "maxmemory", 1)
			}

			run(t, to, c.call)

			members := scripts.ReadInspect(run(t, to, scripts.Inspect{Key: "doc"})).Holders
			require.Len(t, members, len(c.want))
			for i, want := range c.want {
				assert.Equal(t, want.Value, members[i].Value)
				assert.InDelta(t, want.TTL.Seconds(), members[i].Left.Seconds(), time.Since(start).Seconds()+0.01)
			}
		})
	}
}

// run makes a call that must succeed.
func run(t *testing.T, node *rig.Node, call scripts.Call) scripts.Reply {
	t.Helper()
	raw, err := node.Admin.Do(t.Context(), call.Command(true)...).Result()
	require.NoError(t, err)
	reply, err := scripts.Parse(raw)
	require.NoError(t, err)
	require.Equal(t, scripts.Granted, reply.Status)
	return reply
}

// migrate moves every key, as a Cluster moves those of a slot.
func migrate(t *testing.T, from, to *rig.Node) {
	t.Helper()
	host, port, err := net.SplitHostPort(to.Addr())
	require.NoError(t, err)
	for _, key := range from.Keys() {
		from.Do("migrate", host, port, key, 0, rig.Patience.Milliseconds())
	}
}
