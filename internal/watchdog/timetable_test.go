package watchdog

import (
	"math/rand/v2"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
)

type timed struct {
	index  int32
	attend func(*timed)
}

func (l *timed) Attend()       { l.attend(l) }
func (l *timed) Index() *int32 { return &l.index }

func TestTheTimetableGivesEachLeaseOnceAtItsLatestTime(t *testing.T) {
	for seed := range uint64(20) {
		synctest.Test(t, func(t *testing.T) {
			var mu sync.Mutex
			table, due := NewTimetable[*timed](time.Now), map[*timed]time.Time{}
			random, leases, added := rand.New(rand.NewPCG(seed, 0)), make([]timed, 30), map[*timed]bool{}
			for i := range leases {
				leases[i].attend = func(l *timed) {
					mu.Lock()
					defer mu.Unlock()
					assert.Equal(t, due[l], time.Now(), "seed %d", seed)
					delete(due, l)
				}
			}
			for range 500 {
				synctest.Wait()
				mu.Lock()
				switch l := &leases[random.IntN(len(leases))]; {
				case random.IntN(4) == 0: // whether it is there or not
					table.Remove(l)
					delete(added, l)
					delete(due, l)
				case !added[l]:
					added[l] = table.Add(l, time.Now())
				default:
					after := time.Duration(random.IntN(100)-5) * time.Millisecond
					table.Set(l, after)
					due[l] = time.Now().Add(max(after, 0))
				}
				assert.Len(t, table.All(), len(added), "seed %d", seed)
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
