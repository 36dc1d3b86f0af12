package node

import (
	"fmt"
	"math/rand/v2"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/goredlock/go-redlock/internal/transport"
)

// A seed fixes the requests and the stream of faults, though not how goroutines interleave.
func forEachSeed(t *testing.T, test func(t *testing.T, f fixture, seed uint64)) {
	for seed := range uint64(16) {
		t.Run(fmt.Sprint("seed ", seed), func(t *testing.T) {
			withNode(t, []time.Duration{near, far}[seed%2], func(t *testing.T, f fixture) { test(t, f, seed) })
		})
	}
}

// misbehave gives a server random faults, and a link whose length changes. It tells
// observe of each batch, and of how long that will be in flight.
func (f fixture) misbehave(seed uint64, observe func([]transport.Command, time.Duration)) {
	random := rand.New(rand.NewPCG(seed, 1))
	f.with(func() {
		// The node follows a longer way only slowly, so this one is just past what one lane serves.
		ways, way := []time.Duration{f.roundTrip, 3 * ms, nearLink * 9 / 10, 3 * ms}, 0
		f.script = func(b *behaviour, batch []transport.Command) {
			if random.IntN(30) == 0 {
				way = (way + 1) % len(ways)
			}
			b.roundTrip = ways[way] + time.Duration(random.Int64N(int64(ways[way]/10)))
			switch random.IntN(60) {
			case 0:
				b.err = errNetwork
			case 1:
				b.roundTrip = timeout + 20*ms
			case 2:
				b.roundTrip = timeout // a race with the node's timer
			case 3:
				b.reply = func(transport.Command) transport.Result { return transport.Result{Err: replyError("BUSY")} }
			}
			observe(batch, b.roundTrip)
		}
	})
}

// sendAtRandom sends bursts of requests of every kind, labelled with their indexes. Some are
// costly, so that a burst can overflow a batch.
func (f fixture) sendAtRandom(seed uint64, n int) []*call {
	random := rand.New(rand.NewPCG(seed, 2))
	keys := []string{"a", "b", "c", strings.Repeat("d", 40*costlyKey), strings.Repeat("e", 100*costlyKey)}
	calls, trails := make([]*call, n), make(map[string]*Trail)
	for i := range calls {
		c := newCall(Kind(random.IntN(int(Leave)+1)), keys[random.IntN(len(keys))], strconv.Itoa(i))
		if c.Kind == Acquire || trails[c.Key] == nil {
			trails[c.Key] = c.Trail
		}
		calls[i] = f.send(c.on(trails[c.Key]))
		switch random.IntN(40) {
		case 0:
			c.Withdraw()
		case 1:
			c.Trail.End()
		case 2, 3, 4, 5, 6, 7:
			time.Sleep(time.Duration(random.Int64N(int64(4 * ms))))
			if !f.node.Shard(0).Up() {
				time.Sleep(retrySoon)
			}
		}
	}
	return calls
}

func TestRequestsAboutOneKeyKeepTheirOrder(t *testing.T) {
	type flight struct {
		from, until time.Time
		labels      []string
	}
	var overlaps, failures int
	forEachSeed(t, func(t *testing.T, f fixture, seed uint64) {
		var flights []flight
		f.misbehave(seed, func(batch []transport.Command, takes time.Duration) {
			sent := flight{from: time.Now(), until: time.Now().Add(takes)}
			for _, c := range batch {
				sent.labels = append(sent.labels, labelOf(c))
			}
			flights = append(flights, sent)
		})
		calls := f.sendAtRandom(seed, 1000)
		pass(5 * time.Second)
		f.node.set.Close(time.Second)
		failures += f.log.count("node is down")

		latest, carrier, sentBefore := map[string]int{}, map[string]int{}, map[int]bool{}
		for n, flight := range flights {
			if n > 0 && flight.from.Before(flights[n-1].until) {
				overlaps++
			}
			for _, label := range flight.labels {
				i, _ := strconv.Atoi(label)
				key := calls[i].Key[:1]
				if calls[i].Kind == Renew || calls[i].Kind == Extend {
					continue
				}
				if before, ok := carrier[key]; ok && before != n && flight.from.Before(flights[before].until) {
					t.Fatalf("request %d left while another about %q was in flight", i, key)
				}
				carrier[key] = n
				if sentBefore[i] {
					require.True(t, calls[i].Kind.frees(), "request %d was sent twice", i)
					continue
				}
				if i < latest[key] {
					t.Fatalf("request %d passed request %d, about %q", latest[key], i, key)
				}
				latest[key], sentBefore[i] = i, true
			}
		}
		assert.NotEmpty(t, sentBefore)
	})
	t.Logf("%d batches overlapped, and the node went down %d times", overlaps, failures)
}

func TestEveryRequestIsAnsweredExactlyOnce(t *testing.T) {
	forEachSeed(t, func(t *testing.T, f fixture, seed uint64) {
		f.misbehave(seed, func([]transport.Command, time.Duration) {})
		calls := f.sendAtRandom(seed, 400)
		pass(2 * time.Second)
		for i, c := range calls {
			require.Len(t, c.heard(), 1, "request %d, without the help of Close", i)
		}

		time.AfterFunc(time.Duration(seed)*5*ms, func() { f.node.set.Close(16 * ms) })
		calls = append(calls, f.sendAtRandom(seed+100, 300)...)
		pass(time.Second)
		for i, c := range calls {
			require.Len(t, c.heard(), 1, "request %d", i)
		}
		assert.Zero(t, f.openConns())
	})
}
