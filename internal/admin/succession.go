package admin

import (
	"time"

	"github.com/goredlock/go-redlock/internal/format"
	"github.com/goredlock/go-redlock/quorum"
)

const (
	// lookEvery is the slow poll behind the leaders' messages.
	lookEvery = time.Second
	// proclaimWithin is how long a new holder has to proclaim its term. After that it is taken
	// for one that never will, such as a leader of the first version. Until it has its token,
	// the fencing mark is its forerunner's.
	proclaimWithin = 500 * time.Millisecond
	// expirySlack puts a look after a key's expiry, which a node rounds down to a millisecond.
	expirySlack = 2 * time.Millisecond
)

// Leader is who leads. The zero value is nobody, and a zero Term is one that is not known.
type Leader struct {
	Label string
	Term  int64
}

// Succession works out who leads from one sight after another. It does no I/O.
type Succession struct {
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
	sight   Sight     // the last in which it had one
}

// See takes in a sight, and returns when to look again if no news comes.
func (s *Succession) See(sight Sight, now time.Time) (next time.Time) {
	h := &s.holder
	value, count := sight.commonest()
	switch {
	case quorum.Enough(count, len(sight)) && !s.isPast(sight, value):
		s.confirm(sight, value, now)
	case !now.Before(h.expires), sight.rulesOut(h.value, h.sight):
		h.expires = time.Time{}
	}
	h.ended = h.ended || sight.record(h.value).Ended

	if s.answered.IsZero() && sight.answered() {
		s.answered = now
	}
	// The first state is not to be "nobody" just because a holder has yet to proclaim its term.
	if !s.answered.IsZero() && (!h.isAwaited(now) || now.Sub(s.answered) >= proclaimWithin) {
		s.known = true
	}

	next = now.Add(lookEvery)
	if h.isLive() && h.expires.Before(next) {
		next = h.expires
	}
	if due := h.since.Add(proclaimWithin); h.isAwaited(now) && due.Before(next) {
		next = due
	}
	return next
}

// Leader returns who led at the last sight, which was taken in at now. It is not known
// until a majority has answered.
func (s *Succession) Leader(now time.Time) (leader Leader, known bool) {
	if h := &s.holder; h.isLive() && !h.isAwaited(now) {
		value, _ := format.ParseValue(h.value)
		leader = Leader{Label: value.Label, Term: h.term}
	}
	return leader, s.known
}

// isPast reports whether a hold's term has been succeeded, as on a replica that lagged.
func (s *Succession) isPast(sight Sight, value string) bool {
	term := sight.record(value).Number
	return value != s.holder.value && term != 0 && term < s.highest
}

// confirm notes that a majority has a hold.
func (s *Succession) confirm(sight Sight, value string, now time.Time) {
	h := &s.holder
	if value != h.value {
		*h = holder{value: value, since: now}
	}
	left := sight.left(value)
	if left < 0 { // somebody has removed the key's expiry
		left = lookEvery
	}
	h.sight, h.expires = sight, now.Add(left+expirySlack)

	if term := sight.record(value).Number; term >= s.highest && term != 0 {
		h.term = term
	} else if token := sight.token(value); token > s.highest && now.Sub(h.since) >= proclaimWithin {
		h.term = token
	}
	s.highest = max(s.highest, h.term)
}

func (h *holder) isLive() bool { return !h.ended && !h.expires.IsZero() }

// isAwaited reports whether the holder may be about to proclaim its term.
func (h *holder) isAwaited(now time.Time) bool {
	return h.isLive() && h.term == 0 && now.Sub(h.since) < proclaimWithin
}
