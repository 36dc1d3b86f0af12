package scripts_test

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/goredlock/go-redlock/scripts"
)

// grant is a permit as the test expects the node to have it.
type grant struct {
	scripts.Hold
	last time.Time // it is held until then, and at that moment
}

// slots runs random calls on one group of permits, and checks each reply against its own record.
type slots struct {
	server
	random *rand.Rand
	latest [permits]grant // for each slot
	lastID int
}

func (s *slots) step() {
	slot, now := s.random.IntN(permits), time.Now()
	old := &s.latest[slot]
	held := !now.After(old.last)
	s.lastID++
	fresh := grant{Hold: permit("a", slot, s.lastID)}
	fresh.TTL = time.Duration(1+s.random.IntN(10)) * time.Second
	fresh.last = now.Add(fresh.TTL + time.Millisecond)
	store := func(call scripts.Call, want bool) {
		require.Equal(s, want, s.grants(call), "%#v", call)
		if want {
			*old = fresh
		}
	}

	switch choice := s.random.IntN(16); {
	case choice < 6 || old.Value == "":
		store(scripts.Acquire{Hold: fresh.Hold}, !held)
	case choice < 8:
		store(scripts.Reclaim{Hold: fresh.Hold}, !held)
	case choice < 10:
		store(scripts.Swap{Hold: fresh.Hold, Old: old.Value}, held)
	case choice < 12:
		fresh.Hold, fresh.last = old.Hold, now.Add(old.TTL+time.Millisecond)
		store(scripts.Renew{old.Hold}, held)
	case choice == 12:
		fresh.Hold, fresh.last = old.Hold, time.Time{}
		store(scripts.Yield{Claim: old.Claim}, held)
	case choice == 13:
		fresh.Hold, fresh.last = old.Hold, time.Time{}
		store(scripts.Revoke{Claim: old.Claim, For: time.Minute}, true)
	default:
		time.Sleep(time.Duration(s.random.IntN(600)) * time.Millisecond)
	}
}

// checkMap compares the saved map with a scan of the holders, and reports whether there is one.
func (s *slots) checkMap() bool {
	members, _ := s.store.SortedSet("a{a}:holders~redlock") // none while nobody holds
	scan, sum := []byte(strings.Repeat(".", permits)), 0
	var saved []string
	for member, score := range members {
		if score == 0 {
			saved = append(saved, strings.TrimRight(member, "."))
			continue
		}
		var slot, id int
		_, err := fmt.Sscanf(member, "rl1:%d:%x:", &slot, &id)
		require.NoError(s, err)
		require.NotEqualValues(s, 'x', scan[slot], "slot %d has two holders", slot)
		scan[slot], sum = 'x', sum+id
	}
	if saved != nil {
		require.Equal(s, []string{strings.TrimRight(fmt.Sprintf("slots:%d:%s", sum, scan), ".")}, saved)
	}
	return saved != nil
}

func TestTheSlotMapAlwaysAgreesWithAScanOfTheHolders(t *testing.T) {
	const steps = 400
	for seed := range uint64(3) {
		t.Run(fmt.Sprint("seed ", seed), func(t *testing.T) {
			bubble(t, func(server server) {
				s, withMap := slots{server: server, random: rand.New(rand.NewPCG(seed, 0))}, 0
				for range steps {
					s.step()
					if s.checkMap() {
						withMap++
					}
				}
				assert.Greater(s, withMap, steps/2, "only more than 8 holders keep a map")
			})
		})
	}
}
