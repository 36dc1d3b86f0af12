package kinds

import (
	"context"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/goredlock/go-redlock/integration/internal/rig"
	"github.com/goredlock/go-redlock/redlock"
	"github.com/goredlock/go-redlock/redlock/job"
)

func TestEveryKindIsRenewedAndReleasedOnFullNodes(t *testing.T) {
	eachKind(t, func(t *testing.T, k kind, nodes rig.Set) {
		c := client(t, nodes.Addrs())
		lock := k.take(t, c)
		settled(t, c, 1)
		nodes.Do("config", "set", "maxmemory", 1)

		health := c.Health(t.Context())
		assert.Zero(t, health.Voters)
		assert.Equal(t, []redlock.Warning{redlock.WarnFull}, health.Nodes[0].Warnings)
		require.NoError(t, lock.Extend(t.Context()))
		unlock(t, lock)
		assert.Equal(t, redlock.StateFree, inspect(t, c).State)
	})
}

func TestATickThatFullNodesCannotRecordEndsWithAnError(t *testing.T) {
	t.Parallel()
	nodes := rig.Start(t, 3)
	ctx := patient(t)
	outcome, err := job.Once(ctx, client(t, nodes.Addrs()), name, time.Unix(60, 0), func(context.Context) error {
		nodes.Do("config", "set", "maxmemory", 1)
		return nil
	}, job.WithLockOptions(redlock.WithTTL(2*time.Second)))

	assert.Equal(t, job.Ran, outcome)
	assert.ErrorContains(t, err, "not recorded")
	assert.NoError(t, ctx.Err(), "it gave up by itself")
}
