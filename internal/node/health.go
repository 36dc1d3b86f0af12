package node

import (
	"slices"
	"time"

	"github.com/goredlock/go-redlock/clock"
	"github.com/goredlock/go-redlock/internal/pause"
	"github.com/goredlock/go-redlock/internal/transport"
)

const (
	// retrySoon is the pause before a server that is down is probed, or releases that
	// failed are sent again. It is short because holders must reclaim on a server that is back.
	retrySoon = 50 * time.Millisecond
	// The pause doubles this many times while the server answers with errors.
	maxDoublings = 4
	// maxOwed bounds the releases kept for a failing server. Past it, keys are left to expire.
	maxOwed = 1 << 17
)

// health is what is known of a server. While it is down or being probed, requests are
// answered Unknown at once. So a silent server is waited for only once, and nothing
// piles up behind it.
//
//	any state   a batch succeeds                    up
//	any state   a batch fails, or takes too long    down
//	down        the pause has passed                probing
//	any state   the client is closed                closed, for good
type health uint8

const (
	connecting health = iota // no batch has ended yet
	up
	down
	probing // down, and due for an empty batch that tests it
	closed
)

func (h health) failing() bool { return h == down || h == probing }

// needsProbe reports whether a batch must leave even if there is nothing to send.
func (h health) needsProbe() bool { return h == connecting || h == probing }

// The methods below need s.mu.

// become is the one place where a server's health changes. err is why it is down or closed.
func (s *Server) become(next health, err error) {
	was := s.health
	if was == closed || (was == up && next == up) {
		return
	}
	s.health = next
	switch next {
	case up:
		if was.failing() {
			s.node.set.Log.Info("redlock: node is up", "node", s.node.Name())
			pause.Signal(s.node.set.news) // a reclaim that left while it was being probed was refused
		}
		s.refusal, s.doublings = nil, 0
		s.resendOwed()
	case down:
		if !was.failing() {
			s.node.set.Log.Warn("redlock: node is down", "node", s.node.Name(), "error", err)
		}
		s.refusal, s.pollDue = unknown(err), false
		s.node.ReportFailure(s.shard)
		s.retryLater()
	case closed:
		s.refusal, s.owed, s.pollDue = unknown(err), nil, false
		s.retry.Stop()
		s.idle.Broadcast()
	default:
	}
	s.refuses.Store(s.refusal != nil)
	pause.Signal(s.node.set.settled)
}

// owe keeps an entry that failed for later, if it is a release that has work to do.
func (s *Server) owe(e entry) {
	if e.Kind.frees() && s.health != closed && len(s.owed) < maxOwed && e.needless(s.node.index, retrySoon) == nil {
		s.owed = append(s.owed, entry{Request: e.Request, notified: true, number: e.number})
		s.retryLater()
	}
}

func (s *Server) resendOwed() {
	// Batches fail in any order, and an Undo that followed its Leave would put the place back.
	slices.SortStableFunc(s.owed, byNumber)
	for _, e := range s.owed {
		s.queue.push(e, s.room() == 1)
	}
	s.owed = nil
}

func (s *Server) retryLater() {
	if s.retrying {
		return
	}
	after := retrySoon
	if s.refusal == nil || transport.Refused(s.refusal.Err) {
		after <<= s.doublings
		s.doublings = min(s.doublings+1, maxDoublings)
	}
	s.retrying = true
	s.retry.Reset(after)
}

// dropExpiredReleases forgets the releases whose keys have expired by themselves.
func (s *Server) dropExpiredReleases() {
	now := s.node.set.Now()
	if now.Sub(s.owedChecked) >= time.Second { // there can be very many
		s.owedChecked = now
		s.owed = slices.DeleteFunc(s.owed, func(e entry) bool { return clock.Left(now, e.Deadline) <= 0 })
	}
}
