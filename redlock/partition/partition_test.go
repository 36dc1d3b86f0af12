package partition_test

import (
	"context"
	"errors"
	"maps"
	"slices"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"go.uber.org/goleak"

	"github.com/goredlock/go-redlock/redlock"
	"github.com/goredlock/go-redlock/redlock/partition"
	"github.com/goredlock/go-redlock/redlock/redlocktest"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

// fleet is the members of one partition, and who works on what.
type fleet struct {
	*testing.T
	nodes *redlocktest.Nodes
	n     int
	drain time.Duration // how long work takes to return

	mu      sync.Mutex
	workers map[int]string
	terms   map[int]int64
	starts  int
}

func withFleet(t *testing.T, nodes, n int, test func(*fleet)) {
	synctest.Test(t, func(t *testing.T) {
		test(&fleet{T: t, nodes: redlocktest.New(t, nodes), n: n, workers: map[int]string{}, terms: map[int]int64{}})
	})
}

// join returns the member's client, and a function that has it leave.
func (f *fleet) join(label string) (*redlock.Client, func()) {
	c, n, drain := f.nodes.Client(f), f.n, f.drain
	ctx, cancel := context.WithCancel(f.Context())
	var running sync.WaitGroup
	running.Go(func() {
		err := partition.Run(ctx, c, "tenants", n, func(ctx context.Context, part int, term int64) error {
			f.mu.Lock()
			assert.Empty(f, f.workers[part], "part %d has two workers", part)
			assert.Greater(f, term, f.terms[part])
			f.workers[part], f.terms[part], f.starts = label, term, f.starts+1
			f.mu.Unlock()
			<-ctx.Done()
			if part == 0 {
				time.Sleep(drain)
			}
			f.mu.Lock()
			defer f.mu.Unlock()
			delete(f.workers, part)
			return nil
		}, redlock.WithLabel(label))
		assert.True(f, err == nil || errors.Is(err, redlock.ErrClosed), err)
	})
	f.Cleanup(running.Wait)
	return c, cancel
}

// expect waits, and then checks the shares and how many parts have got a new worker.
func (f *fleet) expect(after time.Duration, shares []int, mostMoved int) {
	f.Helper()
	time.Sleep(after)
	f.mu.Lock()
	defer f.mu.Unlock()
	counts := map[string]int{}
	for _, label := range f.workers {
		counts[label]++
	}
	assert.Equal(f, shares, slices.Sorted(maps.Values(counts)))
	assert.LessOrEqual(f, f.starts, mostMoved)
	f.starts = 0
}

const settle = 3 * time.Second

func TestSharesStayEvenAndFewPartsMove(t *testing.T) {
	for _, nodes := range []int{1, 3} {
		withFleet(t, nodes, 13, func(f *fleet) {
			_, leave := f.join("a")
			f.expect(settle, []int{13}, 13)
			dying, _ := f.join("b")
			f.expect(settle, []int{6, 7}, 7)
			f.join("c")
			f.join("d")
			f.expect(settle, []int{3, 3, 3, 4}, 8)
			leave()
			f.expect(settle, []int{4, 4, 5}, 4)
			require.NoError(f, dying.Close())
			f.expect(10*time.Second+settle, []int{6, 7}, 5)

			owners, err := partition.Owners(f.Context(), f.nodes.Client(f), "tenants", f.n)
			require.NoError(f, err)
			f.mu.Lock()
			defer f.mu.Unlock()
			assert.Equal(f, f.workers, maps.Collect(slices.All(owners)))
		})
	}
}

func TestARestartThatTheLocksSurviveMovesNoPart(t *testing.T) {
	withFleet(t, 1, 7, func(f *fleet) {
		for _, label := range []string{"a", "b", "c"} {
			f.join(label)
		}
		f.expect(settle, []int{2, 2, 3}, 7)
		f.nodes.Restart(0)
		f.expect(15*time.Second, []int{2, 2, 3}, 0)
	})
}

func TestPartsComeBackAfterALongOutage(t *testing.T) {
	withFleet(t, 1, 3, func(f *fleet) {
		for _, label := range []string{"a", "b", "c", "d"} {
			f.join(label)
		}
		f.expect(settle, []int{1, 1, 1}, 3)
		end := f.nodes.Outage()
		f.expect(11*time.Second, nil, 0)
		end()
		f.expect(10*time.Second+settle, []int{1, 1, 1}, 5)
	})
}

func TestWorkThatIsSlowToReturnHoldsUpOnlyItsOwnPart(t *testing.T) {
	withFleet(t, 1, 4, func(f *fleet) {
		f.drain = 15 * time.Second
		_, leave := f.join("a")
		f.expect(settle, []int{4}, 4)
		f.drain = 0
		f.join("b")
		leave()
		f.expect(settle, []int{1, 3}, 3)
		f.expect(15*time.Second, []int{4}, 1)
	})
}

func TestWorkThatReturnsIsCalledAgainAfterLongerAndLongerPauses(t *testing.T) {
	withFleet(t, 1, 1, func(f *fleet) {
		ctx, stop := context.WithCancel(f.Context())
		var calls []time.Time
		require.NoError(f, partition.Run(ctx, f.nodes.Client(f), "tenants", 1, func(context.Context, int, int64) error {
			if calls = append(calls, time.Now()); len(calls) == 5 {
				stop()
			}
			return []error{nil, assert.AnError}[len(calls)%2]
		}))
		for i := range 4 {
			assert.Equal(f, 100*time.Millisecond<<i, calls[i+1].Sub(calls[i]))
		}
	})
}

func TestAMemberWithAnotherNumberOfPartsIsRefused(t *testing.T) {
	withFleet(t, 3, 2, func(f *fleet) {
		f.drain = 5 * time.Second
		_, leave := f.join("a")
		f.expect(settle, []int{2}, 2)
		run := func(n int) error {
			ctx, stop := context.WithTimeout(f.Context(), time.Second)
			defer stop()
			return partition.Run(ctx, f.nodes.Client(f), "tenants", n, func(context.Context, int, int64) error {
				assert.Fail(f, "they overlap")
				return nil
			})
		}
		assert.ErrorContains(f, run(3), "they have 2, and this call has 3")
		leave()
		time.Sleep(2 * time.Second)
		assert.ErrorIs(f, run(3), partition.ErrMismatch, "the old work has yet to return")
		assert.ErrorIs(f, run(0), redlock.ErrInvalid)
		assert.ErrorIs(f, run(10_001), redlock.ErrInvalid)
		time.Sleep(f.drain)
		f.n, f.drain = 3, 0
		f.join("b")
		f.expect(settle, []int{3}, 3)
	})
}

func TestShutdownEndsAMember(t *testing.T) {
	withFleet(t, 1, 2, func(f *fleet) {
		c, _ := f.join("a")
		f.expect(settle, []int{2}, 2)
		require.NoError(f, c.Shutdown(f.Context()))
		f.join("b")
		f.expect(settle, []int{2}, 2)
	})
}
