package sim

import (
	"context"
	"errors"
	"slices"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/goredlock/go-redlock/internal/format"
	"github.com/goredlock/go-redlock/redlock"
	"github.com/goredlock/go-redlock/scripts"
)

// hold is one lock that a client was given.
type hold struct {
	*redlock.Lock
	who    string
	label  string // ends its value on the nodes
	began  time.Time
	names  []string
	shared bool
	// forced is set before a forced release, which voids the hold without telling it.
	forced atomic.Bool
}

// live reports whether the holder may rightly believe that it holds the lock.
func (h *hold) live() bool { return h.Context().Err() == nil && !h.forced.Load() }

// ledger is what the clients were given.
type ledger struct {
	mu     sync.Mutex
	holds  []*hold
	tokens map[string][]int64 // by name
}

// admit records a new hold, and checks it against all whose holders have not been
// told of an end. So a holder that is told late counts as an overlap.
func (w *world) admit(h *hold, together func(holds []*hold) bool) {
	w.logf("%s holds %v until %s", h.who, h.names, w.stamp(h.Until()))
	w.ledger.mu.Lock()
	defer w.ledger.mu.Unlock()
	h.began = time.Now()
	w.ledger.holds = append(w.ledger.holds, h)
	for _, name := range h.names {
		var live []*hold
		var holders []string
		for _, other := range w.ledger.holds {
			if other.live() && slices.Contains(other.names, name) {
				live, holders = append(live, other), append(holders, other.who)
			}
		}
		if !together(live) {
			w.violate("%v hold %q at once", holders, name)
		}
	}
}

// checkValidity compares Until with the keys. The round behind it was sent less than a
// TTL before it, so a node that has lost its data since may have been one of its majority.
func (w *world) checkValidity(h *hold) {
	until := h.Until()
	for _, name := range h.names {
		w.checkKeys(h, name, until, func(s *server) bool { return s.lostDataSince(until.Add(-w.ttl)) || s.keeps(h, name, until) },
			"a majority keeps its key")
	}
	if h.live() && time.Now().After(h.Until()) {
		w.violate("%s has not been told, though Until was %s", h.who, w.stamp(until))
	}
}

// checkVoters holds a new lock to the grace: a node that was restarted shortly
// before the round was sent may have forgotten a lock that is still relied on, and cannot be needed.
func (w *world) checkVoters(h *hold) {
	until := h.Until()
	for _, name := range h.names {
		sent := w.grantSent(h, name, until.Add(-w.reliance()))
		w.checkKeys(h, name, until, func(s *server) bool {
			return s.lostDataSince(sent) || (s.keeps(h, name, until) && !s.lostDataSince(sent.Add(-w.reliance())))
		}, "a majority that is past its grace keeps its key")
	}
}

// grantSent returns when the round that won a hold was sent, given that of its latest round. They differ
// if it was renewed while its minimum hold was being recorded. Its value tells the time, to 10 ms.
func (w *world) grantSent(h *hold, name string, latest time.Time) time.Time {
	var asked time.Time
	for _, s := range w.servers {
		stored, _ := s.Miniredis().Get(name)
		if v, ours := format.ParseValue(stored); ours && v.Label == h.label && v.Since.After(asked) { // failed attempts have its label too
			asked = v.Since
		}
	}
	if asked.IsZero() || latest.Sub(asked) <= 10*ms {
		return latest
	}
	return asked
}

func (w *world) checkKeys(h *hold, name string, until time.Time, backs func(*server) bool, claim string) {
	if backers := w.nodesThat(backs); len(backers) < w.majority() && h.live() {
		w.violate("%s holds %q until %s, which needs that %s so long; only nodes %v do", h.who, name, w.stamp(until), claim, backers)
	}
}

func (w *world) nodesThat(test func(*server) bool) (nodes []int) {
	for n, s := range w.servers {
		if test(s) {
			nodes = append(nodes, n)
		}
	}
	return nodes
}

