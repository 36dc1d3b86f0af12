package node

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/goredlock/go-redlock/internal/transport"
	"github.com/goredlock/go-redlock/quorum"
)

func TestAReleaseIsSentAgainWhenItsNodeIsBack(t *testing.T) {
	for title, before := range map[string]func(fixture){
		"it was in the batch that failed": func(f fixture) { f.failWith(errNetwork) },
		"it was queued behind that batch": func(f fixture) { f.failWith(errNetwork); f.occupy() },
		"the node was down already":       func(f fixture) { f.takeDown(errNetwork) },
		"the node was silent":             func(f fixture) { f.answerIn(time.Second) },
		"it got an error reply":           func(f fixture) { f.replyWith(transport.Result{Err: replyError("BUSY")}) },
	} {
		t.Run(title, func(t *testing.T) {
			for _, kind := range []Kind{Release, Undo, Leave} {
				withNode(t, near, func(t *testing.T, f fixture) {
					release := newCall(kind, "k", "release").on(f.hold("k"))
					before(f)
					f.ask(release)
					f.ask(newCall(Acquire, "k", "an acquire, which is not sent again"))
					pass(500 * ms)

					f.takeBatches()
					f.with(func() { f.err, f.reply, f.roundTrip = nil, nil, near })
					pass(10 * time.Second)
					assert.Equal(t, []string{"release"}, f.takeLabels())
					assert.Equal(t, quorum.Unknown, release.vote(t))
				})
			}
		})
	}
}

func TestAnOwedReleaseGoesBeforeTheNextAcquire(t *testing.T) {
	withNode(t, near, func(t *testing.T, f fixture) {
		trail := f.hold("k")
		f.takeDown(errNetwork)
		f.ask(newCall(Release, "k", "release").on(trail))
		f.failWith(nil)
		pass(retrySoon + near)
		f.ask(newCall(Acquire, "k", "acquire"))
		assert.Equal(t, []string{"release", "acquire"}, f.takeLabels())
	})
}

func TestAnOwedReleaseIsForgottenOnceItsKeyHasExpired(t *testing.T) {
	withNode(t, near, func(t *testing.T, f fixture) {
		short, long := newCall(Release, "a", "short").on(f.hold("a")), newCall(Release, "b", "long").on(f.hold("b"))
		short.Deadline = time.Now().Add(time.Second)
		f.takeDown(errNetwork)
		f.send(short)
		f.send(long)
		f.send(newCall(Release, "c", "never acquired"))
		require.Equal(t, 2, f.debts())
		pass(3 * time.Second)
		assert.Equal(t, 1, f.debts())

		f.failWith(nil)
		pass(time.Second)
		assert.Equal(t, []string{"long"}, f.takeLabels())
	})
}

func (f fixture) debts() int {
	s := f.node.Shard(0)
	s.mu.Lock()
	defer s.mu.Unlock()
	return len(s.owed)
}

func TestAReleaseThatKeepsFailingBacksOff(t *testing.T) {
	withNode(t, 0, func(t *testing.T, f fixture) {
		trail := f.hold("k")
		f.replyWith(transport.Result{Err: replyError("BUSY")})
		start := time.Now()
		f.send(newCall(Release, "k", "release").on(trail))
		pass(2400 * ms)
		assert.Equal(t, []int{0, 50, 100, 200, 400, 800, 800}, pauses(start, f.takeBatches()))
		assert.True(t, f.node.Shard(0).Up())
	})
}

func TestALeaveWhoseKeyIsDeniedIsNotSentAgain(t *testing.T) {
	withNode(t, near, func(t *testing.T, f fixture) {
		f.replyWith(transport.Result{Err: replyError("NOPERM"), Unapplied: true})
		f.send(newCall(Leave, "k", "leave"))
		pass(time.Second)
		assert.Equal(t, []string{"leave"}, f.takeLabels())
	})
}

// pauses returns the milliseconds before each batch.
func pauses(since time.Time, batches []sentBatch) (millis []int) {
	for _, b := range batches {
		millis, since = append(millis, int(b.at.Sub(since)/ms)), b.at
	}
	return millis
}
