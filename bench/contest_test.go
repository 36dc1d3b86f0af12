package bench

import (
	"context"
	"math/rand/v2"
	"slices"
	"sync"
	"sync/atomic"
	"testing"
	"time"
)

// A contest is separate clients that take turns on one name.
type contest struct {
	clients int
	inside  func(*rand.Rand) time.Duration // the length of the next hold
	outside time.Duration
	warmUp  time.Duration
}

// A wait is one call of a locker. If it was not won, it failed or was cut off.
type wait struct {
	asked, ended time.Time
	won          bool
}

// A score is what a contest's clients did in its window. Overlaps and failures cover the whole run.
type score struct {
	elapsed  time.Duration
	turns    []int // for each client
	waits    []time.Duration
	overlaps atomic.Int64 // holds that began during another
	failures load
}

// run warms up, and then scores the clients for as long as window runs.
func (c contest) run(tb testing.TB, open opener, addrs []string, window func()) *score {
	lockers := make([]locker, c.clients)
	for i := range lockers {
		lockers[i] = open(tb, addrs)
	}

	var (
		s       score
		holders atomic.Int32
		running sync.WaitGroup
	)
	logs := make([][]wait, c.clients)
	ctx, cancel := context.WithCancel(context.Background())
	stop := func() {
		cancel()
		running.Wait()
	}
	defer stop() // window may fail the test
	for i, lock := range lockers {
		running.Go(func() {
			random := rand.New(rand.NewPCG(1, uint64(i)))
			for ; ctx.Err() == nil; time.Sleep(c.outside) {
				asked := time.Now()
				h, err := lock(ctx, "contested")
				logs[i] = append(logs[i], wait{asked, time.Now(), err == nil})
				if err == nil {
					if holders.Add(1) > 1 {
						s.overlaps.Add(1)
					}
					time.Sleep(c.inside(random))
					holders.Add(-1)
					err = h.Unlock(context.Background())
				} else if ctx.Err() != nil {
					return
				}
				s.failures.record(1, 0, err)
			}
		})
	}

	time.Sleep(c.warmUp)
	start := time.Now()
	window()
	end := time.Now()
	stop()

	s.elapsed = end.Sub(start)
	for _, log := range logs {
		s.addClient(log, start, end)
	}
	return &s
}

// addClient counts every wait that touches the window. One that the end cuts off counts for as
// long as it had lasted, or starving a client would shorten the waits.
func (s *score) addClient(log []wait, start, end time.Time) {
	turns := 0
	for _, w := range log {
		switch {
		case w.ended.Before(start) || !w.asked.Before(end):
		case !w.ended.Before(end):
			s.waits = append(s.waits, end.Sub(w.asked))
		default:
			s.waits = append(s.waits, w.ended.Sub(w.asked))
			if w.won {
				turns++
			}
		}
	}
	s.turns = append(s.turns, turns)
}

func (s *score) holds() int {
	holds := 0
	for _, turns := range s.turns {
		holds += turns
	}
	return holds
}

func (s *score) report(b *testing.B) {
	b.ReportMetric(0, "ns/op")
	b.ReportMetric(float64(s.holds()), "holds")
	b.ReportMetric(float64(s.holds())/s.elapsed.Seconds(), "holds/s")
	b.ReportMetric(percentile(s.waits, 99).Seconds()*1000, "p99-wait-ms")
	b.ReportMetric(slices.Max(s.waits).Seconds()*1000, "longest-wait-ms")
	b.ReportMetric(float64(slices.Min(s.turns))/float64(max(1, slices.Max(s.turns))), "fewest/most-turns")
	b.ReportMetric(float64(s.overlaps.Load()), "overlaps")
	s.failures.reportFailures(b)
}
