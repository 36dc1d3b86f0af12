package kinds

import (
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/goredlock/go-redlock/integration/internal/rig"
	"github.com/goredlock/go-redlock/redlock"
)

func TestALateAcquireDoesNotLetAHandleResumeTwice(t *testing.T) {
	eachKind(t, func(t *testing.T, k kind, nodes rig.Set) {
		awaitFree := func() {
			for _, key := range k.names {
				rig.Eventually(t, key+" to be free on every node", func() bool {
					return slices.Equal(nodes.Values(key), []string{"", "", ""})
				})
			}
		}
		links := nodes.Links()
		first, second := client(t, links.Addrs()), client(t, nodes.Addrs())
		unlock(t, k.take(t, first)) // loads the script, or the late request would do nothing
		awaitFree()
		time.Sleep(100 * ms) // a reply that met the closed connection would discard the request

		traps := links.Trap("rl1:", rig.StrandRequest)
		lock := k.await(t, first)
		for _, trap := range traps {
			trap.Await()
		}
		settled(t, second, 1)
		handle := detach(t, lock)
		resumed, err := second.Resume(t.Context(), handle)
		require.NoError(t, err)
		unlock(t, resumed)
		awaitFree()
		nodes.Do("config", "resetstat")
		for i, trap := range traps {
			trap.Release()
			rig.Eventually(t, "the first request to land", func() bool { return nodes[i].Calls("set", "eval", "evalsha") > 0 })
		}

		_, err = second.Resume(t.Context(), handle)
		assert.ErrorIs(t, err, redlock.ErrLost)
	})
}

// Node 0 votes and then forgets, node 1 votes late, and node 2 never hears of the lock.
// The hold starts late, so the horizon here covers the TTL and the minimum hold together.
func TestAMinimumHoldSurvivesASlowVoteAndARestart(t *testing.T) {
	t.Parallel()
	const ttl, minHold, slowVote = 3 * time.Second, 3 * time.Second, 2500 * ms
	paced := redlock.WithDefaults(redlock.WithTTL(ttl), redlock.WithMinHold(minHold))
	horizon := redlock.WithHorizon(ttl + minHold)
	for _, k := range []kind{writer, several} {
		t.Run(k.title, func(t *testing.T) {
			t.Parallel()
			nodes := rig.Start(t, 3)
			links := nodes.Links()
			c := rig.Warm(t, rig.Open(t, links.Addrs(), paced, horizon, redlock.WithNodeTimeout(rig.Patience)))
			links[2].Refuse()
			links[1].Delay(0, slowVote)

			var start time.Time
			first := rig.Go(func() error {
				_, err := k.lock(t.Context(), c, once)
				start = time.Now()
				return err
			})
			for _, key := range k.names {
				nodes[:2].AwaitHeld(key)
			}
			for range 40 { // for node 0's reply; one long sleep could pass while the whole process is starved
				time.Sleep(5 * ms)
			}
			links[0].Refuse() // or the holder would put its key back
			nodes[0].Restart()
			require.NoError(t, rig.Receive(t, "the first holder", first))

			writer.await(t, rig.Open(t, nodes.Addrs(), paced, horizon))
			assert.GreaterOrEqual(t, time.Since(start), minHold)
		})
	}
}

// unlockOnFullNodes requires that the hold is gone from every node while they are still full.
func unlockOnFullNodes(t *testing.T, c *redlock.Client, nodes rig.Set, lock *redlock.Lock, names []string) {
	t.Helper()
	nodes.Do("config", "set", "maxmemory", 1)
	unlock(t, lock)
	for _, key := range names {
		rig.Eventually(t, "every node to drop the hold of "+key, func() bool {
			status, err := c.Inspect(t.Context(), key)
			require.NoError(t, err)
			return !slices.ContainsFunc(status.Nodes, func(n redlock.NodeStatus) bool {
				return n.Err != nil || slices.ContainsFunc(n.Holds, func(h redlock.Hold) bool { return h.Kind != redlock.KindReserved })
			})
		})
	}
	nodes.Do("config", "set", "maxmemory", 0)
}

func TestEachKindIsReleasedToAWaiterOnFullNodes(t *testing.T) {
	eachKind(t, func(t *testing.T, k kind, nodes rig.Set) {
		cs := clients(t, nodes, 2)
		lock := k.take(t, cs[0])
		settled(t, cs[0], 1)
		turn := writer.queue(t, cs[1], 1)

		unlockOnFullNodes(t, cs[0], nodes, lock, k.names)

		admitted(t, turn)
	})
}

func TestAReleaseOnFullNodesKeepsTheMinimumHold(t *testing.T) {
	t.Parallel()
	const minHold = 2 * time.Second
	for _, k := range []kind{writer, several} {
		for title, waits := range map[string]bool{"alone": false, "with a waiter": true} {
			t.Run(k.title+" "+title, func(t *testing.T) {
				t.Parallel()
				nodes := rig.Start(t, 3)
				cs := clients(t, nodes, 2)
				start := time.Now()
				lock := k.take(t, cs[0], redlock.WithMinHold(minHold))
				settled(t, cs[0], 1)
				var turn <-chan *redlock.Lock
				if waits {
					turn = writer.queue(t, cs[1], 1)
				}

				unlockOnFullNodes(t, cs[0], nodes, lock, k.names)

				if waits {
					admitted(t, turn)
				} else {
					writer.await(t, cs[1])
				}
				assert.GreaterOrEqual(t, time.Since(start), minHold)
			})
		}
	}
}
