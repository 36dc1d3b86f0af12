package node

import (
	"log/slog"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"

	"github.com/goredlock/go-redlock/internal/transport"
)

// acquaint returns a way to show one server a series of processes.
func acquaint(durable bool) func(transport.Info) *Process {
	s := newServer(&Node{Endpoint: newFake("a", near), set: &Set{Config: Config{Log: slog.New(slog.DiscardHandler), Durable: durable}}}, 0)
	return func(info transport.Info) *Process { return s.meet(&info) }
}

func upFor(id string, uptime time.Duration, seen time.Time) transport.Info {
	return transport.Info{ID: id, Uptime: uptime, HasUptime: true, Seen: seen}
}

func TestAProcessIsDatedByItsUptime(t *testing.T) {
	now, meet := time.Now(), acquaint(false)
	old := meet(upFor("a", 10*time.Second, now))

	assert.Equal(t, 13*time.Second, old.Age(now.Add(3*time.Second)))
	assert.Equal(t, now.Add(-9*time.Second), old.Since, "an uptime can be a second too high")
	assert.Equal(t, old.Since, meet(upFor("a", 9*time.Second, now)).Since, "the same process keeps the earlier date")
	assert.Equal(t, now.Add(-4*time.Second), meet(upFor("b", 5*time.Second, now)).Since, "another process inherits nothing")
	assert.Equal(t, now, meet(upFor("c", 0, now)).Since)

	denied := meet(transport.Info{Seen: now})
	assert.Zero(t, denied.Since)
	assert.Greater(t, denied.Age(now), 1000*time.Hour)
}

func TestAServerHasAPastOnceAnotherProcessWasSeenThere(t *testing.T) {
	for _, ids := range [][2]string{{"a", "b"}, {"", ""}} { // some servers have no run_id
		now, meet := time.Now(), acquaint(false)
		first := meet(upFor(ids[0], time.Hour, now))
		assert.False(t, first.HadPast)
		assert.Equal(t, first.Reign, meet(upFor(ids[0], time.Hour+time.Second, now)).Reign)

		second := meet(upFor(ids[1], 0, now))
		assert.True(t, second.HadPast)
		assert.True(t, first.Reign.Precedes(second.Reign))
		assert.True(t, meet(upFor(ids[1], time.Second, now.Add(time.Second))).HadPast, "a later reading keeps it")
	}
}

func TestAPromotionMakesAServerYoungEvenWhereRestartsDoNot(t *testing.T) {
	now, meet := time.Now(), acquaint(true)
	old := meet(upFor("a", time.Hour, now))
	restarted := meet(upFor("b", 0, now))
	assert.False(t, restarted.HadPast)
	assert.Greater(t, restarted.Age(now), 1000*time.Hour)

	info := upFor("c", time.Hour, now)
	info.Promotion, info.PromotedBy = "x", now.Add(-time.Second)
	promoted := meet(info)
	assert.True(t, promoted.HadPast && promoted.Witnessed)
	assert.Equal(t, time.Second, promoted.Age(now))
	assert.Equal(t, info.PromotedBy, promoted.Since)
	assert.Equal(t, old.Reign, meet(upFor("a", time.Hour, now)).Reign, "an old primary that answers again is not new")

	info.Promotion, info.Seen = "y", now.Add(time.Hour)
	again := meet(info)
	assert.True(t, promoted.Reign.Precedes(again.Reign))
	assert.False(t, again.Witnessed, "nothing was heard for an hour")
}

func TestAnAnswerNamesTheProcessThatGaveIt(t *testing.T) {
	withNode(t, near, func(t *testing.T, f fixture) {
		before := f.ask(newCall(Query, "k", ""))
		f.runAs(&transport.Info{ID: "restarted", Seen: time.Now()})
		after := f.ask(newCall(Query, "k", ""))

		assert.Equal(t, "a", before.Process.ID)
		assert.Equal(t, "restarted", after.Process.ID)
		assert.Same(t, after.Process, f.node.Shard(0).Process())
	})
}

func TestWhatIsWrongWithANewProcessIsLoggedOnce(t *testing.T) {
	for _, c := range []struct {
		info transport.Info
		text string
		want int
	}{
		{transport.Info{HasUptime: true, ID: "b"}, "has restarted", 1},
		{transport.Info{HasUptime: true, ID: "a"}, "has restarted", 0},
		{transport.Info{HasUptime: true, ID: "b", Stray: true}, "has restarted", 0},
		{transport.Info{}, "INFO is denied", 1},
		{transport.Info{HasUptime: true, ID: "b", Replica: true}, "node is a replica", 1},
		{transport.Info{HasUptime: true, ID: "b", Evicts: true}, "can evict locks", 1},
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
