package engine

import (
	"container/list"
	"context"
	"math/rand/v2"
	"strconv"
	"strings"
	"time"

	"github.com/goredlock/go-redlock/internal/engine/node"
	"github.com/goredlock/go-redlock/scripts"
)

const (
	// heartbeat is about the longest pause between a waiter's rounds. They keep its
	// place alive and make up for a lost wake-up, so it is well within PLACE_LIFE
	// and TURN_LIFE in line.lua.
	heartbeat = 500 * time.Millisecond
	// Where no wake-up will come, the first waiter polls within these bounds.
	fastestPoll = 4 * time.Millisecond
	slowestPoll = 150 * time.Millisecond
	// gatherFor is how long after one node's wake-up the others get to follow.
	gatherFor = 2 * time.Millisecond
)

// await waits in the client's queue and then in the nodes' line, until the lock is
// ours or the wait is over. The line only says when to ask: as ever, it is a round
// that makes the holder.
func (b *bid) await(ctx context.Context) {
	deadline, gate := time.Now().Add(b.MaxWait), b.gateKey()
	// Callers that can hold together do not queue behind each other's first try.
	tried := b.Kind != Exclusive && !b.gates.busy(gate)
	if tried && b.open(ctx) {
		return
	}
	queued, full := b.gates.enter(gate, b.MaxWaiters)
	if b.full = full; full {
		return
	}
	// A limit could cut the line's first round short, and the first attempt must finish.
	crowded := b.MaxWait < 0 && b.crowded.has(gate)
	if queued == nil && !tried && !crowded && b.open(ctx) {
		b.gates.leave(gate, 0)
		return
	}
	if b.MaxWait > 0 {
		var cancel context.CancelFunc
		ctx, cancel = context.WithDeadline(ctx, deadline)
		defer cancel()
	}
	switch {
	case queued != nil && !b.queue(ctx, gate, queued):
	case b.stand(ctx, gate):
		b.gates.leave(gate, 0)
	default:
		b.gates.leave(gate, b.ticket)
	}
}

// gateKey is equal for the bids that want the same names in the same way.
func (b *bid) gateKey() gateKey {
	if len(b.Names) == 1 {
		return gateKey{kind: b.Kind, name: b.Names[0]}
	}
	return gateKey{kind: b.Kind, name: quote(b.Names), several: true}
}

// open is a waiter's first try, which its limit does not cut short. As a rule it
// leaves a split vote to the line.
func (b *bid) open(ctx context.Context) bool {
	if b.MaxWait > 0 && b.MaxWait < 2*b.patience() {
		return b.try(ctx)
	}
	return b.attempt(ctx, true)
}

// queue reports whether the bid got through its gate.
func (b *bid) queue(ctx context.Context, gate gateKey, queued *list.Element) bool {
	b.behind = true
	select {
	case b.ticket = <-queued.Value.(chan int64):
		b.last = b.gates.latest(gate)
		return true
	case <-ctx.Done():
	case <-b.stopping:
	}
	b.last = b.gates.quit(gate, queued)
	return false
}

// stand waits in the nodes' line.
func (b *bid) stand(ctx context.Context, gate gateKey) bool {
	if b.interrupted(ctx) != nil {
		return false
	}
	b.lease.place = b.id + ":" + strconv.FormatUint(b.places.Add(1), 36) + ":" + b.Kind.group()
	channels := make([]string, len(b.Names))
	for i := range channels {
		channels[i] = scripts.Channel(b.lease.parts[i].key, b.id)
	}
	watcher := b.set.Watch(channels, b.lease.place)
	defer watcher.Stop()
	var seen outlook
	moved := time.Now()
	for waited := false; ; waited = true {
		watcher.Reset()
		b.pickSlot()
		if b.attempt(ctx, false) {
			if waited {
				b.crowded.add(gate)
			}
			return true
		}
		if b.full || b.interrupted(ctx) != nil {
			return false
		}
		b.gates.report(gate, b.last)
		before := seen
		seen = b.outlook()
		if seen.ahead != before.ahead || seen.slotFree != before.slotFree {
			moved = time.Now()
		}
		// At once, to put the same ticket on every node, or to ask for the right permit.
		if b.disputed || (seen.slotFree && !before.slotFree) {
			continue
		}
		if !b.doze(ctx, watcher, seen.pause(watcher.Listening(), time.Since(moved))) {
			return false
		}
	}
}

// settleTicket fixes the bid's ticket after an attempt in which it was a proposal.
// The highest that any node issued is behind everyone whom a majority knew.
func (b *bid) settleTicket() {
	if b.disputed = false; b.ticket != 0 || b.lease.place == "" {
		return
	}
	for reply := range b.latest.refusals() {
		b.full = b.full || reply.Status == scripts.Full
		if reply.Number != 0 {
			b.disputed = b.disputed || (b.ticket != 0 && b.ticket != reply.Number)
			b.ticket = max(b.ticket, reply.Number)
		}
	}
	if b.full && b.ticket != 0 { // some node had room
		b.full, b.disputed = false, true
	}
}

// outlook is what a round that failed says about the wait.
type outlook struct {
	ahead int64
	// expiry is when all that is in the way ends by itself; zero if unknown.
	expiry time.Duration
	// announced is set if all that is in the way will wake the line when it ends.
	announced bool
	// slotFree is set if only the choice of permit was wrong.
	slotFree bool
}

func (b *bid) outlook() (o outlook) {
	o.slotFree = b.Kind > 0 && b.last.verdict == refused && b.last.obstacles(b.Kind).hasFreeSlot()
	o.announced = b.last.verdict == refused && !o.slotFree
	for reply := range b.latest.refusals() {
		o.ahead, o.expiry = max(o.ahead, reply.Ahead), max(o.expiry, reply.Wait)
		o.announced = o.announced && strings.HasPrefix(reply.Text, FormatPrefix)
	}
	return o
}

// pause returns how long to go without a round, if the line has not moved for still.
func (o outlook) pause(listening bool, still time.Duration) time.Duration {
	pause := heartbeat
	if !listening || !o.announced {
		pause = min(pause, min(max(still/4, fastestPoll), slowestPoll)*time.Duration(1+o.ahead))
	}
	pause += rand.N(pause/4) - pause/8
	if o.expiry > 0 {
		pause = min(pause, min(o.expiry, heartbeat)*time.Duration(1+o.ahead))
	}
	return pause
}

// doze reports whether it is time for a round, and not the end of the wait.
func (b *bid) doze(ctx context.Context, watcher *node.Watcher, pause time.Duration) bool {
	timer := time.NewTimer(pause)
	defer timer.Stop()
	for gathering := false; ; gathering = true {
		select {
		case <-watcher.Woken:
		case <-timer.C:
			return true
		case <-ctx.Done():
			return false
		case <-b.stopping:
			return false
		}
		// A round on the first word could overtake the release on the other nodes.
		if watcher.WokenByMajority() {
			return true
		}
		if !gathering {
			timer.Reset(gatherFor)
		}
	}
}
