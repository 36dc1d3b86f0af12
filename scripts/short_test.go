package scripts_test

import (
	"fmt"
	"math/rand/v2"
	"testing"
	"testing/synctest"
	"time"

	"github.com/alicebob/miniredis/v2"
	"github.com/stretchr/testify/require"

	"github.com/goredlock/go-redlock/internal/memnode"
	"github.com/goredlock/go-redlock/scripts"
)

// The short ways at the top of acquire.lua and yield.lua are only for a call that leaves out its optional
// arguments. So two servers get the same calls, one of them with those spelled out.
func TestTheShortWaysDoWhatTheLongOnesDo(t *testing.T) {
	for seed := range uint64(4) {
		synctest.Test(t, func(t *testing.T) {
			short, long := memnode.New(), memnode.New()
			defer short.Close()
			defer long.Close()
			shortClient, longClient := short.Client(), long.Client()
			random := rand.New(rand.NewPCG(seed, 0))
			holds := []scripts.Hold{reader("a", 1), reader("a", 2), permit("a", 0, 3), permit("a", 0, 4), exclusive("a", "rl1:x:5:")}

			for step := range 150 {
				hold := holds[random.IntN(len(holds))]
				var command, defaults []any
				switch random.IntN(12) {
				case 0:
					time.Sleep(ttl*3/5 + time.Second/7)
					continue
				case 1: // leaves the holders behind
					command = []any{"del", "a"}
				case 2:
					command = scripts.Acquire{Hold: hold, Place: scripts.Place{ID: "c:1:" + hold.Group, Ticket: 1}}.Command(true)
				case 3, 4, 5, 6:
					command, defaults = scripts.Acquire{Hold: hold}.Command(true), []any{"", 0, false, 0}
				default:
					command, defaults = scripts.Yield{Claim: hold.Claim}.Command(true), []any{"", 0, 0}
				}
				got, err := shortClient.Do(t.Context(), command...).Result()
				require.NoError(t, err)
				want, err := longClient.Do(t.Context(), append(command, defaults...)...).Result()
				require.NoError(t, err)
				require.Equal(t, want, got, "seed %d, step %d", seed, step)
				require.Equal(t, contents(long.Miniredis()), contents(short.Miniredis()), "seed %d, step %d", seed, step)
			}
		})
	}
}

func contents(store *miniredis.Miniredis) map[string]string {
	all := map[string]string{}
	for _, key := range store.Keys() {
		text, _ := store.Get(key)
		members, _ := store.SortedSet(key)
		all[key] = fmt.Sprint(text, members, store.TTL(key))
	}
	return all
}

func TestTheFirstReaderTakesNoKeyFromAnother(t *testing.T) {
	bubble(t, func(s server) {
		s.take(exclusive("a", "theirs"))
		require.False(s, s.grants(scripts.Acquire{Hold: reader("a", 1)}))
		require.Equal(s, "theirs", s.value("a"))
	})
}

func TestTheLastReaderFreesOnlyItsOwnGroup(t *testing.T) {
	bubble(t, func(s server) {
		s.take(reader("a", 1))
		require.False(s, s.grants(scripts.Yield{Claim: reader("a", 2).Claim}))
		require.Equal(s, "rl1-group:shared", s.value("a"))

		require.NoError(s, s.store.Set("a", "theirs")) // as if the key had been evicted, and taken
		require.False(s, s.grants(scripts.Yield{Claim: reader("a", 1).Claim}))
		require.Equal(s, "theirs", s.value("a"))
	})
}
