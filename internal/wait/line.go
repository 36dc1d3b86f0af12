package wait

import (
	"context"
	"math"
	"math/rand/v2"
	"strings"
	"time"

	"github.com/goredlock/go-redlock/internal/format"
	"github.com/goredlock/go-redlock/internal/pubsub"
	"github.com/goredlock/go-redlock/internal/round"
	"github.com/goredlock/go-redlock/quorum"
	"github.com/goredlock/go-redlock/scripts"
)

const (
	// heartbeat is about the longest pause between a waiter's attempts. They keep its place
	// alive and make up for a lost wake-up, so it is well within PLACE_LIFE and TURN_LIFE
	// in line.lua.
	heartbeat = 500 * time.Millisecond
	// Where no wake-up will come, the first waiter polls within these bounds.
	fastestPoll = 4 * time.Millisecond
	slowestPoll = 150 * time.Millisecond
	// gatherFor is how long after one node's wake-up the others get to follow.
	gatherFor = 2 * time.Millisecond
)

// standInLine asks for the lock each time that it may be our turn, until it is ours or the
// wait is over. Then it leaves the client's queue.
func (w *waiter) standInLine(ctx context.Context, key queueKey) state {
	if w.interrupted(ctx) == nil {
		w.place.id = format.NewPlace(w.id, w.places.Add(1), w.Kind, w.Label, w.since)
		w.askInTurn(ctx, key)
	}
	switch {
	case w.lease == nil:
		w.leaveLine()
		w.queues.leave(key, w.place.ticket)
	case w.Kind == format.Exclusive:
		w.queues.leave(key, 0)
	default:
		w.queues.leaveWithParty(key, max(w.place.ticket, w.place.proposal), w.roomForParty())
	}
	return done
}

func (w *waiter) askInTurn(ctx context.Context, key queueKey) {
	channels := make([]string, len(w.Names))
	for i, name := range w.Names {
		channels[i] = scripts.Channel(w.leases.Prefix+name, w.id)
	}
	listener := w.hub.Listen(channels, w.place.id)
	defer listener.Stop()
	w.poller.standing.Add(1)
	defer w.poller.standing.Add(-1)

	var seen lastSeen
	moved := time.Now() // when the line last did
	for waited := false; ; waited = true {
		listener.Reset()
		if w.try(ctx, scripted) {
			if waited {
				w.contended.add(key)
			}
			return
		}
		if w.full || w.interrupted(ctx) != nil {
			return
		}
		w.queues.report(key, w.last, w.place.id)
		before := seen
		seen = seenIn(w.last)
		if seen.ahead != before.ahead || seen.slotMayBeFree != before.slotMayBeFree {
			moved = time.Now()
		}
		if w.place.disputed || (seen.slotMayBeFree && !before.slotMayBeFree) {
			continue // at once, to put the same ticket on every node, or to ask for that slot
		}
		if !w.sleepUntilRetry(ctx, listener, seen, time.Since(moved)) {
			return
		}
	}
}

// sleepUntilRetry sleeps until the next attempt. In a crowd, it leaves it to the poller to say when that is.
func (w *waiter) sleepUntilRetry(ctx context.Context, listener *pubsub.Listener, seen lastSeen, still time.Duration) bool {
	heard := listener.IsHeard()
	holder, idle := w.idlesBehind(seen)
	if !idle {
		return w.sleep(ctx, listener, seen.pause(heard, still))
	}
	every, key := heartbeat, w.leases.Prefix+w.Names[0]
	if !heard || !seen.announced {
		every = slowestPoll
	}
	stop := w.poller.watch(&idler{key: key, line: scripts.SideKey(key, "line"), place: w.place.id, holder: holder, listener: listener}, every)
	defer stop()
	return w.sleep(ctx, listener, math.MaxInt64)
}

// idlesBehind returns the holder, if the poller is to watch it. That takes an exclusive hold
// which is not about to expire: only then does the key's value tell all that a waiter needs.
func (w *waiter) idlesBehind(seen lastSeen) (holder string, idle bool) {
	if !w.poller.isCrowded() || len(w.Names) > 1 || (seen.expiry > 0 && seen.expiry < heartbeat) {
		return "", false
	}
	obstacles, isHolder := obstaclesOf(w.last.Worst())
	if !isHolder || len(obstacles) > 1 {
		return "", false
	}
	holder = obstacles[0]
	if value, ours := format.ParseValue(holder); ours {
		return holder, !value.Shared && value.Slot < 0
	}
	return holder, holder != "" && holder != format.OtherType && !strings.HasPrefix(holder, format.Prefix)
}

// roomForParty returns the slots for those who may follow a reader or a permit that has won.
func (w *waiter) roomForParty() func() (slot int, room bool) {
	if w.Kind == format.Shared {
		return func() (int, bool) { return 0, true }
	}
	slots, _ := freeSlots(w.last, quorum.Yes)
	return func() (slot int, room bool) {
		if len(slots) == 0 {
			return 0, false
		}
		slot, slots = slots[0], slots[1:]
		return slot, true
	}
}

// lastSeen is what an attempt that failed says about the wait.
type lastSeen struct {
	ahead int64
	// expiry is when all that is in the way ends by itself, or zero if that is unknown.
	expiry time.Duration
	// announced is set if all that is in the way will wake the line when it ends.
	announced     bool
	slotMayBeFree bool
}

func seenIn(r *round.Round) (s lastSeen) {
	if r.Worst().Verdict == quorum.No {
		slots, _ := freeSlots(r, quorum.No)
		s.slotMayBeFree = len(slots) > 0
		s.announced = !s.slotMayBeFree
	}
	for reply := range r.Replies(quorum.No) {
		said := scripts.ReadAcquire(reply)
		s.ahead, s.expiry = max(s.ahead, said.Ahead), max(s.expiry, said.Wait)
		s.announced = s.announced && strings.HasPrefix(said.Obstacle, format.Prefix)
	}
	return s
}

// pause returns how long to go without an attempt, if the line has not moved for still.
func (s lastSeen) pause(listening bool, still time.Duration) time.Duration {
	pause := heartbeat
	if !listening || !s.announced {
		pause = min(pause, min(max(still/4, fastestPoll), slowestPoll)*time.Duration(1+s.ahead))
	}
	pause = jitter(pause)
	if s.expiry > 0 {
		pause = min(pause, min(s.expiry, heartbeat)*time.Duration(1+s.ahead))
	}
	return pause
}

func jitter(d time.Duration) time.Duration { return d + rand.N(d/4) - d/8 }

// sleep returns true when it is time for an attempt, and false when the wait is over.
func (w *waiter) sleep(ctx context.Context, listener *pubsub.Listener, pause time.Duration) bool {
	timer := time.NewTimer(pause)
	defer timer.Stop()
	for gathering := false; ; gathering = true {
		select {
		case <-listener.Woken:
		case <-timer.C:
			return true
		case <-ctx.Done():
			return false
		case <-w.leases.Stopping():
			return false
		}
		// An attempt on the first node's word could overtake the release on the others.
		if listener.WokenByMajority() {
			return true
		}
		if !gathering {
			timer.Reset(gatherFor)
		}
	}
}
