package kinds

import (
	"context"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/goredlock/go-redlock/integration/internal/rig"
	"github.com/goredlock/go-redlock/redlock"
)

func TestKindsExcludeEachOtherAndPlainSetNX(t *testing.T) {
	eachKind(t, func(t *testing.T, k kind, nodes rig.Set) {
		cs := clients(t, nodes, 2)
		lock := k.take(t, cs[0])
		settled(t, cs[0], 1)
		for _, rival := range kinds {
			if rival.shown != k.shown || k.shown == redlock.KindExclusive {
				rival.refused(t, cs[1])
			}
		}
		for _, n := range nodes {
			set, err := n.Admin.SetNX(t.Context(), name, "a stranger", time.Minute).Result()
			require.NoError(t, err)
			assert.False(t, set)
		}
		unlock(t, lock)
		nodes.AwaitEmpty()

		nodes.Do("set", name, "a stranger")
		k.refused(t, cs[0])
	})
}

func TestEachKindIsRenewedAndToldOfItsLoss(t *testing.T) {
	eachKind(t, func(t *testing.T, k kind, nodes rig.Set) {
		cs := clients(t, nodes, 2)
		lock := k.take(t, cs[0], shortTTL)
		nodes[0].Kill()
		time.Sleep(1200 * ms)
		require.NoError(t, context.Cause(lock.Context()))
		writer.refused(t, cs[1])

		nodes[1].Kill()
		assert.ErrorIs(t, ended(t, lock), redlock.ErrLost)
		_, err := k.lock(t.Context(), cs[1], once)
		assert.ErrorIs(t, err, redlock.ErrNotAcquired)
		nodes[2:].AwaitEmpty()
	})
}

func TestEachKindIsHealedOntoARestartedNode(t *testing.T) {
	eachKind(t, func(t *testing.T, k kind, nodes rig.Set) {
		cs := clients(t, nodes, 2)
		lock := k.take(t, cs[0])
		settled(t, cs[1], 1)
		for _, n := range nodes[:2] {
			n.Restart()
			for _, key := range k.names {
				nodes.AwaitHeld(key)
			}
			require.NoError(t, lock.Extend(t.Context()))
		}
		settled(t, cs[1], 1)
		unlock(t, lock)
		nodes.AwaitEmpty()
	})
}

// The holder has a bare majority, and one node of it forgets the hold. That node and
// the one that never had it must not make a majority for a rival.
func TestTheRestartRuleGuardsEachKind(t *testing.T) {
	t.Parallel()
	nodes := rig.Start(t, 3)
	links := nodes.Links()
	holder := client(t, links.Addrs())
	links[2].Refuse()
	pairs := [][2]kind{{reader, writer}, {writer, reader}, {permit(1), permit(1)}, {writer, several}}
	for i := range pairs {
		for j := range pairs[i] {
			pairs[i][j].names = append([]string{name + string(rune('0'+i))}, pairs[i][j].names[1:]...)
		}
		pairs[i][0].await(t, holder)
	}
	nodes[1].Restart()

	rival := rig.Locker(t, nodes.Addrs(), longTTL)
	for _, pair := range pairs {
		_, err := pair[1].lock(t.Context(), rival, once)
		assert.ErrorIs(t, err, redlock.ErrNotAcquired, "%s against %s", pair[1].title, pair[0].title)
	}
}

func TestTokensGrowAcrossKindsAndMajorities(t *testing.T) {
	t.Parallel()
	nodes := rig.Start(t, 3)
	var last int64
	for i := range 2 * len(kinds) {
		k, links := kinds[i%len(kinds)], nodes.Links()
		c := client(t, links.Addrs())
		links[i%len(links)].Refuse()
		locks := []*redlock.Lock{k.await(t, c)}
		if k.shown != redlock.KindExclusive {
			locks = append(locks, k.await(t, c))
		}
		for _, lock := range locks {
			next := token(t, lock)
			assert.Greater(t, next, last, k.title)
			assert.Equal(t, next, token(t, lock))
			last = next
		}
		unlock(t, locks...)
	}
	requireAllExpire(t, nodes)
}

func requireAllExpire(t *testing.T, nodes rig.Set) {
	t.Helper()
	for _, n := range nodes {
		for _, key := range n.Keys() {
			require.NotEqual(t, time.Duration(-1), n.TTL(key), "%s never expires", key)
		}
	}
}
