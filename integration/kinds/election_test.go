package kinds

import (
	"context"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/goredlock/go-redlock/integration/internal/rig"
	"github.com/goredlock/go-redlock/redlock"
	"github.com/goredlock/go-redlock/redlock/election"
)

func TestLeadersSucceedAResignationAndACrash(t *testing.T) {
	t.Parallel()
	nodes := rig.Start(t, 3)
	cs := clients(t, nodes, 4)
	observer := cs[3]
	nodes[0].Kill()
	terms := make(chan int64, 8)
	campaign := func(ctx context.Context, c *redlock.Client, label string, ttl time.Duration) <-chan error {
		return rig.Go(func() error {
			return election.Run(ctx, c, name, func(ctx context.Context, term int64) error {
				terms <- term
				<-ctx.Done()
				return nil
			}, redlock.WithLabel(label), redlock.WithTTL(ttl))
		})
	}
	var last int64
	elected := func(want string) {
		t.Helper()
		term := rig.Receive(t, want+" to lead", terms)
		assert.Greater(t, term, last)
		last = term
		leader, err := election.Leader(t.Context(), observer, name)
		require.NoError(t, err)
		assert.Equal(t, want, leader)
	}
	waiting := func(n int) {
		rig.Eventually(t, "the candidate to wait", func() bool { return inspect(t, observer).Waiting == n })
	}

	ctx, resign := context.WithCancel(t.Context())
	defer resign()
	resigned := campaign(ctx, cs[0], "resigns", time.Minute)
	elected("resigns")
	crashed := campaign(t.Context(), cs[1], "crashes", time.Second)
	waiting(1)
	campaign(t.Context(), cs[2], "returns", time.Second)
	waiting(2)

	resign()
	elected("crashes")
	require.NoError(t, <-resigned)
	require.NoError(t, cs[1].Close())
	elected("returns")
	require.ErrorIs(t, <-crashed, redlock.ErrClosed)

	require.NoError(t, observer.ForceRelease(t.Context(), inspect(t, observer).Holds[0]))
	elected("returns")
}
