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
	heir := oldServer(to)
	heir.History, heir.Sighting = old.History, old.Sighting
	heir.promote("promotion-of-" + to)
	old.History, old.EarlierHistory, old.Promotion = heir.History, old.History, ""
	return heir
}

func primary(now time.Time) *server {
	s := oldServer("a")
	s.Replicated = true
	new(client).meet(s, now)
	return s
}

func TestOnlyAFailoverThatLostNothingHasNoGrace(t *testing.T) {
	now := start.Add(time.Hour)
	for name, spoil := range map[string]func(heir, follower *reign.Report){
		"":                              func(_, _ *reign.Report) {},
		"a sibling, or a restart":       func(_, follower *reign.Report) { follower.Process = "c" },
		"an eviction on the old one":    func(_, follower *reign.Report) { follower.Evicted = "1" },
		"an eviction on the new one":    func(heir, _ *reign.Report) { heir.Evicted = "1" },
		"a full resync":                 func(_, follower *reign.Report) { follower.EarlierHistory = "" },
		"it follows another":            func(_, follower *reign.Report) { follower.History = "x" },
		"a failover in between":         func(heir, follower *reign.Report) { heir.EarlierHistory, follower.EarlierHistory = "x", "x" },
		"the new one's clock is ahead":  func(_, follower *reign.Report) { follower.Clock -= 3000 },
		"the clocks cannot be compared": func(_, follower *reign.Report) { follower.Asked = now.Add(-time.Second) },
	} {
		old := primary(start)
		heir := handOver(old, "b")
		r := new(client).meet(heir, now)
		require.Error(t, need.Bar(r, now), name)

		said, follower := heir.report(now), old.report(now)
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
		now, heir, c := start.Add(time.Duration(i+1)*time.Second), handOver(old, to), new(client)
		var proved bool
		c.known, proved = rules.Inherit(*c.meet(heir, now), heir.report(now), old.report(now))
		require.True(t, proved)
		assert.Equal(t, start.Add(lag), c.meet(heir, now).Since())
		assert.Equal(t, start.Add(lag), new(client).meet(heir, now).Since())
		old = heir
	}
}
