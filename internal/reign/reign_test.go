package reign_test

import (
	"errors"
	"math/rand/v2"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/goredlock/go-redlock/clock"
	"github.com/goredlock/go-redlock/internal/reign"
)

const (
	horizon = 10 * time.Second
	lag     = 5 * time.Second
)

var (
	rules = reign.Rules{Horizon: horizon, Lag: lag, Drift: clock.Drift{Factor: 0.01, Fixed: 2 * time.Millisecond}}
	need  = rules.Need(horizon)
	start = time.Unix(1_000_000, 0)
)

// server is what INFO and the sighting would say. Its clock is an hour ahead of ours.
type server struct {
	reign.Report
	started time.Time
}

func oldServer(process string) *server {
	s := &server{started: start.Add(-24 * time.Hour)}
	s.Process, s.Evicted, s.HasUptime, s.History = process, "0", true, "history-of-"+process
	return s
}

func (s *server) promote(name string) *server {
	s.Promotion, s.History, s.EarlierHistory, s.Replicated = name, name, s.History, true
	return s
}

func (s *server) report(now time.Time) *reign.Report {
	said := s.Report
	said.Asked, said.Seen, said.Clock = now, now, now.Add(time.Hour).UnixMicro()
	said.Uptime = time.Duration(now.Unix()-s.started.Unix()) * time.Second
	return &said
}

// client keeps one shard's reign, as package transport does.
type client struct{ known reign.Reign }

// meet reads a server that the authority names, and stores the sighting there as text.
func (c *client) meet(s *server, now time.Time) *reign.Reign {
	said := s.report(now)
	c.known = rules.Next(&c.known, said, reign.Vouch{Asked: now, Answered: now}, false)
	if sighting, news := c.known.ToStore(said); news {
		s.Sighting = reign.ParseSighting(sighting.String())
	}
	return new(c.known)
}

func TestEveryWayOfForgettingBeginsAReign(t *testing.T) {
	now := start.Add(time.Second)
	for name, c := range map[string]struct {
		change func(*server)
		cause  reign.Cause
		since  time.Time
	}{
		"a restart":                {func(s *server) { s.Process, s.started = "b", now }, reign.Started, now},
		"a promotion":              {func(s *server) { s.promote("p") }, reign.Promoted, now.Add(lag)},
		"another process":          {func(s *server) { s.Process = "b" }, reign.Replaced, now.Add(lag)},
		"an eviction":              {func(s *server) { s.Evicted = "1" }, reign.Evicted, now},
		"a replica, with acks":     {func(s *server) { s.Epoch = "2" }, reign.Attached, now},
		"a restart, with replicas": {func(s *server) { s.Process, s.started, s.Replicated = "b", now, true }, reign.Started, now.Add(lag)},
	} {
		s, witness := oldServer("a"), new(client)
		before := witness.meet(s, start)
		require.NoError(t, need.Bar(before, start), name)
		require.Zero(t, s.Sighting, "%s: a lone server needs no sighting", name)

		c.change(s)
		after := witness.meet(s, now)
		assert.Greater(t, after.Number, before.Number, name)
		assert.Equal(t, c.cause, after.Cause(), name)
		assert.Equal(t, c.since, after.Since(), name)
		assert.True(t, after.Witnessed, name)

		later := new(client).meet(s, now.Add(3*time.Second))
		assert.WithinRange(t, later.Since(), c.since, c.since.Add(time.Second), "%s: for a client that comes later", name)
		assert.False(t, later.Witnessed, name)
	}
}

func TestARestartDuringASlowReplyIsStillARestart(t *testing.T) {
	slow := oldServer("a").report(start)
	slow.Seen = start.Add(time.Second)
	c, restarted := client{rules.Next(new(reign.Reign), slow, reign.Vouch{}, false)}, oldServer("b")
	restarted.started = start.Add(time.Millisecond)
	assert.Equal(t, reign.Started, c.meet(restarted, start.Add(time.Second/2)).Cause())
}

func TestACountOfEvictionsThatFallsBeginsAReign(t *testing.T) {
	s, now := oldServer("a"), start.Add(time.Hour)
	s.Evicted = "5"
	new(client).meet(s, start)
	s.Evicted = "0"
	assert.Equal(t, now, new(client).meet(s, now).Since())
}

func TestAnEvictionDoesNotCutAPromotionsLagShort(t *testing.T) {
	s, witness := oldServer("a").promote("p"), new(client)
	witness.meet(s, start)
	s.Evicted = "1"
	for _, c := range []*client{new(client), witness} {
		assert.Equal(t, start.Add(lag), c.meet(s, start.Add(time.Second)).Since())
	}
}

