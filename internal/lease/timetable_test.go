package lease

import (
	"math/rand/v2"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
)

func TestTheTimetableGivesEachLeaseOnceAtItsLatestTime(t *testing.T) {
	for seed := range uint64(20) {
		synctest.Test(t, func(t *testing.T) {
			var (
				mu    sync.Mutex
				table *timetable
				due   = map[*Lease]time.Time{}
			)
			table = newTimetable(func() {
				mu.Lock()
				defer mu.Unlock()
				for l := table.takeDue(); l != nil; l = table.takeDue() {
					assert.Equal(t, due[l], time.Now(), "seed %d", seed)
					delete(due, l)
				}
			})
			random, leases, added := rand.New(rand.NewPCG(seed, 0)), make([]Lease, 30), map[*Lease]bool{}
			for range 500 {
				mu.Lock()
				l := &leases[random.IntN(len(leases))]
				assert.Equal(t, added[l], table.has(l), "seed %d", seed)
				switch {
				case !added[l]:
					table.add(l)
					added[l] = true
				case random.IntN(4) == 0:
					table.remove(l)
					delete(added, l)
					delete(due, l)
				default:
					after := time.Duration(random.IntN(100)-5) * time.Millisecond
					table.set(l, after)
					due[l] = time.Now().Add(max(after, 0))
				}
				mu.Unlock()
				time.Sleep(time.Duration(random.IntN(3)) * time.Millisecond)
			}
			time.Sleep(time.Second)
			mu.Lock()
			defer mu.Unlock()
			assert.Empty(t, due, "seed %d", seed)
		})
	}
}