// keeps reports whether the node has a hold on a name, and will until then in true time.
func (s *server) keeps(h *hold, name string, until time.Time) bool {
	store := s.Miniredis()
	value, _ := store.Get(name)
	left, found := store.TTL(name), strings.HasSuffix(value, h.label)
	if strings.HasPrefix(value, "rl1-group:") {
		holders := sideKey(name, "holders")
		members, _ := store.ZMembers(holders)
		for _, member := range members {
			if strings.HasSuffix(member, h.label) { // so may those of its failed attempts
				expiry, _ := store.ZScore(holders, member)
				lasts := min(left, time.UnixMilli(int64(expiry)).Sub(s.clock()))
				found = found || float64(lasts) >= s.rate*float64(time.Until(until))
			}
		}
	}
	return found && float64(left) >= s.rate*float64(time.Until(until))
}

func sideKey(name, kind string) string {
	return name + "{" + name + "}:" + kind + scripts.ReservedSuffix
}

// checkLoss makes sure that a lost lock stays lost.
func (w *world) checkLoss(h *hold) {
	cause, until := context.Cause(h.Context()), h.Until()
	w.logf("%s is told: %v", h.who, cause)
	if !errors.Is(cause, redlock.ErrLost) {
		w.violate("%s's context ended with %v, not ErrLost", h.who, cause)
	}
	if err := h.Extend(context.Background()); !errors.Is(err, redlock.ErrLost) || h.Until().After(until) {
		w.violate("%s extended a lost lock: %v", h.who, err)
	}
}

// fence takes a token and checks it.
func (w *world) fence(h *hold) {
	began, floor := time.Now(), w.highestTokens(h)
	ctx, cancel := context.WithTimeout(context.Background(), w.ttl)
	defer cancel()
	if token, err := h.Fence(ctx); err != nil {
		w.logf("%s gets no token: %v", h.who, err)
	} else {
		w.recordToken(h, token, began, floor)
	}
}

// highestTokens returns the highest token so far for each of a hold's names.
func (w *world) highestTokens(h *hold) map[string]int64 {
	w.ledger.mu.Lock()
	defer w.ledger.mu.Unlock()
	highest := map[string]int64{}
	for _, name := range h.names {
		highest[name] = slices.Max(append([]int64{0}, w.ledger.tokens[name]...))
	}
	return highest
}

// recordToken checks a token that was asked for at began: it must be above the floor,
// unique, and remembered by a majority.
func (w *world) recordToken(h *hold, token int64, began time.Time, floor map[string]int64) {
	w.logf("%s gets token %d", h.who, token)

	w.ledger.mu.Lock()
	defer w.ledger.mu.Unlock()
	if w.ledger.tokens == nil {
		w.ledger.tokens = map[string][]int64{}
	}
	for _, name := range h.names {
		if token <= floor[name] || slices.Contains(w.ledger.tokens[name], token) {
			w.violate("%s got token %d for %q after %v", h.who, token, name, w.ledger.tokens[name])
		}
		w.ledger.tokens[name] = append(w.ledger.tokens[name], token)
		marked := w.nodesThat(func(s *server) bool { return s.lostDataSince(began) || s.mark(name) >= token })
		if len(marked) < w.majority() {
			w.violate("%s got token %d for %q, which only nodes %v remember", h.who, token, name, marked)
		}
	}
}

// mark returns the highest token that the node has accepted for a name, or zero.
func (s *server) mark(name string) int64 {
	text, _ := s.Miniredis().Get(sideKey(name, "fence"))
	mark, _ := strconv.ParseInt(text, 10, 64) // zero if the key is missing
	return mark
}

// checkNothingLeft waits out the locks and their lines, and then the marks,
// tombstones and counts of callers, which are meant to last up to a minute longer.
func (w *world) checkNothingLeft() {
	const placeLife, markLife = 2 * time.Second, 62 * time.Second
	time.Sleep(2*w.ttl + placeLife) // a minimum hold is less than a TTL
	for n, s := range w.servers {
		for _, key := range s.Miniredis().Keys() {
			name, _, _ := strings.Cut(key, "{")
			lasting := []string{sideKey(name, "fence"), sideKey(name, "tombstones"), sideKey(name, "leader"), sideKey(name, "callers")}
			if !slices.Contains(lasting, key) && !strings.Contains(key, ":spent-") {
				w.violate("n%d still has %q", n, key)
			}
		}
	}
	w.checkNothingLeftAfter(markLife)
}

func (w *world) checkNothingLeftAfter(d time.Duration) {
	time.Sleep(d)
	for n, s := range w.servers {
		if keys := s.Miniredis().Keys(); len(keys) > 0 {
			w.violate("n%d keeps %q for good", n, keys)
		}
	}
}
