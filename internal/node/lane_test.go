package node

import (
	"slices"
	"strconv"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/goredlock/go-redlock/internal/transport"
	"github.com/goredlock/go-redlock/quorum"
)

// trickle sends requests about different names, each just after the last has left.
func (f fixture) trickle(n int) {
	for i := range n {
		f.send(newCall(Acquire, strconv.Itoa(i), ""))
		pass(time.Microsecond)
	}
}

func TestANearLinkHasOneLaneThatSendsAllThatHasQueued(t *testing.T) {
	withNode(t, near, func(t *testing.T, f fixture) {
		f.trickle(30)
		pass(ms)
		batches := f.takeBatches()
		require.Len(t, batches, 2)
		assert.Len(t, batches[1].labels, 29)
		assert.Equal(t, 1, f.openConns())
	})
}

func TestLanesGrowOnAFarLinkAndAreGivenBackOnANearOne(t *testing.T) {
	for roundTrip, lanes := range map[time.Duration]int{2 * ms: 4, far: maxLanes} {
		withNode(t, roundTrip, func(t *testing.T, f fixture) {
			f.trickle(30)
			assert.Len(t, f.takeBatches(), lanes, "batches in flight")
			pass(2 * roundTrip)
			assert.Equal(t, lanes, f.openConns())

			f.answerIn(near)
			for range lanes {
				f.ask(newCall(Query, "k", ""))
			}
			assert.Equal(t, 1, f.openConns())
		})
	}
}

func TestOneSlowBatchDoesNotMakeALinkFar(t *testing.T) {
	withNode(t, near, func(t *testing.T, f fixture) {
		f.answerIn(timeout / 2)
		f.ask(newCall(Query, "k", ""))
		assert.InEpsilon(t, near, f.node.Shard(0).RoundTrip(), 0.02)
	})
}

func TestLoadDoesNotMakeALinkFarButALongerWayDoes(t *testing.T) {
	var m linkMeter
	now := time.Unix(0, 0)
	after := func(d time.Duration, took ...time.Duration) time.Duration {
		for end := now.Add(d); now.Before(end); now = now.Add(time.Second / 2) {
			for _, one := range took {
				m.add(one, now)
			}
		}
		return time.Duration(m.roundTrip.Load())
	}
	assert.Equal(t, near, after(time.Minute, append(slices.Repeat([]time.Duration{20 * ms}, 1000), near)...))
	assert.Equal(t, near, after(4*time.Second, 20*ms))
	assert.Equal(t, 5*ms, after(25*time.Second, 5*ms))
}

// More lanes would make smaller batches, and add to the load that makes them slow.
func TestALinkWhoseBatchesTakeManyRoundTripsHasOneLaneUntilThatPasses(t *testing.T) {
	withNode(t, far, func(t *testing.T, f fixture) {
		lanesAfter := func(took time.Duration) int {
			f.answerIn(took)
			for range 16 {
				f.ask(newCall(Query, "k", ""))
			}
			f.takeBatches()
			f.trickle(30)
			defer pass(3 * took)
			return len(f.takeBatches())
		}
		assert.Equal(t, maxLanes, lanesAfter(2*far))
		assert.Equal(t, 1, lanesAfter(5*far))
		assert.Equal(t, maxLanes, lanesAfter(far))
	})
}

// silenceOneLane leaves a lane waiting for a batch that was given up. A slow batch on another lane then
// shows that the server is up, and makes the link look loaded.
func (f fixture) silenceOneLane(t *testing.T) {
	for range 16 {
		f.ask(newCall(Query, "k", ""))
	}
	f.answerIn(30 * timeout)
	f.send(newCall(Query, "silent", ""))
	pass(timeout / 2)
	f.answerIn(timeout - far)
	f.send(newCall(Query, "slow", ""))
	pass(ms)
	f.answerIn(far)
	pass(timeout - far/2)
	require.Equal(t, up, f.health())
}

func TestASilentConnectionDoesNotHoldUpTheLaneThatWorks(t *testing.T) {
	withNode(t, far, func(t *testing.T, f fixture) {
		f.silenceOneLane(t)
		asked := time.Now()
		assert.Equal(t, quorum.Yes, f.ask(newCall(Query, "k", "")).Vote)
		assert.Less(t, time.Since(asked), 2*far)
	})
}

func TestAServerIsDownOnceOnlyASilentConnectionIsLeft(t *testing.T) {
	withNode(t, far, func(t *testing.T, f fixture) {
		f.silenceOneLane(t)
		f.failWith(transport.Unsent{Err: errNetwork})
		asked := time.Now()
		assert.Equal(t, quorum.Unknown, f.ask(newCall(Query, "k", "")).Vote)
		assert.Less(t, time.Since(asked), timeout)
	})
}

func TestARefusedConnectionIsNotTriedAgainBesideASilentOne(t *testing.T) {
	withNode(t, far, func(t *testing.T, f fixture) {
		f.answerIn(30 * timeout)
		f.send(newCall(Query, "silent", ""))
		pass(timeout - far/2)
		f.answerIn(far)
		f.send(newCall(Query, "shows that it is up", ""))
		pass(2 * far)
		f.answerIn(timeout / 2)
		f.send(newCall(Query, "busy", ""))
		pass(ms)
		f.takeBatches()

		f.answerIn(near)
		f.failWith(transport.Unsent{Err: errNetwork})
		f.send(newCall(Query, "k", ""))
		pass(far)

		assert.Len(t, f.takeBatches(), 1)
	})
}

func TestAListenerMaySend(t *testing.T) {
	for title, before := range map[string]func(fixture, *call){
		"after a reply":         func(fixture, *call) {},
		"after a failure":       func(f fixture, _ *call) { f.failWith(errNetwork) },
		"after a time-out":      func(f fixture, _ *call) { f.answerIn(time.Hour) },
		"from a node now down":  func(f fixture, _ *call) { f.takeDown(errNetwork) },
		"when its own was late": func(_ fixture, c *call) { c.Withdraw() },
		"during Close": func(f fixture, _ *call) {
			f.answerIn(time.Hour)
			time.AfterFunc(ms, func() { f.node.set.Close(ms) })
		},
	} {
		t.Run(title, func(t *testing.T) {
			withNode(t, near, func(t *testing.T, f fixture) {
				first, second := newCall(Acquire, "k", "first"), newCall(Leave, "k", "second")
				first.then = func() { f.send(second) }
				before(f, first)
				f.send(first)
				pass(time.Second)
				assert.NotEqual(t, quorum.Pending, second.vote(t))
			})
		})
	}
}
