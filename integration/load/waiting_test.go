//go:build load

package load

import (
	"context"
	"fmt"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"

	"github.com/goredlock/go-redlock/integration/internal/rig"
	"github.com/goredlock/go-redlock/redlock"
)

func TestWaitingForTenThousandNamesCostsFewCommandsAndNoHeldLock(t *testing.T) {
	const names = 10_000
	nodes := rig.Start(t, 3)
	var blame rig.Blame
	c := client(t, nodes, blame.Option(), longHorizon)
	own := rig.Hold(t, c, 100, "own:", redlock.WithTTL(heldTTL))
	theirs := rig.Hold(t, client(t, nodes, longHorizon), names, "theirs:", longTTL)

	var served atomic.Int64
	ctx := within(t, 6*rig.Patience)
	done := rig.Go(func() bool {
		together(names, func(i int) {
			if c.Do(ctx, fmt.Sprint("theirs:", i), func(context.Context) error { return nil }) == nil {
				served.Add(1)
			}
		})
		return true
	})
	rig.Eventually(t, "every waiter to have subscribed", func() bool { return len(nodes[0].Channels()) == names })
	rig.Eventually(t, "a second of under 2,000 commands", func() bool {
		before := nodes[0].Stat("total_commands_processed")
		time.Sleep(time.Second)
		return nodes[0].Stat("total_commands_processed")-before < 2000
	})
	assert.Zero(t, served.Load())

	together(names, func(i int) { assert.NoError(t, theirs[i].Unlock(ctx)) })
	<-done

	assert.EqualValues(t, names, served.Load())
	own.AssertKept(t)
	blame.AssertNone(t)
}
