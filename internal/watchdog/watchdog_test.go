package watchdog

import (
	"math/rand/v2"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"go.uber.org/goleak"
)

const ms = time.Millisecond

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

// fixture is a running watchdog, and the renewals that it has started.
type fixture struct {
	*Watchdog
	mu      sync.Mutex
	started []renewal
}

type renewal struct {
	id   int
	done func(answered bool)
}

type fakeLease struct {
	fixture *fixture
	id      int
	ended   bool
}

func (l fakeLease) Renew(done func(bool)) bool {
	l.fixture.mu.Lock()
	defer l.fixture.mu.Unlock()
	if !l.ended {
		l.fixture.started = append(l.fixture.started, renewal{l.id, done})
	}
	return !l.ended
}

func withWatchdog(t *testing.T, test func(*testing.T, *fixture)) {
	synctest.Test(t, func(t *testing.T) {
		f := &fixture{Watchdog: New()}
		go f.Run(t.Context())
		test(t, f)
	})
}

func (f *fixture) lease(id int) fakeLease { return fakeLease{fixture: f, id: id} }

// after lets time pass, and returns the renewals that have started since the last call.
func (f *fixture) after(d time.Duration) []renewal {
	time.Sleep(d)
	synctest.Wait()
	f.mu.Lock()
	defer f.mu.Unlock()
	started := f.started
	f.started = nil
	return started
}

func (f *fixture) startOutage() {
	f.Due(f.lease(-1))
	f.after(0)[0].done(false)
}

// retry queues leases 0 to n-1, whose validity ends in that order.
func (f *fixture) retry(n int) {
	for id := range n {
		f.Retry(f.lease(id), endOf(id))
	}
}

func endOf(id int) time.Time { return time.Now().Add(time.Minute + time.Duration(id)*time.Second) }

func ids(renewals []renewal) (ids []int) {
	for _, r := range renewals {
		ids = append(ids, r.id)
	}
	return ids
}

func TestAnOutageIsProbedByOneRetryAtATime(t *testing.T) {
	withWatchdog(t, func(t *testing.T, f *fixture) {
		f.startOutage()
		f.retry(100)
		for range 20 {
			probes := f.after(0)
			require.Len(t, probes, 1)
			probes[0].done(false)
			f.Retry(f.lease(probes[0].id), endOf(probes[0].id))
			require.Empty(t, f.after(longestPause-ms))
			time.Sleep(ms)
		}

		f.after(0)[0].done(true)
		assert.Len(t, f.after(0), 99, "one answer lets all the others go")
	})
}

func TestProbesComeSoonerAsValidityRunsOut(t *testing.T) {
	for left, pause := range map[time.Duration]time.Duration{time.Hour: longestPause, 400 * ms: 50 * ms, ms: shortestPause} {
		withWatchdog(t, func(t *testing.T, f *fixture) {
			f.startOutage()
			f.Retry(f.lease(0), time.Now().Add(left))
			f.Retry(f.lease(1), time.Now().Add(left))
			f.after(0)[0].done(false)
			assert.Empty(t, f.after(pause-1))
			assert.Len(t, f.after(1), 1)
		})
	}
}

func TestAfterAnOutageTheLocksNearestTheirEndGoFirst(t *testing.T) {
	withWatchdog(t, func(t *testing.T, f *fixture) {
		f.startOutage()
		f.Retry(f.lease(-1), endOf(0))
		probe := f.after(0)[0]
		for _, id := range rand.New(rand.NewPCG(1, 1)).Perm(50) {
			f.Retry(f.lease(id), endOf(id))
		}
		probe.done(true)

		order := ids(f.after(0))
		assert.Len(t, order, 50)
		assert.IsIncreasing(t, order)
	})
}

func TestRetriesUnderWayAreBounded(t *testing.T) {
	withWatchdog(t, func(t *testing.T, f *fixture) {
		f.retry(maxRetrying + 10)
		underWay := f.after(time.Second)
		require.Equal(t, maxRetrying, len(underWay))

		underWay[0].done(true)
		assert.Equal(t, []int{maxRetrying}, ids(f.after(0)))
	})
}

func TestAFirstTryNeverWaitsForRetries(t *testing.T) {
	for title, before := range map[string]func(*fixture){
		"during an outage":           (*fixture).startOutage,
		"with no room for one retry": func(*fixture) {},
	} {
		t.Run(title, func(t *testing.T) {
			withWatchdog(t, func(t *testing.T, f *fixture) {
				before(f)
				f.retry(maxRetrying + 10)
				f.after(0)
				f.Due(f.lease(-2))
				f.Due(f.lease(-3))
				assert.Equal(t, []int{-2, -3}, ids(f.after(0)))
			})
		})
	}
}

func TestAFirstTryThatIsAnsweredEndsAnOutage(t *testing.T) {
	withWatchdog(t, func(t *testing.T, f *fixture) {
		f.startOutage()
		f.retry(3)
		f.after(0)[0].done(false)
		f.Due(f.lease(-2))
		f.after(0)[0].done(true)
		assert.Equal(t, []int{1, 2}, ids(f.after(0)))
	})
}

func TestALeaseThatHasEndedCostsNoPauseAndNoRoom(t *testing.T) {
	withWatchdog(t, func(t *testing.T, f *fixture) {
		f.startOutage()
		for range maxRetrying + 1 {
			f.Retry(fakeLease{fixture: f, ended: true}, time.Now())
		}
		f.Retry(f.lease(7), endOf(7))
		assert.Equal(t, []int{7}, ids(f.after(0)))
	})
}
