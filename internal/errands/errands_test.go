package errands

import (
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"go.uber.org/goleak"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

func TestEveryErrandRunsOnABoundedNumberOfGoroutines(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var (
			q       Queue
			started atomic.Int64
		)
		for range 2 { // the second time, after the runners have ended
			started.Store(0)
			for range 3 * maxRunners {
				q.Add(func() {
					started.Add(1)
					time.Sleep(time.Second)
				})
			}
			for wave := 1; wave <= 3; wave++ {
				synctest.Wait()
				assert.EqualValues(t, wave*maxRunners, started.Load())
				time.Sleep(time.Second)
			}
			synctest.Wait()
		}
	})
}
