//go:build load

package load

import (
	"context"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/goredlock/go-redlock/integration/internal/rig"
	"github.com/goredlock/go-redlock/redlock"
)

// The holders are out of step, and ask again at once, so the names are never free together.
func TestLockAllGetsInBetweenHoldsOfFortySeconds(t *testing.T) {
	const length = 40 * time.Second
	nodes, names := rig.Start(t, 3), []string{"a", "b"}
	ctx, stop := context.WithCancel(t.Context())
	var holders sync.WaitGroup
	defer holders.Wait()
	defer stop()
	for i, name := range names {
		c := client(t, nodes)
		next := time.Second + time.Duration(i)*length/2 // the first holds are short, to save time
		holders.Go(func() {
			for {
				err := c.Do(ctx, name, func(ctx context.Context) error {
					select {
					case <-time.After(next):
					case <-ctx.Done():
					}
					return nil
				})
				if ctx.Err() != nil || !assert.NoError(t, err) {
					return
				}
				next = length
			}
		})
		nodes.AwaitHeld(name)
	}

	all, err := client(t, nodes).LockAll(ctx, names, redlock.WithMaxWait(5*length))
	require.NoError(t, err)
	assert.NoError(t, all.Unlock(ctx))
}
