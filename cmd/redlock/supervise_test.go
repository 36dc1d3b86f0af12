package main

import (
	"context"
	"os"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"

	"github.com/goredlock/go-redlock/redlock"
)

// scene is a lock with a TTL of 10 s, and a command that only SIGKILL ends.
type scene struct {
	ctx          context.Context
	start        time.Time
	renewals     []time.Duration
	end          chan ending
	termed, dead time.Duration
	guardKillsAt time.Time
}

func (s *scene) Context() context.Context { return s.ctx }
func (s *scene) ended() <-chan ending     { return s.end }
func (s *scene) empty() bool              { return s.dead != 0 }
func (s *scene) forward(os.Signal)        {}
func (s *scene) terminate()               { s.termed = time.Since(s.start) }

func (s *scene) setDeadline(at time.Time) { s.guardKillsAt = at }

func (s *scene) kill() {
	if s.dead == 0 {
		s.dead = time.Since(s.start)
		s.end <- ending{code: 137, bySignal: true}
	}
}

func (s *scene) Until() time.Time {
	var last time.Duration
	for _, at := range s.renewals {
		if at <= time.Since(s.start) {
			last = at
		}
	}
	return s.start.Add(last + 10*time.Second)
}

func (s *scene) supervisor() *supervisor {
	margin := killMargin(10 * time.Second)
	s.guardKillsAt = s.Until().Add(-margin)
	return &supervisor{lock: s, group: s, grace: 3 * time.Second, margin: margin, deadline: s.guardKillsAt}
}

func TestTheGuardsKillIsALossEvenIfTheLockWasRenewed(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s := &scene{ctx: t.Context(), start: time.Now(), renewals: []time.Duration{4 * time.Second}, end: make(chan ending, 1)}
		sup := s.supervisor()
		time.Sleep(time.Until(s.guardKillsAt)) // stopped before it could tell the guard
		s.kill()
		assert.ErrorIs(t, sup.run(nil), errCutShort)
	})
}

func TestSignalsComeBeforeTheEndOfValidity(t *testing.T) {
	const ms = time.Millisecond
	for name, c := range map[string]struct {
		renewals           []time.Duration
		lostAt, term, kill time.Duration
		err                error
	}{
		"never renewed":         {nil, time.Hour, 6750 * ms, 9750 * ms, errCutShort},
		"renewed just in time":  {[]time.Duration{6700 * ms}, time.Hour, 13450 * ms, 16450 * ms, errCutShort},
		"renewed after SIGTERM": {[]time.Duration{7000 * ms}, time.Hour, 6750 * ms, 9750 * ms, errCutShort},
		"lost early":            {nil, 1234 * ms, 1234 * ms, 4234 * ms, redlock.ErrLost},
	} {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				ctx, cancel := context.WithTimeoutCause(t.Context(), c.lostAt, redlock.ErrLost)
				defer cancel()
				s := &scene{ctx: ctx, start: time.Now(), renewals: c.renewals, end: make(chan ending, 1)}
				assert.ErrorIs(t, s.supervisor().run(nil), c.err)
				assert.Equal(t, c.term, s.termed)
				assert.Equal(t, c.kill, s.dead)
			})
		})
	}
}
