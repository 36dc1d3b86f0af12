package bench

import (
	"math/rand/v2"
	"testing"
	"time"

	"github.com/go-redsync/redsync/v4"
	"github.com/redis/go-redis/v9"
	"github.com/stretchr/testify/require"
)

// A waiter is a library in a contest, and the number of servers that it uses.
type waiter struct {
	name  string
	nodes int
	open  opener
}

var (
	ourWaiter = waiter{"redlock", nodeCount, redlockLocker()}
	waiters   = []waiter{
		ourWaiter,
		{"redsync", nodeCount, redsyncLocker(neverGiveUp)},
		{"redsync-poll", nodeCount, redsyncLocker(neverGiveUp, redsync.WithRetryDelay(time.Millisecond))},
		{"rueidislock", 1, rueidisLocker},
	}
)

func BenchmarkLine16Clients(b *testing.B) {
	for _, w := range waiters {
		b.Run(w.name, func(b *testing.B) { measureLine(b, w, briefTurns(16, warmUp)) })
	}
}

// BenchmarkLine16ClientsOneNode gives us the one server that rueidislock has.
func BenchmarkLine16ClientsOneNode(b *testing.B) {
	w := ourWaiter
	w.nodes = 1
	b.Run(w.name, func(b *testing.B) { measureLine(b, w, briefTurns(16, warmUp)) })
}

// BenchmarkLine160Clients shows whether a hold costs the nodes more in a longer line.
// Its warm-up is longer, so that the clients have connected and subscribed before the count.
func BenchmarkLine160Clients(b *testing.B) {
	b.Run(ourWaiter.name, func(b *testing.B) { measureLine(b, ourWaiter, briefTurns(160, 3*warmUp)) })
}

func briefTurns(clients int, warmUp time.Duration) contest {
	inside := func(*rand.Rand) time.Duration { return time.Millisecond }
	return contest{clients: clients, inside: inside, outside: time.Millisecond, warmUp: warmUp}
}

// measureLine watches for twice -benchtime, so that each client has turns enough to compare.
func measureLine(b *testing.B, w waiter, c contest) {
	d, addrs := 2*benchtime(b), sharedServers(b)[:w.nodes].addrs()
	observers := dial(addrs)
	defer hangUp(b, observers)

	var commands float64
	s := c.run(b, w.open, addrs, func() {
		before := meanCommands(b, observers)
		time.Sleep(d)
		commands = meanCommands(b, observers) - before
	})

	require.Zero(b, s.overlaps.Load(), "two clients held the lock at once")
	s.report(b)
	b.ReportMetric(commands/float64(max(1, s.holds())), "commands/hold")
}

// meanCommands is how many commands a node has run so far, those inside scripts included.
func meanCommands(tb testing.TB, nodes []redis.UniversalClient) float64 {
	return sumOfInfo(tb, nodes, "Stats", "total_commands_processed") / float64(len(nodes))
}
