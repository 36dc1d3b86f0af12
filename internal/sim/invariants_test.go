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

	"github.com/goredlock/go-redlock/redlock"
	"github.com/goredlock/go-redlock/scripts"
)

const markSuffix = ":fence" + scripts.ReservedSuffix

// hold is one lock that a client was given.
type hold struct {
	*redlock.Lock
	who    string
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
		w.checkKeys(h, name, until, func(s *server) bool { return s.lostDataSince(until.Add(-w.ttl)) || s.keeps(name, until) },
			"a majority keeps its key")
	}
	if h.live() && time.Now().After(h.Until()) {
		w.violate("%s has not been told, though Until was %s", h.who, w.stamp(until))
	}
}

// checkVoters holds a new lock to the restart rule: a node that was restarted within a
// TTL before the round was sent may have forgotten a lock, and cannot be needed.
func (w *world) checkVoters(h *hold) {
	until := h.Until()
	sent := until.Add(-w.ttl)
	for _, name := range h.names {
		w.checkKeys(h, name, until, func(s *server) bool {
			return s.lostDataSince(sent) || (s.keeps(name, until) && !s.lostDataSince(sent.Add(-w.ttl)))
		}, "a majority that is not young keeps its key")
	}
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

// keeps reports whether the node has a holder's key that lasts until then, in true time.
func (s *server) keeps(key string, until time.Time) bool {
	store := s.Miniredis()
	value, err := store.Get(key)
	left := time.Duration(float64(store.TTL(key)) / s.rate)
	return err == nil && !strings.HasPrefix(value, "rl1-turn:") && left >= time.Until(until)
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

// fence takes a token, which must be above all that were returned before the call,
// unique, and remembered by a majority.
func (w *world) fence(h *hold) {
	began := time.Now()
	floor := map[string]int64{}
	w.ledger.mu.Lock()
	for _, name := range h.names {
		floor[name] = slices.Max(append([]int64{0}, w.ledger.tokens[name]...))
	}
	w.ledger.mu.Unlock()

	ctx, cancel := context.WithTimeout(context.Background(), w.ttl)
	defer cancel()
	token, err := h.Fence(ctx)
	if err != nil {
		w.logf("%s gets no token: %v", h.who, err)
		return
	}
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
	text, _ := s.Miniredis().Get(name + "{" + name + "}" + markSuffix)
	mark, _ := strconv.ParseInt(text, 10, 64) // zero if the key is missing
	return mark
}

// checkNothingLeft waits out every key but the marks, and then the marks.
func (w *world) checkNothingLeft() {
	const placeLife, markLife = 2 * time.Second, 62 * time.Second
	time.Sleep(w.ttl + placeLife)
	for n, s := range w.servers {
		for _, key := range s.Miniredis().Keys() {
			if !strings.HasSuffix(key, markSuffix) {
				w.violate("n%d still has %q", n, key)
			}
		}
	}
	time.Sleep(markLife)
	for n, s := range w.servers {
		if keys := s.Miniredis().Keys(); len(keys) > 0 {
			w.violate("n%d keeps %q for good", n, keys)
		}
	}
}
