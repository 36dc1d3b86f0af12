package deploy

import (
	"errors"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/goredlock/go-redlock/integration/chaos/child"
	"github.com/goredlock/go-redlock/integration/chaos/nodes"
	"github.com/goredlock/go-redlock/integration/internal/rig"
)

func TestMain(m *testing.M) {
	child.Play(nodes.ReaperRole, nodes.Reap)
	rig.Main(m)
}

func TestProcessesRunNoReplicas(t *testing.T) {
	t.Parallel()
	d, err := Start(t.Context(), nodes.Processes{}, Masters)
	require.NoError(t, err)
	require.Len(t, d.Servers, 5)
	require.NoError(t, d.Close())
	for _, kind := range []Kind{Endpoint, Sentinel, Cluster} {
		_, err := Start(t.Context(), nodes.Processes{}, kind)
		require.ErrorContains(t, err, "needs containers")
	}
}

func TestSentinelGroupFailsOver(t *testing.T) {
	t.Parallel()
	failOverInEveryWay(t, start(t, Sentinel))
}

func TestClusterFailsOverAndReshards(t *testing.T) {
	t.Parallel()
	ctx, d := t.Context(), start(t, Cluster)
	failOverInEveryWay(t, d)

	shards := settle(t, d)
	source, target, slot := d.Servers[shards[0].Primary], d.Servers[shards[1].Primary], rig.Slot("{b}")
	require.NoError(t, source.Admin().Set(ctx, "{b}2", "2", time.Hour).Err())
	require.NoError(t, source.Admin().Set(ctx, "{f}", "another slot", time.Hour).Err())
	require.NoError(t, source.AgeKeys(ctx, time.Minute))
	require.NoError(t, d.Servers[shards[0].Replicas[0]].AgeKeys(ctx, time.Minute))
	moved := rig.Go(func() error { return d.MoveSlots(ctx, []int{slot}, shards[1].Primary, time.Second) })
	rig.Eventually(t, "one of the slot's two keys to move", func() bool { return len(values(t, target)) == 1 })
	require.NoError(t, <-moved)
	require.True(t, settle(t, d)[1].Owns(slot))
	require.Equal(t, map[string]string{"{b}": "kept", "{b}2": "2"}, values(t, target))
	keys, err := source.Keys(ctx)
	require.NoError(t, err)
	require.Len(t, keys, 1)
	require.InDelta(t, 59*time.Minute, keys[0].Life, float64(30*time.Second))
}

// failOverInEveryWay replaces the first shard's primary three times, and leaves it the key {b}.
func failOverInEveryWay(t *testing.T, d *Deployment) {
	ctx, shard := t.Context(), settle(t, d)[0]
	require.NoError(t, d.Servers[shard.Primary].Admin().Set(ctx, "{b}", "kept", 0).Err())
	kept := map[string]string{"{b}": "kept"}
	requireSettlesOn := func(successor int) {
		shard = settle(t, d)[0]
		require.Equal(t, successor, shard.Primary)
		for _, i := range append(shard.Replicas, shard.Primary) {
			require.Equal(t, kept, values(t, d.Servers[i]), "server %d", i)
		}
	}
	requireSettlesOn(shard.Primary)

	old := d.Servers[shard.Primary]
	require.NoError(t, old.Isolate(ctx))
	require.NoError(t, old.Admin().Set(ctx, "{b}", "lost", 0).Err())
	successor, err := d.AwaitSuccessor(ctx, shard)
	require.NoError(t, err)
	require.Equal(t, map[string]string{"{b}": "lost"}, values(t, old))
	require.NoError(t, old.Rejoin(ctx))
	requireSettlesOn(successor)

	old = d.Servers[shard.Primary]
	require.NoError(t, old.Kill(ctx))
	successor, err = d.AwaitSuccessor(ctx, shard)
	require.NoError(t, err)
	require.NoError(t, old.Start(ctx))
	requireSettlesOn(successor)

	successor, err = d.Failover(ctx, shard)
	require.NoError(t, err)
	requireSettlesOn(successor)

	promotions, err := d.Promotions(ctx)
	require.NoError(t, err)
	require.Equal(t, 3, promotions)
}

func start(t *testing.T, kind Kind) *Deployment {
	backend, err := nodes.NewContainers(t.Context())
	if errors.Is(err, nodes.ErrNoDocker) {
		t.Skip(err)
	}
	require.NoError(t, err)
	t.Cleanup(func() { require.NoError(t, backend.Close()) })
	d, err := Start(t.Context(), backend, kind)
	require.NoError(t, err)
	t.Cleanup(func() { require.NoError(t, d.Close()) })
	return d
}

func settle(t *testing.T, d *Deployment) []Shard {
	t.Helper()
	require.NoError(t, d.Settle(t.Context()))
	shards, err := d.Shards(t.Context())
	require.NoError(t, err)
	return shards
}

func values(t *testing.T, s *nodes.Server) map[string]string {
	t.Helper()
	found, err := s.Values(t.Context())
	require.NoError(t, err)
	return found
}
