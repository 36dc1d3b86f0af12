package reign_test

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"

	"github.com/goredlock/go-redlock/internal/reign"
)

func TestAHolderMovesOnlyIfNoEarlierPrimaryCanGrantItsName(t *testing.T) {
	const s = time.Second
	promoted := func(time.Time) *server { return oldServer("b").promote("q") }
	restarted := func(at time.Time) *server {
		server := oldServer("b")
		server.started, server.Member = at, "a:1"
		return server
	}
	elsewhere := func(at time.Time) *server {
		server := restarted(at)
		server.Member = ""
		return server
	}
	again := func(time.Time) *server {
		server := oldServer("a").promote("q")
		server.Member = "a:1"
		return server
	}
	for name, c := range map[string]struct {
		next            func(at time.Time) *server
		seen, reliedFor time.Duration
		want            reign.Move
	}{
		"the key outlasts the lag and a fresh answer": {promoted, 2 * s, 10 * s, reign.Safe},
		"it falls short":                      {promoted, 3 * s, 10 * s, reign.KeepOldKey},
		"a short TTL":                         {promoted, s / 2, s, reign.KeepOldKey},
		"a primary could lie in between":      {promoted, 6 * s, 10 * s, reign.Unsafe},
		"a new server behind one address":     {elsewhere, 9 * s, 10 * s, reign.Unsafe},
		"it is promoted again, after another": {again, 9 * s, 10 * s, reign.Unsafe},
		"the old primary itself restarted":    {restarted, 9 * s, 10 * s, reign.Safe},
	} {
		holder, now := new(client), start.Add(c.seen)
		old := oldServer("a").promote("p")
		old.Member = "a:1"
		from := holder.meet(old, start)
		move, grantsUntil := need.Move(reign.Backing{From: from, Sent: start, Until: start.Add(c.reliedFor)}, holder.meet(c.next(now), now), now)
		assert.Equal(t, c.want, move, name)
		assert.Equal(t, now.Add(lag+2*s), grantsUntil, name)
	}
}

func TestAfterTwoMovesOnlyTheKeysLifeCounts(t *testing.T) {
	for reliedFor, want := range map[time.Duration]reign.Move{9 * time.Second: reign.Safe, 8 * time.Second: reign.Unsafe} {
		holder, now := new(client), start.Add(time.Second)
		from := holder.meet(oldServer("a").promote("p"), start)
		holder.meet(oldServer("b").promote("q"), start)
		move, _ := need.Move(reign.Backing{From: from, Sent: start, Until: start.Add(reliedFor)}, holder.meet(oldServer("c").promote("r"), now), now)
		assert.Equal(t, want, move, reliedFor)
	}
}
