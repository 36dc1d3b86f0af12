package node

import (
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"

	"github.com/goredlock/go-redlock/internal/transport"
)

func TestAProcessIsDatedByItsUptime(t *testing.T) {
	now := time.Now()
	seen := func(id string, uptime time.Duration, known *Process) *Process {
		return newProcess(&transport.Info{ID: id, Uptime: uptime, Seen: now}, known)
	}
	old := seen("a", 10*time.Second, nil)

	assert.Equal(t, 13*time.Second, old.Age(now.Add(3*time.Second)))
	assert.Equal(t, now.Add(-9*time.Second), old.UpBy, "an uptime can be a second too high")
	assert.Equal(t, now, seen("a", 0, nil).UpBy)
	assert.Equal(t, old.UpBy, seen("a", 5*time.Second, old).UpBy, "the same process keeps the earlier date")
	assert.Equal(t, now.Add(-4*time.Second), seen("b", 5*time.Second, old).UpBy, "another process inherits nothing")

	denied := seen("", 0, old)
	assert.Zero(t, denied.UpBy)
	assert.Greater(t, denied.Age(now), 1000*time.Hour)
}

func TestAnAnswerNamesTheProcessThatGaveIt(t *testing.T) {
	withNode(t, near, func(t *testing.T, f fixture) {
		before := f.ask(newCall(Query, "k", ""))
		f.runAs(&transport.Info{ID: "restarted", Seen: time.Now()})
		after := f.ask(newCall(Query, "k", ""))

		assert.Equal(t, "a", before.Process.ID)
		assert.Equal(t, "restarted", after.Process.ID)
		assert.Same(t, after.Process, f.node.Process())
	})
}

func TestWhatIsWrongWithANewProcessIsLoggedOnce(t *testing.T) {
	for _, c := range []struct {
		info transport.Info
		text string
		want int
	}{
		{transport.Info{ID: "b"}, "has restarted", 1},
		{transport.Info{ID: "a"}, "has restarted", 0},
		{transport.Info{ID: "b", Shard: true}, "has restarted", 0},
		{transport.Info{}, "INFO is denied", 1},
		{transport.Info{ID: "b", Replica: true}, "node is a replica", 1},
		{transport.Info{ID: "b", Evicts: true}, "can evict locks", 1},
	} {
		withNode(t, near, func(t *testing.T, f fixture) {
			for range 3 {
				f.runAs(new(c.info)) // as each new connection brings
				f.ask(newCall(Query, "k", ""))
				pass(time.Second)
			}
			assert.Equal(t, c.want, f.log.count(c.text), "%+v", c)
		})
	}
}

func TestTwoNodesThatAreOneServerAreLogged(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		alias := newFake("alias", far)
		alias.runAs(&transport.Info{ID: "a"})
		_, log := openSet(t, newFake("a", near), newFake("b", near), alias)
		pass(far)
		assert.Equal(t, 1, log.count("same server"))
		assert.Equal(t, 1, log.count("node=alias other=a"))
	})
}
