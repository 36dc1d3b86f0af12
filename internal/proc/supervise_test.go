package proc

import (
	"context"
	"errors"
	"os"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"go.uber.org/goleak"
)

var errLost = errors.New("lost")

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

// fakeRun is a lock with a TTL of 10 s, and a command that only SIGKILL ends.
type fakeRun struct {
	ctx          context.Context
	start        time.Time
	renewals     []time.Duration
	end          chan Exit
	termed, dead time.Duration
	guardKillsAt time.Time
}

func (s *fakeRun) Context() context.Context { return s.ctx }
func (s *fakeRun) empty() bool              { return s.dead != 0 }
func (s *fakeRun) forward(os.Signal)        {}
func (s *fakeRun) terminate()               { s.termed = time.Since(s.start) }

func (s *fakeRun) setDeadline(at time.Time) { s.guardKillsAt = at }

func (s *fakeRun) kill() {
	if s.dead == 0 {
		s.dead = time.Since(s.start)
		s.end <- Exit{137, os.Kill}
	}
}

func (s *fakeRun) Until() time.Time {
	var last time.Duration
	for _, at := range s.renewals {
		if at <= time.Since(s.start) {
			last = at
		}
	}
	return s.start.Add(last + 10*time.Second)
}

func (s *fakeRun) supervisor() *supervisor {
	sup := newSupervisor(s, Config{Grace: 3 * time.Second, LongestValidity: 10 * time.Second})
	s.guardKillsAt = sup.deadline
	return sup
}

func TestTheGuardsKillIsALossEvenIfTheLockWasRenewed(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s := &fakeRun{ctx: t.Context(), start: time.Now(), renewals: []time.Duration{4 * time.Second}, end: make(chan Exit, 1)}
		sup := s.supervisor()
		time.Sleep(time.Until(s.guardKillsAt)) // stopped before it could tell the guard
		s.kill()
		_, err := sup.run(s, s.end)
		assert.ErrorIs(t, err, ErrNotRenewed)
	})
}

func TestSignalsComeBeforeTheEndOfValidity(t *testing.T) {
	const ms = time.Millisecond
	for name, c := range map[string]struct {
		renewals           []time.Duration
		lostAt, term, kill time.Duration
		err                error
	}{
		"never renewed":         {nil, time.Hour, 6750 * ms, 9750 * ms, ErrNotRenewed},
		"renewed just in time":  {[]time.Duration{6700 * ms}, time.Hour, 13450 * ms, 16450 * ms, ErrNotRenewed},
		"renewed after SIGTERM": {[]time.Duration{7000 * ms}, time.Hour, 6750 * ms, 9750 * ms, ErrNotRenewed},
		"lost early":            {nil, 1234 * ms, 1234 * ms, 4234 * ms, errLost},
	} {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				ctx, cancel := context.WithTimeoutCause(t.Context(), c.lostAt, errLost)
				defer cancel()
				s := &fakeRun{ctx: ctx, start: time.Now(), renewals: c.renewals, end: make(chan Exit, 1)}
				_, err := s.supervisor().run(s, s.end)
				assert.ErrorIs(t, err, c.err)
				assert.Equal(t, c.term, s.termed)
				assert.Equal(t, c.kill, s.dead)
			})
		})
	}
}

func TestALongGraceIsCutToHalfTheValidityAtALoss(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		ctx, cancel := context.WithTimeoutCause(t.Context(), time.Second, errLost)
		defer cancel()
		s := &fakeRun{ctx: ctx, start: time.Now(), end: make(chan Exit, 1)}
		sup := s.supervisor()
		sup.Grace = 30 * time.Second
		_, err := sup.run(s, s.end)
		assert.ErrorIs(t, err, errLost)
		assert.Equal(t, 6*time.Second, s.dead)
	})
}
