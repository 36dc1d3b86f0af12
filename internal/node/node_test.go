package node

import (
	"context"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/goredlock/go-redlock/internal/transport"
)

func TestCheckAsksEvenANodeThatIsDown(t *testing.T) {
	withNode(t, near, func(t *testing.T, f fixture) {
		f.takeDown(errNetwork)
		_, _, err := f.node.Shard(0).Check(t.Context())
		require.ErrorIs(t, err, errNetwork)

		f.failWith(nil)
		process, _, err := f.node.Shard(0).Check(t.Context())
		require.NoError(t, err)
		assert.Equal(t, "a", process.Process)
		assert.False(t, f.node.Shard(0).Up())
		assert.Equal(t, 1, f.openConns(), "only the lane's")
	})
}

func TestCheckLeavesTheDialOutOfItsTime(t *testing.T) {
	withNode(t, near, func(t *testing.T, f fixture) {
		f.answerIn(far)
		time.AfterFunc(far/2, func() { f.answerIn(ms) })
		_, took, err := f.node.Shard(0).Check(t.Context())
		require.NoError(t, err)
		assert.Equal(t, ms, took)
	})
}

func TestCheckDescribesAReplica(t *testing.T) {
	withNode(t, near, func(t *testing.T, f fixture) {
		f.runAs(&transport.Info{Replica: true})
		process, _, err := f.node.Shard(0).Check(t.Context())
		require.NoError(t, err)
		assert.True(t, process.Replica)
	})
}

func TestCheckGivesUpOnASilentServer(t *testing.T) {
	withNode(t, near, func(t *testing.T, f fixture) {
		f.answerIn(time.Hour)
		start := time.Now()
		_, _, err := f.node.Shard(0).Check(t.Context())
		require.ErrorContains(t, err, "no answer")
		assert.Equal(t, 2*timeout, time.Since(start))

		ctx, cancel := context.WithTimeout(t.Context(), ms)
		defer cancel()
		_, _, err = f.node.Shard(0).Check(ctx)
		require.ErrorIs(t, err, context.DeadlineExceeded)

		f.node.set.Close(time.Second)
		_, _, err = f.node.Shard(0).Check(t.Context())
		require.ErrorIs(t, err, errClosed)
	})
}