func TestAServerThatHidesPromotionsIsNewUntilItHasASighting(t *testing.T) {
	a, b, idle := oldServer("a"), oldServer("b"), new(client)
	a.HidesPromotion, b.HidesPromotion = true, true
	require.Equal(t, start.Add(lag), idle.meet(a, start).Since())
	require.Equal(t, start.Add(lag), new(client).meet(a, start.Add(time.Hour)).Since())

	b.Sighting = a.Sighting // as a replica has it
	require.Equal(t, start.Add(2*time.Hour+lag), new(client).meet(b, start.Add(2*time.Hour)).Since())
	a.Sighting = b.Sighting
	assert.Equal(t, start.Add(3*time.Hour+lag), idle.meet(a, start.Add(3*time.Hour)).Since(), "it has been a replica meanwhile")
}

func TestAPrimaryThatComesBackBeginsAReign(t *testing.T) {
	a, b, c, stayed := oldServer("a").promote("p"), oldServer("b").promote("q"), new(client), new(client)
	c.meet(a, start)
	stayed.meet(a, start)
	c.meet(b, start.Add(time.Hour))
	back := start.Add(2 * time.Hour)
	assert.Equal(t, back.Add(lag), c.meet(a, back).Since())
	assert.Equal(t, back.Add(lag), stayed.meet(a, back).Since(), "others go by the sighting")
}

func TestAClientThatWasIdleBelievesASightingFromItsAbsence(t *testing.T) {
	a, b, idle := oldServer("a").promote("p"), oldServer("b").promote("q"), new(client)
	idle.meet(a, start)
	new(client).meet(b, start.Add(time.Hour))
	assert.Equal(t, start.Add(time.Hour+lag), idle.meet(b, start.Add(2*time.Hour)).Since())
}

func TestAPromotionThatTheServerForgetsBeginsNoReign(t *testing.T) {
	s, c := oldServer("a").promote("p"), new(client)
	first := c.meet(s, start)
	s.Promotion = ""
	assert.Equal(t, first.Number, c.meet(s, start.Add(time.Hour)).Number)
}

func TestOnlyTheAuthorityLetsANewPrimaryBeDated(t *testing.T) {
	said := oldServer("a").promote("p").report(start)
	for name, vouch := range map[string]reign.Vouch{
		"no answer":                   {},
		"one from before the reading": {Asked: start.Add(-time.Millisecond), Answered: start},
	} {
		r := rules.Next(new(reign.Reign), said, vouch, false)
		require.True(t, r.Pending, name)
		assert.ErrorContains(t, need.Bar(&r, start.Add(time.Hour)), "may be an old primary", name)
		_, news := r.ToStore(said)
		assert.False(t, news, name)
	}
	answered := start.Add(time.Second)
	r := rules.Next(new(reign.Reign), said, reign.Vouch{Asked: start, Answered: answered}, false)
	assert.Equal(t, answered.Add(lag), r.Since())

	said.Unread = errors.New("LOADING")
	assert.True(t, rules.Next(new(reign.Reign), said, reign.Vouch{Asked: start, Answered: start}, false).Pending)
}

// If it did, a grace that a caller has just waited out would begin again.
func TestARestartIsDatedWithinASecondAndNeverLaterThanBefore(t *testing.T) {
	dice := rand.New(rand.NewPCG(1, 2))
	for range 1000 {
		s, c := oldServer("a"), new(client)
		s.started = start.Add(time.Duration(dice.Int64N(1e6)) * time.Microsecond)
		last, now := s.started.Add(time.Second), s.started
		for range 5 {
			now = now.Add(time.Duration(dice.Int64N(2e6)) * time.Microsecond)
			since := c.meet(s, now).Since()
			require.WithinRange(t, since, s.started, last)
			last = since
		}
	}
}

func TestADateFromBeforeTheClockWasSetBackCostsOneGrace(t *testing.T) {
	s := oldServer("a").promote("p")
	new(client).meet(s, start.Add(time.Hour))
	r := rules.Next(new(reign.Reign), s.report(start), reign.Vouch{}, false)
	assert.Equal(t, start.Add(lag), r.Since())
	assert.Zero(t, r.Vouched, "and its vouch is not believed")
}

func TestASightingIsReadAsItWasWritten(t *testing.T) {
	const text = "a 7 8 p 0 - h b 1 g 6 true"
	want := reign.Sighting{
		Mark: reign.Mark{Process: "a", Promotion: "p", Evicted: "0"}, Since: 7, Vouched: 8,
		History: "h", Prior: reign.Prior{Process: "b", Evicted: "1", History: "g", Since: 6}, Inherited: true,
	}
	assert.Equal(t, text, want.String())
	assert.Equal(t, want, reign.ParseSighting(text+" and a later release's words"))
	assert.Zero(t, reign.ParseSighting("something else"))
}

func TestASlotTakesTheYoungerReign(t *testing.T) {
	r := new(client).meet(oldServer("a"), start).WithSlot(start)
	assert.ErrorContains(t, need.Bar(&r, start.Add(horizon)), "slot")
	assert.NoError(t, need.Bar(&r, start.Add(need.Grace)))
}
