package sim

import (
	"context"
	"errors"
	"math/rand/v2"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"

	"github.com/goredlock/go-redlock/redlock/job"
)

func TestADeadRunCountsThoughASlowNodeStillHasItsKey(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		w := newWorld(t, rand.New(rand.NewPCG(1, 2)), setup{nodes: 3, clients: 2, roundTrip: ms, ttl: 3 * time.Second})
		defer w.finish(t, "")
		w.links[0][2].set(weather{requestDelay: 60 * ms, replyDelay: 60 * ms})
		tick := time.Now().Truncate(time.Hour)
		var runs atomic.Int32
		var all sync.WaitGroup
		all.Go(func() {
			_, _ = job.Once(t.Context(), w.lockers[0], "j", tick, func(ctx context.Context) error {
				runs.Add(1)
				time.Sleep(1500 * ms)
				for _, l := range w.links[0] {
					w.cut(l, time.Now().Add(20*time.Second))
				}
				<-ctx.Done()
				return errors.New("died")
			}, job.WithMaxAttempts(1))
		})
		time.Sleep(time.Second)
		out, err := job.Once(t.Context(), w.lockers[1], "j", tick, func(context.Context) error { runs.Add(1); return nil }, job.WithMaxAttempts(1), job.WithStandBy(time.Minute))
		all.Wait()
		time.Sleep(30 * time.Second)
		assert.NoError(t, err)
		assert.Equal(t, job.GaveUp, out)
		assert.EqualValues(t, 1, runs.Load())
	})
}
