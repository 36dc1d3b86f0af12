package node

import (
	"math/rand/v2"
	"slices"
	"strconv"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestRequestsAboutOneKeyKeepTheirOrder(t *testing.T) {
	for seed := range uint64(30) {
		r := rand.New(rand.NewPCG(seed, 0))
		var q queue
		var inFlight [][]entry
		waiting, keys, left := map[string][]*Request{}, 1+r.IntN(2000), 0
		for step := 0; step < 20 || left > 0; step++ {
			for n := r.IntN(900); step < 20 && n > 0; n-- {
				request := &Request{Kind: Kind(r.IntN(3)), Key: strconv.Itoa(r.IntN(keys))}
				waiting[request.Key] = append(waiting[request.Key], request)
				q.push(entry{Request: request})
				left++
			}
			busy := map[string]bool{}
			for _, e := range slices.Concat(inFlight...) {
				busy[e.Key] = true
			}
			batch := q.take(nil, inFlight)
			require.LessOrEqual(t, len(batch), maxBatch)
			require.True(t, len(batch) > 0 || len(inFlight) > 0 || left == 0, "seed %d: stuck", seed)
			for _, e := range batch {
				if busy[e.Key] || waiting[e.Key][0] != e.Request {
					t.Fatalf("seed %d: a request about %s overtook another", seed, e.Key)
				}
				waiting[e.Key] = waiting[e.Key][1:]
				left--
			}
			inFlight = slices.DeleteFunc(append(inFlight, batch), func([]entry) bool { return r.IntN(2) == 0 })
		}
		assert.Zero(t, q.acquires)
	}
}

func TestUpkeepOvertakesAcquiresOfOtherKeys(t *testing.T) {
	var q queue
	for i := range 10 * maxBatch {
		q.push(entry{Request: &Request{Kind: Acquire, Key: strconv.Itoa(i)}})
	}
	renewal := entry{Request: &Request{Kind: Upkeep, Key: "held"}}
	q.push(renewal)
	assert.True(t, slices.Contains(q.take(nil, nil), renewal))
}
