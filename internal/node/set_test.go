package node

import (
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"

	"github.com/goredlock/go-redlock/internal/reign"
	"github.com/goredlock/go-redlock/internal/transport"
	"github.com/goredlock/go-redlock/quorum"
)

func TestCloseSendsWhatIsQueuedOrOwed(t *testing.T) {
	for title, before := range map[string]func(fixture){
		"queued": fixture.occupy,
		"owed":   func(f fixture) { f.takeDown(errNetwork) },
	} {
		t.Run(title, func(t *testing.T) {
			withNode(t, near, func(t *testing.T, f fixture) {
				before(f)
				f.send(newCall(Leave, "k", "leave"))
				f.failWith(nil)
				start := time.Now()
				f.node.set.Close(time.Second)
				assert.Equal(t, []string{"leave"}, f.takeLabels())
				assert.Less(t, time.Since(start), retrySoon)
			})
		})
	}
}

func TestCloseWaitsForASilentServerNoLongerThanItsLimit(t *testing.T) {
	withNode(t, near, func(t *testing.T, f fixture) {
		f.answerIn(time.Hour)
		release, start := f.send(newCall(Leave, "k", "")), time.Now()
		f.node.set.Close(timeout / 2)
		assert.LessOrEqual(t, time.Since(start), timeout/2)
		assert.Equal(t, quorum.Unknown, release.vote(t))
	})
}

func TestCloseClosesTheEndpoints(t *testing.T) {
	withNode(t, near, func(t *testing.T, f fixture) {
		f.node.set.Close(time.Second)
		assert.True(t, f.closed)
	})
}

func TestAMajorityIsUpUntilHalfAreDown(t *testing.T) {
	for failing, want := range []bool{true, true, false, false} {
		synctest.Test(t, func(t *testing.T) {
			servers := []*fakeServer{newFake("a", near), newFake("b", near), newFake("c", near), newFake("d", near)}
			for _, f := range servers[:failing] {
				f.failWith(errNetwork)
			}
			set, _ := openSet(t, servers...)
			pass(near)
			assert.Equal(t, want, set.MajorityUp("k"), "%d of 4 down", failing)
		})
	}
}

func TestTheSetsClockIsTheMedianOfThoseKnown(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var servers []*fakeServer
		for _, clock := range []int64{9e9, 0, 0, 1e9, 2e9} {
			f := newFake("", ms)
			f.runAs(&transport.Info{Report: reign.Report{Clock: clock, Seen: time.Now()}})
			servers = append(servers, f)
		}
		set, _ := openSet(t, servers...)
		assert.Zero(t, set.Clock("k"))
		pass(time.Second)
		assert.Equal(t, 2e9+(time.Second+ms).Microseconds(), set.Clock("k"))
	})
}
