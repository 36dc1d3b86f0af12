package engine

import (
	"container/list"
	"context"
	"math/rand/v2"
	"strconv"
	"strings"
	"time"

	"github.com/goredlock/go-redlock/internal/node"
	"github.com/goredlock/go-redlock/quorum"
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
func (b *bid) await(ctx context.Context) (won bool) {
	deadline := time.Now().Add(b.MaxWait)
	queued, full := b.gates.enter(b.Key, b.MaxWaiters)
	if b.full = full; full {
		return false
	}
	if queued == nil && b.open(ctx) {
		b.gates.leave(b.Key, 0)
		return true
	}
	if b.MaxWait > 0 {
		var cancel context.CancelFunc
		ctx, cancel = context.WithDeadline(ctx, deadline)
		defer cancel()
	}
	if queued != nil && !b.queue(ctx, queued) {
		return false
	}
	if won = b.stand(ctx); won {
		b.gates.leave(b.Key, 0)
	} else {
		b.gates.leave(b.Key, b.ticket)
	}
	return won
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
func (b *bid) queue(ctx context.Context, queued *list.Element) bool {
	b.behind = true
	select {
	case b.ticket = <-queued.Value.(chan int64):
		b.last = b.gates.latest(b.Key)
		return true
	case <-ctx.Done():
	case <-b.stopping:
	}
	b.last = b.gates.quit(b.Key, queued)
	return false
}

// stand waits in the nodes' line.
func (b *bid) stand(ctx context.Context) bool {
	if b.interrupted(ctx) != nil {
		return false
	}
	b.lease.place = b.id + ":" + strconv.FormatUint(b.places.Add(1), 36)
	watcher := b.set.Watch([]string{scripts.Channel(b.Key, b.id)}, b.lease.place)
	defer watcher.Stop()
	var seen outlook
	moved := time.Now()
	for {
		watcher.Reset()
		if b.attempt(ctx, false) {
			return true
		}
		if b.full || b.interrupted(ctx) != nil {
			return false
		}
		b.gates.report(b.Key, b.last)
		ahead := seen.ahead
		if seen = b.last.outlook(); seen.ahead != ahead {
			moved = time.Now()
		}
		if b.disputed {
			continue // to put the same ticket on every node
		}
		if !b.doze(ctx, watcher, seen.pause(watcher.Listening(), time.Since(moved))) {
			return false
		}
	}
}

// settleTicket fixes the bid's ticket after a round in which it was a proposal. The
// highest that any node issued is behind everyone whom a majority knew.
func (b *bid) settleTicket(r *round) {
	if b.disputed = false; b.ticket != 0 || b.lease.place == "" {
		return
	}
	for i := range r.ballots {
		reply := r.detail(i).Reply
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
}

func (r *round) outlook() (o outlook) {
	o.announced = r.verdict == refused
	for i, ballot := range r.ballots {
		if reply := r.detail(i).Reply; ballot.Vote == quorum.No {
			o.ahead, o.expiry = max(o.ahead, reply.Ahead), max(o.expiry, reply.Wait+time.Millisecond)
			o.announced = o.announced && strings.HasPrefix(reply.Text, formatPrefix)
		}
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
