package kinds

import (
	"context"
	"fmt"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/goredlock/go-redlock/integration/internal/rig"
	"github.com/goredlock/go-redlock/redlock"
)

// A crowd's holds last many round trips, so few are inside only if they enter one by
// one, and not because the machine is slow. Its tests are busy, so they are not parallel.
const (
	crowdSize = 40
	crowdHold = 60 * ms
	crowdLink = 5 * ms
	watchFor  = 600 * ms
)

// eachSpread runs a test with one client and with eight.
func eachSpread(t *testing.T, test func(*testing.T, []*redlock.Client)) {
	for _, n := range []int{1, 8} {
		t.Run(fmt.Sprint(n, " clients"), func(t *testing.T) {
			test(t, rig.Start(t, 3).Distant(n, crowdLink, longTTL))
		})
	}
}

// gather starts a crowd, and lets it get past its first rush.
func gather(t *testing.T, cs []*redlock.Client, k kind) *rig.Crowd {
	crowd := rig.StartCrowd(t, cs, crowdSize, name, crowdHold, k.opts...)
	rig.Eventually(t, "a hold for each caller", func() bool { return crowd.Holds() >= crowdSize })
	return crowd
}

func TestPermitsToSpareAdmitHalfAsManyAsASharedLockOverANetwork(t *testing.T) {
	eachSpread(t, func(t *testing.T, cs []*redlock.Client) {
		atOnce := func(k kind) float64 {
			crowd := gather(t, cs, k)
			defer crowd.Stop()
			return crowd.AtOnce(watchFor)
		}
		readers := atOnce(reader)
		assert.GreaterOrEqual(t, atOnce(permit(crowdSize*5/4)), readers/2)
	})
}

func TestAsManyReadersHoldAfterAWriteAsBeforeIt(t *testing.T) {
	eachSpread(t, func(t *testing.T, cs []*redlock.Client) {
		crowd := gather(t, cs, reader)
		before := crowd.AtOnce(watchFor)

		write := writer.await(t, cs[0])
		time.Sleep(20 * ms)
		unlock(t, write)

		assert.GreaterOrEqual(t, crowd.AtOnce(watchFor), before/2)
	})
}

func TestCallersThatWaitTogetherEnterAheadOfALaterWriter(t *testing.T) {
	const callers = 16
	for _, k := range []kind{reader, permit(100)} {
		t.Run(k.title, func(t *testing.T) {
			eachSpread(t, func(t *testing.T, cs []*redlock.Client) {
				first := writer.take(t, cs[0])
				ctx, leave := context.WithCancel(t.Context())
				var inside atomic.Int32
				var all sync.WaitGroup
				defer all.Wait()
				defer leave()
				for i := range callers {
					all.Go(func() {
						_ = cs[i%len(cs)].Do(ctx, name, func(ctx context.Context) error { // inside shows a failure
							inside.Add(1)
							<-ctx.Done()
							return nil
						}, k.opts...)
					})
				}
				rig.Eventually(t, "a place for each client", func() bool { return inspect(t, cs[0]).Waiting == len(cs) })
				time.Sleep(300 * ms) // nothing shows that the callers behind each place have queued
				turn := writer.queue(t, cs[0], len(cs)+1)

				unlock(t, first)

				assert.Eventually(t, func() bool { return inside.Load() == callers }, rig.Patience/2, 10*ms)
				require.EqualValues(t, callers, inside.Load())
				leave()
				admitted(t, turn)
			})
		})
	}
}
