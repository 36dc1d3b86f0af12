package scripts_test

import (
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"go.uber.org/goleak"

	"github.com/goredlock/go-redlock/internal/memnode"
	"github.com/goredlock/go-redlock/scripts"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

// Every release must read what this test pins, so its literals never change.
func TestFormat1(t *testing.T) {
	synctest.Test(t, func(t *testing.T) { // the clock starts at 946684800 s
		node := memnode.New()
		defer node.Close()
		client := node.Client()
		run := func(call scripts.Call) {
			require.NoError(t, client.Do(t.Context(), call.Command(true)...).Err())
		}
		hold := func(key, value, group string) scripts.Hold {
			return scripts.Hold{Claim: scripts.Claim{Key: key, Value: value}, Group: group, TTL: time.Second}
		}

		paced := hold("a", "rl1:x:first:me", "")
		run(scripts.Acquire{Hold: paced})
		run(scripts.Fence{Claim: paced.Claim, Token: 946684800000001})
		run(scripts.Acquire{Hold: hold("a", "rl1:x:second:you", ""), Place: scripts.Place{ID: "c:1:", Ticket: 7}})
		run(scripts.Yield{Claim: paced.Claim, MinHoldLeft: time.Second})
		run(scripts.Acquire{Hold: hold("{b}", "rl1:s:reader:me", "shared")})
		run(scripts.Acquire{Hold: hold("c", "rl1:2:permit:me", "permits-3")})
		run(scripts.Revoke{Claim: scripts.Claim{Key: "c", Value: "gone"}, For: time.Minute})

		strings, sets := map[string]string{}, map[string]map[string]float64{}
		store := node.Miniredis()
		for _, key := range store.Keys() {
			assert.Positive(t, store.TTL(key), key)
			if value, err := store.Get(key); err == nil {
				strings[key] = value
			} else {
				sets[key], err = store.SortedSet(key)
				require.NoError(t, err)
			}
		}
		// A side key that format 1 began without.
		const spent = "c{c}:spent-a6dfdeaa3a44a4c5~redlock"
		assert.Equal(t, "1", strings[spent])
		delete(strings, spent)

		assert.Equal(t, map[string]string{
			"a":                  "rl1-turn:946684801000000:c:1:",
			"a{a}:fence~redlock": "946684800000001",
			"{b}":                "rl1-group:shared",
			"c":                  "rl1-group:permits-3",
		}, strings)
		assert.Equal(t, map[string]map[string]float64{
			"a{a}:line~redlock":       {"c:1:": 7, "~c:1:": -946684801750},
			"{b}.holders~redlock":     {"rl1:s:reader:me": 946684801001},
			"c{c}:holders~redlock":    {"rl1:2:permit:me": 946684801001},
			"c{c}:tombstones~redlock": {"gone": 946684860000},
		}, sets)
		assert.Equal(t, "a{a}:line~redlock:c", scripts.Channel("a", "c"))
		assert.Equal(t, "a{a}:leader~redlock look", scripts.WatchChannel("a")+" "+scripts.WatchMessage)
	})
}
