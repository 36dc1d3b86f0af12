package node

import (
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/goredlock/go-redlock/quorum"
)

func TestRequestsWaitForANodeThatIsConnecting(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		server := newFake("a", far)
		set, log := openSet(t, server)
		f := fixture{server, set.Nodes[0], log}
		pass(far / 2)
		assert.Equal(t, connecting, f.health())

		assert.Equal(t, quorum.Yes, f.ask(newCall(Acquire, "k", "")).Vote)
		assert.Equal(t, up, f.health())
		assert.Zero(t, log.count("redlock"), "a good start is not news")
	})
}

func TestANodeThatCannotConnectIsDown(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		server := newFake("a", near)
		server.failWith(errNetwork)
		set, log := openSet(t, server)
		pass(near)
		assert.False(t, set.Nodes[0].Shard(0).Up())
		assert.Equal(t, 1, log.count("node is down"))
	})
}

func TestANodeThatFailsIsProbedUntilItIsUp(t *testing.T) {
	withNode(t, near, func(t *testing.T, f fixture) {
		requireRefusing := func(want health) {
			t.Helper()
			require.Equal(t, want, f.health())
			require.False(t, f.node.Shard(0).Up())
			require.Equal(t, []Answer{{Vote: quorum.Unknown, Err: errNetwork}}, f.send(newCall(Acquire, "k", "")).heard())
		}
		f.takeDown(errNetwork)
		requireRefusing(down)
		pass(retrySoon)
		requireRefusing(probing)
		pass(near)
		requireRefusing(down)
		f.failWith(nil)
		pass(retrySoon)
		requireRefusing(probing)
		pass(near)

		assert.Equal(t, up, f.health())
		assert.True(t, f.node.Shard(0).Up())
		assert.Empty(t, f.takeLabels(), "a probe carries no request")
		assert.Equal(t, 1, f.log.count("node is down"))
		assert.Equal(t, 1, f.log.count("node is up"))
		pass(time.Minute)
		assert.Empty(t, f.takeBatches(), "a node that is up is not probed")
	})
}

func TestASilentServerIsWaitedForOnce(t *testing.T) {
	withNode(t, near, func(t *testing.T, f fixture) {
		f.answerIn(10 * timeout)
		start := time.Now()
		first := f.send(newCall(Acquire, "a", "first"))
		pass(timeout / 2)
		assert.Equal(t, quorum.Unknown, f.ask(newCall(Acquire, "b", "queued")).Vote)
		assert.Equal(t, quorum.Unknown, f.ask(newCall(Acquire, "c", "later")).Vote)
		assert.Equal(t, timeout, time.Since(start))

		pass(8 * timeout)
		assert.Len(t, f.takeBatches(), 1, "the batch in flight is as good as a probe")
		assert.False(t, f.node.Shard(0).Up())

		pass(timeout)
		assert.True(t, f.node.Shard(0).Up(), "a late answer shows that it is back")
		assert.Equal(t, quorum.Unknown, first.vote(t))
	})
}

func TestProbesBackOffOnlyFromAServerThatAnswersWithErrors(t *testing.T) {
	withNode(t, 0, func(t *testing.T, f fixture) {
		probes := func(err error, window time.Duration) []int {
			f.takeDown(err)
			start := time.Now()
			pass(window)
			batches := f.takeBatches()
			f.failWith(nil)
			pass(time.Second)
			return pauses(start, batches)
		}
		assert.Equal(t, []int{50, 100, 200, 400, 800, 800}, probes(replyError("LOADING"), 2400*ms))
		assert.Equal(t, []int{50, 100}, probes(replyError("LOADING"), 200*ms), "the next outage starts afresh")
		assert.Equal(t, []int{50, 50, 50, 50}, probes(errNetwork, 200*ms))
	})
}

func TestAClosedNodeStaysClosed(t *testing.T) {
	for title, before := range map[string]func(fixture){
		"up":             func(fixture) {},
		"down":           func(f fixture) { f.takeDown(errNetwork) },
		"about to reply": func(f fixture) { f.occupy() },
	} {
		t.Run(title, func(t *testing.T) {
			withNode(t, near, func(t *testing.T, f fixture) {
				before(f)
				f.node.Shard(0).close()
				pass(time.Second)
				assert.Equal(t, closed, f.health())
				assert.ErrorIs(t, f.ask(newCall(Leave, "k", "")).Err, errClosed)
				assert.Empty(t, f.takeBatches())
				assert.Zero(t, f.openConns())
			})
		})
	}
}

func TestADeadlineLeavesOutTheClientsOwnDelay(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		prompt, delayed := newDeadline(timeout), newDeadline(timeout)
		time.Sleep(timeout)
		assert.Zero(t, prompt.extend())

		time.Sleep(10 * ms)
		more := delayed.extend()
		assert.Equal(t, (turnsPerExchange-1)*10*ms, more)
		time.Sleep(more)
		assert.Negative(t, delayed.extend(), "once the client is prompt again")
	})
}
