package transport

import (
	"context"
	"slices"
	"time"

	"github.com/redis/go-redis/v9"

	"github.com/goredlock/go-redlock/scripts"
)

// maxRecalls bounds the renewals that go to an old primary in one batch.
const maxRecalls = 1024

// recall is a renewal on a primary that has been replaced.
type recall struct {
	hold scripts.Hold
	done func(kept bool)
}

func (e *endpoint) Recall(former *Info, hold scripts.Hold, done func(kept bool)) {
	e.mu.Lock()
	defer e.mu.Unlock()
	waiting, sending := e.recalls[former.Process]
	e.recalls[former.Process] = append(waiting, recall{hold, done})
	if !sending {
		go e.sendRecalls(former)
	}
}

// sendRecalls runs until none is left for the process.
func (e *endpoint) sendRecalls(former *Info) {
	perCall := 1
	if e.MixesKeys(former) {
		perCall = maxRecalls
	}
	for batch := e.takeRecalls(former.Process); len(batch) > 0; batch = e.takeRecalls(former.Process) {
		var cmds []redis.Cmder
		for group := range slices.Chunk(batch, perCall) {
			var renew scripts.Renew
			for _, r := range group {
				renew = append(renew, r.hold)
			}
			cmds = append(cmds, newScriptCmd(e.ctx, renew.Command(true)))
		}
		e.runOnFormer(former, cmds)
		for i, r := range batch {
			reply := cmds[i/perCall].(once).Val() // one status for all, or a list with one for each
			if each, _ := reply.([]any); len(each) == min(perCall, len(batch)) {
				reply = each[i%perCall]
			}
			r.done(reply == int64(scripts.Granted))
		}
	}
}

func (e *endpoint) takeRecalls(process string) []recall {
	e.mu.Lock()
	defer e.mu.Unlock()
	waiting := e.recalls[process]
	n := min(len(waiting), maxRecalls)
	e.recalls[process] = waiting[n:]
	if n == 0 {
		delete(e.recalls, process)
	}
	return waiting[:n]
}

// runOnFormer leaves the commands without a reply if the old primary is out of reach.
func (e *endpoint) runOnFormer(former *Info, cmds []redis.Cmder) {
	ctx, cancel := context.WithCancel(e.ctx)
	defer cancel()
	h := e.historyOf(former.shard)
	if former.Member != "" {
		if l, err := borrow(ctx, e.clientUntil(ctx, former.Member), e.Timeout, ""); err == nil {
			_, _ = l.run(ctx, cmds...)
		}
	} else if l := h.takeFormer(former.Process); l != nil { // behind one address it cannot be dialled any more
		if _, err := l.run(ctx, cmds...); err != nil {
			l.giveBack()
			return
		}
		e.keepFormer(h, l)
	}
}

// keepFormer keeps a connection to an old primary for as long as holders may need it, in place of any other.
func (e *endpoint) keepFormer(h *history, l *link) {
	if l.poolIsTight() { // the new primary needs the room more
		l.discard(e.ctx)
		return
	}
	l.expiry = time.AfterFunc(e.Rules.Horizon, func() { l.discard(e.ctx) })
	if spare := h.former.Swap(l); spare != nil && spare.expiry.Stop() {
		spare.expiry.Reset(0)
	}
	if e.ctx.Err() != nil {
		h.dropFormer()
	}
}

// takeFormer returns the kept connection if it leads to this process. Whoever stops its timer owns it.
func (h *history) takeFormer(process string) *link {
	if l := h.former.Load(); l != nil && l.info.Process == process && h.former.CompareAndSwap(l, nil) && l.expiry.Stop() {
		return l
	}
	return nil
}

func (h *history) dropFormer() {
	if l := h.former.Swap(nil); l != nil && l.expiry.Stop() {
		l.giveBack()
	}
}
