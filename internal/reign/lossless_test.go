package reign_test

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/goredlock/go-redlock/internal/reign"
)

// handOver returns the server that old has handed over to, and makes old follow it.
func handOver(old *server, to string) *server {
	promoted := oldServer(to)
	promoted.History, promoted.Sighting = old.History, old.Sighting
	promoted.promote("promotion-of-" + to)
	old.History, old.EarlierHistory, old.Promotion = promoted.History, old.History, ""
	return promoted
}

func primary(now time.Time) *server {
	s := oldServer("a")
	s.Replicated = true
	new(client).meet(s, now)
	return s
}

func TestOnlyAFailoverThatLostNothingHasNoGrace(t *testing.T) {
	now := start.Add(time.Hour)
	for name, spoil := range map[string]func(promoted, follower *reign.Report){
		"":                              func(_, _ *reign.Report) {},
		"a sibling, or a restart":       func(_, follower *reign.Report) { follower.Process = "c" },
		"an eviction on the old one":    func(_, follower *reign.Report) { follower.Evicted = "1" },
		"an eviction on the new one":    func(promoted, _ *reign.Report) { promoted.Evicted = "1" },
		"a full resync":                 func(_, follower *reign.Report) { follower.EarlierHistory = "" },
		"it follows another":            func(_, follower *reign.Report) { follower.History = "x" },
		"a failover in between":         func(promoted, follower *reign.Report) { promoted.EarlierHistory, follower.EarlierHistory = "x", "x" },
		"the new one's clock is ahead":  func(_, follower *reign.Report) { follower.Clock -= 3000 },
		"the clocks cannot be compared": func(_, follower *reign.Report) { follower.Asked = now.Add(-time.Second) },
	} {
		old := primary(start)
		promoted := handOver(old, "b")
		r := new(client).meet(promoted, now)
		require.Error(t, need.Bar(r, now), name)

		said, follower := promoted.report(now), old.report(now)
		spoil(said, follower)
		inherited, proved := rules.Inherit(*r, said, follower)
		assert.Equal(t, name == "", proved, name)
		assert.Equal(t, name == "", need.Bar(&inherited, now) == nil, name)
	}
}

func TestAnHeirKeepsWhatIsLeftOfTheOldGraceAndTellsOtherClients(t *testing.T) {
	old := oldServer("a").promote("p")
	new(client).meet(old, start)
	for i, to := range []string{"b", "c"} {
		now, promoted, c := start.Add(time.Duration(i+1)*time.Second), handOver(old, to), new(client)
		var proved bool
		c.known, proved = rules.Inherit(*c.meet(promoted, now), promoted.report(now), old.report(now))
		require.True(t, proved)
		assert.Equal(t, start.Add(lag), c.meet(promoted, now).Since())
		assert.Equal(t, start.Add(lag), new(client).meet(promoted, now).Since())
		old = promoted
	}
}
