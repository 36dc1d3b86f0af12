package kinds

import (
	"strconv"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/goredlock/go-redlock/integration/internal/rig"
	"github.com/goredlock/go-redlock/redlock"
)

func TestMoreRenewalsThanABatchHoldsShareFewCallsAndKeepTheirOwnAnswers(t *testing.T) {
	t.Parallel()
	const count, takenEvery = 1500, 100
	nodes := rig.Start(t, 1)
	links := nodes.Links()
	c := rig.Locker(t, links.Addrs(), redlock.WithNodeTimeout(rig.Patience))
	kinds := [][]redlock.LockOption{{}, {redlock.WithShared()}, {redlock.WithPermits(2)}}
	locks := make([]*redlock.Lock, count)
	for i := range locks {
		var err error
		locks[i], err = c.TryLock(t.Context(), strconv.Itoa(i), append(kinds[i%len(kinds)], redlock.WithTTL(time.Hour))...)
		require.NoError(t, err)
		if i%takenEvery == 0 {
			nodes.Do("set", i, "rival")
		}
	}

	before := nodes[0].Calls("evalsha")
	links.Delay(200*time.Millisecond, 0) // the others queue up behind the first
	var calls sync.WaitGroup
	for i, lock := range locks {
		calls.Go(func() {
			if err := lock.Extend(t.Context()); i%takenEvery == 0 {
				assert.ErrorIs(t, err, redlock.ErrLost, i)
			} else {
				assert.NoError(t, err, i)
			}
		})
	}
	calls.Wait()
	assert.Less(t, nodes[0].Calls("evalsha")-before, count/10)
}
