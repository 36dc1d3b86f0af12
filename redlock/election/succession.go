package election

import (
	"time"

	"github.com/goredlock/go-redlock/internal/format"
	"github.com/goredlock/go-redlock/quorum"
)

const (
	// pollEvery is the slow poll behind the leaders' messages.
	pollEvery = time.Second
	// proclaimWithin is how long a new holder has to proclaim its term. After that it is taken
	// for one that never will, as it has the lock without campaigning.
	proclaimWithin = 500 * time.Millisecond
	// expirySlack puts a reading after a key's expiry, which a node rounds down to a millisecond.
	expirySlack = 2 * time.Millisecond
)

// succession works out who leads from one reading after another. It does no I/O.
type succession struct {
	holder   holder    // the last hold that was seen on a majority
	highest  int64     // of the terms so far
	answered time.Time // when a majority first did
	known    bool
}

// holder is one hold, as a follower knows it.
type holder struct {
	value   string
	term    int64
	ended   bool // for good
	since   time.Time
	expires time.Time // unless it is renewed; zero while it has no majority
	read    reading   // the last in which it had one
}

// see takes in a reading, and returns when to read again if no news comes.
func (s *succession) see(read reading, now time.Time) (next time.Time) {
	h := &s.holder
	value, count := read.commonest()
	switch {
	case quorum.Enough(count, len(read)) && !s.isPast(read, value):
		s.confirm(read, value, now)
	case !now.Before(h.expires), read.rulesOut(h.value, h.read):
		h.expires = time.Time{}
	}
	h.ended = h.ended || read.record(h.value).ended

	if s.answered.IsZero() && read.answered() {
		s.answered = now
	}
	// The first state is not to be "nobody" just because a holder has yet to proclaim its term.
	if !s.answered.IsZero() && (!h.isAwaited(now) || now.Sub(s.answered) >= proclaimWithin) {
		s.known = true
	}

	next = now.Add(pollEvery)
	if h.isLive() && h.expires.Before(next) {
		next = h.expires
	}
	if due := h.since.Add(proclaimWithin); h.isAwaited(now) && due.Before(next) {
		next = due
	}
	return next
}

// leader returns who led at the last reading, which was taken in at now. It is not known
// until a majority has answered.
func (s *succession) leader(now time.Time) (leader State, known bool) {
	if h := &s.holder; h.isLive() && !h.isAwaited(now) {
		value, _ := format.ParseValue(h.value)
		leader = State{Label: value.Label, Term: h.term}
	}
	return leader, s.known
}

// isPast reports whether a hold's term has been succeeded, as on a replica that lagged.
func (s *succession) isPast(read reading, value string) bool {
	term := read.record(value).term
	return value != s.holder.value && term != 0 && term < s.highest
}

// confirm notes that a majority has a hold.
func (s *succession) confirm(read reading, value string, now time.Time) {
	h := &s.holder
	if value != h.value {
		*h = holder{value: value, since: now}
	}
	left := read.left(value)
	if left < 0 { // somebody has removed the key's expiry
		left = pollEvery
	}
	h.read, h.expires = read, now.Add(left+expirySlack)

	if term := read.record(value).term; term >= s.highest && term != 0 {
		h.term, s.highest = term, term
	}
}

func (h *holder) isLive() bool { return !h.ended && !h.expires.IsZero() }

// isAwaited reports whether the holder may be about to proclaim its term.
func (h *holder) isAwaited(now time.Time) bool {
	return h.isLive() && h.term == 0 && now.Sub(h.since) < proclaimWithin
}
