package sim

import (
	"cmp"
	"fmt"
	"math/rand/v2"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/redis/go-redis/v9"
	"github.com/stretchr/testify/require"

	"github.com/goredlock/go-redlock/internal/memnode"
	"github.com/goredlock/go-redlock/redlock"
)

const ms = time.Millisecond

// setup is what stays fixed during a schedule.
type setup struct {
	nodes, clients int
	ttl            time.Duration
	rule           redlock.RestartRule
	horizon        time.Duration // zero for the default
	// roundTrip, if set, is about that of every link, and the nodes' clocks are then exact.
	roundTrip time.Duration
	// skew is then how far the first node's is ahead.
	skew time.Duration
}

// world is the nodes, the clients and the network of one schedule, and its record.
type world struct {
	setup
	start    time.Time
	servers  []*server
	lockers  []*redlock.Client
	links    [][]*link // by client, then node
	carriers sync.WaitGroup
	ledger   ledger
	labels   atomic.Int64 // made so far

	mu         sync.Mutex
	trace      []string
	violations []string
}

// server is a node, and what only the simulation knows of it.
type server struct {
	*memnode.Node
	clock   func() time.Time
	rate    float64                   // of its clock
	stopped atomic.Pointer[time.Time] // when it last lost its data
}

func (s *server) lostDataSince(t time.Time) bool {
	stopped := s.stopped.Load()
	return stopped != nil && !stopped.Before(t)
}

func newWorld(t *testing.T, dice *rand.Rand, s setup) *world {
	w := &world{setup: s, start: time.Now()}
	w.logf("%d nodes, %d clients, TTL %v, strict restart rule: %t", s.nodes, s.clients, s.ttl, s.rule == redlock.RestartStrict)
	for n := range s.nodes {
		rate, offset := pick(dice, 1, 1.004, 1.01, 1.01), between(dice, -300*ms, 300*ms)
		if s.roundTrip > 0 {
			rate, offset = 1, 0
		}
		if n == 0 {
			offset += s.skew
		}
		w.logf("n%d's clock is off by %v and runs at %v", n, offset.Round(ms), rate)
		clock := func() time.Time { return w.start.Add(offset + time.Duration(rate*float64(time.Since(w.start)))) }
		w.servers = append(w.servers, &server{Node: memnode.NewOnClock(clock), clock: clock, rate: rate})
	}
	for range s.clients {
		w.addClient(t, dice)
	}
	return w
}

// addClient starts a client that knows nothing of the nodes' past.
func (w *world) addClient(t *testing.T, dice *rand.Rand) {
	var links []*link
	var nodes []redis.UniversalClient
	for n, server := range w.servers {
		delay := pick(dice, ms/5, ms/5, ms, 5*ms)
		if w.roundTrip > 0 {
			delay = w.roundTrip / 2
		}
		calm := weather{requestDelay: delay, replyDelay: delay}
		l := &link{world: w, name: fmt.Sprintf("c%d-n%d", len(w.lockers), n), salt: dice.Uint64(), calm: calm, weather: calm}
		links, nodes = append(links, l), append(nodes, server.ClientVia(l.relay))
	}
	client, err := redlock.New(nodes, redlock.WithRestartRule(w.rule), redlock.WithHorizon(cmp.Or(w.horizon, 10*time.Second)),
		redlock.WithDefaults(redlock.WithTTL(w.ttl)))
	require.NoError(t, err)
	w.links, w.lockers = append(w.links, links), append(w.lockers, client)
	w.clients = len(w.lockers)
}

// reliance is the longest that a holder relies on a yes.
func (w *world) reliance() time.Duration {
	if w.rule == redlock.RestartStrict || w.horizon == 0 {
		return w.ttl
	}
	return min(w.ttl, w.horizon)
}

func (w *world) majority() int { return w.nodes/2 + 1 }

// stop kills a node. The time is noted first, so that no check sees an unexplained loss.
func (w *world) stop(n int) {
	w.logf("n%d stops", n)
	w.servers[n].stopped.Store(new(time.Now()))
	w.servers[n].Stop()
}

func (w *world) restart(n int) {
	w.logf("n%d starts empty", n)
	w.servers[n].stopped.Store(new(time.Now()))
	w.servers[n].Restart()
}

func (w *world) closeClients() {
	for c, client := range w.lockers {
		if err := client.Close(); err != nil {
			w.violate("c%d does not close: %v", c, err)
		}
	}
}

// finish ends every goroutine, and fails the test with the trace if anything was violated.
func (w *world) finish(t *testing.T, heading string) {
	w.closeClients()
	for _, s := range w.servers {
		s.Close()
	}
	w.carriers.Wait()
	if len(w.violations) > 0 {
		t.Errorf("%s\n%s\n\nTrace, in seconds:\n%s", heading, strings.Join(w.violations, "\n"), strings.Join(w.trace, "\n"))
	}
}

func (w *world) stamp(t time.Time) string { return fmt.Sprintf("%.4f", t.Sub(w.start).Seconds()) }

func (w *world) logf(format string, args ...any) {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.trace = append(w.trace, fmt.Sprintf("%8s  ", w.stamp(time.Now()))+fmt.Sprintf(format, args...))
}

func (w *world) violate(format string, args ...any) {
	text := "VIOLATION: " + fmt.Sprintf(format, args...)
	w.logf("%s", text)
	w.mu.Lock()
	defer w.mu.Unlock()
	w.violations = append(w.violations, text)
}
