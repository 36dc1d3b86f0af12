package kinds

import (
	"fmt"
	"os"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/goredlock/go-redlock/integration/internal/rig"
	"github.com/goredlock/go-redlock/redlock"
)

func TestInspectShowsEachKind(t *testing.T) {
	eachKind(t, func(t *testing.T, k kind, nodes rig.Set) {
		cs := clients(t, nodes, 2)
		assert.Equal(t, redlock.StateFree, inspect(t, cs[1]).State)
		nodes.AwaitEmpty()

		lock := k.take(t, cs[0], redlock.WithLabel("web:1 ü"))
		settled(t, cs[1], 1)
		turn := writer.queue(t, cs[1], 1)
		nodes[0].Kill()
		status := inspect(t, cs[1])
		assert.Equal(t, redlock.StateHeld, status.State)
		require.Len(t, status.Holds, 1)
		assert.Equal(t, k.shown, status.Holds[0].Kind)
		assert.Equal(t, "web:1 ü", status.Holds[0].Label)
		assert.InDelta(t, 55, status.Holds[0].Remaining.Seconds(), 5.1)
		assert.Error(t, status.Nodes[0].Err)
		assert.Equal(t, nodes[1].Addr(), status.Nodes[1].Node)
		assert.Len(t, status.Nodes[1].Holds, 1)

		unlock(t, lock)
		admitted(t, turn)
		host, err := os.Hostname()
		require.NoError(t, err)
		assert.Equal(t, fmt.Sprint(host, ":", os.Getpid()), inspect(t, cs[1]).Holds[0].Label)
	})
}

func TestInspectShowsStrangersSplitsAndOutages(t *testing.T) {
	t.Parallel()
	nodes := rig.Start(t, 3)
	c := client(t, nodes.Addrs())
	nodes[0].Do("set", name, "one")
	assert.Equal(t, redlock.StateFree, inspect(t, c).State)
	nodes[1].Do("set", name, "another")
	assert.Equal(t, redlock.StateSplit, inspect(t, c).State)
	nodes[2].Do("set", name, "one")
	status := inspect(t, c)
	require.Len(t, status.Holds, 1)
	assert.Equal(t, redlock.KindForeign, status.Holds[0].Kind)
	assert.Negative(t, status.Holds[0].Remaining)

	require.NoError(t, c.ForceRelease(t.Context(), status.Holds[0]))
	assert.Equal(t, []string{"", "another", ""}, nodes.Values(name))

	nodes[:2].Kill()
	status, err := c.Inspect(t.Context(), name)
	assert.ErrorIs(t, err, redlock.ErrNoQuorum)
	assert.Len(t, status.Nodes, 3)
}

func TestListScansForOurLocksOnly(t *testing.T) {
	t.Parallel()
	nodes := rig.Start(t, 3)
	c := client(t, nodes.Addrs())
	nodes.Do("eval", "for i = 1, 3000 do redis.call('SET', 'cache:' .. i, 'x') end return 1", 0)
	nodes.Do("rpush", "a-list", "x")
	token(t, reader.take(t, c))
	only("a*", "ab", "a[b]").take(t, c)
	nodes[0].Kill()

	for prefix, want := range map[string][]string{
		"":       {"a*", "a[b]", "ab", name},
		"a*":     {"a*"},
		"a[":     {"a[b]"},
		"cache:": nil,
	} {
		names, err := c.List(patient(t), prefix)
		require.NoError(t, err)
		assert.Equal(t, want, names, "prefix %q", prefix)
	}
	assert.Zero(t, nodes[1].Calls("keys"))
	assert.Positive(t, nodes[1].Calls("scan"))
}

func TestForceReleaseFreesOneHoldAndTellsItsHolder(t *testing.T) {
	eachKind(t, func(t *testing.T, k kind, nodes rig.Set) {
		cs := clients(t, nodes, 2)
		lock := k.take(t, cs[0], shortTTL)
		hold := settled(t, cs[1], 1).Holds[0]
		turn := writer.queue(t, cs[1], 1)

		require.NoError(t, cs[1].ForceRelease(t.Context(), hold))
		heir := admitted(t, turn)
		assert.ErrorIs(t, ended(t, lock), redlock.ErrForced)
		assert.ErrorIs(t, lock.Unlock(t.Context()), redlock.ErrLost)

		require.NoError(t, cs[1].ForceRelease(t.Context(), hold))
		require.NoError(t, heir.Extend(t.Context()), "a stale hold frees nobody else")
		requireAllExpire(t, nodes)
	})
}

func TestForceReleaseSparesTheOtherReaders(t *testing.T) {
	t.Parallel()
	c := client(t, rig.Start(t, 3).Addrs())
	forced := reader.take(t, c)
	hold := settled(t, c, 1).Holds[0]
	spared := reader.take(t, c)
	require.NoError(t, c.ForceRelease(t.Context(), hold))
	assert.ErrorIs(t, forced.Extend(t.Context()), redlock.ErrForced)
	assert.NoError(t, spared.Extend(t.Context()))
	writer.refused(t, c)
}

func TestAForceReleaseThatReachedOneNodeIsNotHealed(t *testing.T) {
	eachKind(t, func(t *testing.T, k kind, nodes rig.Set) {
		links := nodes.Links()
		operator := client(t, links.Addrs())
		holderLinks := nodes.Links()
		holderLinks[0].Delay(0, 20*ms) // each renewal has its majority before it hears of the tombstone
		lock := k.take(t, client(t, holderLinks.Addrs()), shortTTL)
		hold := settled(t, operator, 1).Holds[0]

		links[1:].Refuse()
		require.ErrorIs(t, operator.ForceRelease(t.Context(), hold), redlock.ErrUnconfirmed)
		assert.ErrorIs(t, ended(t, lock), redlock.ErrForced)
		for _, left := range inspect(t, rig.Open(t, nodes[:1].Addrs())).Holds {
			assert.Equal(t, redlock.KindReserved, left.Kind, "only the stand-in may be there")
		}
	})
}
