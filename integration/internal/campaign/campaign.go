// Package campaign puts a deployment through failovers while a crowd contends for
// locks on it, and fails the test if a name ever has two holders.
package campaign

import (
	"cmp"
	"os"
	"slices"
	"strconv"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/goredlock/go-redlock/redlock"
)

// TTL is that of every lock in a campaign.
const TTL = 3 * time.Second

// recoveryPatience is how long every name may take to be locked again.
const recoveryPatience = time.Minute

// Deployment is replicated servers that can be failed over again and again.
type Deployment interface {
	// Failover makes a planned failover, and Crash kills a primary. Each returns
	// once a replica has been promoted.
	Failover()
	Crash()
	// Settle returns once the deployment is whole, and ready for the next.
	Settle()
}

// Count returns how many failovers of each kind a long run makes: $FAILOVERS, or 20.
func Count(t testing.TB) int {
	t.Helper()
	count, err := strconv.Atoi(cmp.Or(os.Getenv("FAILOVERS"), "20"))
	require.NoError(t, err, "FAILOVERS")
	require.Positive(t, count, "FAILOVERS")
	return count
}

// Run spreads 240 callers on 60 names over the clients, makes count planned
// failovers and count crashes in turn, and logs what they cost.
func Run(t testing.TB, d Deployment, clients []*redlock.Client, count int) {
	t.Helper()
	book := new(ledger)
	stop := startCrowd(t, clients, book)
	defer stop()
	awaitEveryName(t, book)
	book.takeLongestPause()

	kinds := []struct {
		name   string
		cause  func()
		pauses []time.Duration
	}{{name: "planned", cause: d.Failover}, {name: "crash", cause: d.Crash}}
	for i := range count {
		for k := range kinds {
			kind := &kinds[k]
			kind.cause()
			d.Settle()
			awaitEveryName(t, book)
			pause := book.takeLongestPause().Round(time.Millisecond)
			kind.pauses = append(kind.pauses, pause)
			t.Logf("%s %d: pause %v; so far %v", kind.name, i+1, pause, book.totals())
		}
	}
	stop()

	totals := book.totals()
	t.Logf("in all: %v", totals)
	for _, kind := range kinds {
		slices.Sort(kind.pauses)
		median := (kind.pauses[(count-1)/2] + kind.pauses[count/2]) / 2
		t.Logf("%d %s failovers: median pause %v, longest %v", count, kind.name, median, kind.pauses[count-1])
	}
	assert.Zero(t, totals.seconds, "second holders; the first: %s", totals.firstSecond)
}

// awaitEveryName waits until each name has been locked anew.
func awaitEveryName(t testing.TB, book *ledger) {
	t.Helper()
	start := time.Now()
	for book.notTakenSince(start) > 0 {
		require.Less(t, time.Since(start), recoveryPatience, "%d names cannot be locked", book.notTakenSince(start))
		time.Sleep(50 * time.Millisecond)
	}
}
