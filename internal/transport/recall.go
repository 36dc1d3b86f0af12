package transport

import (
	"context"
	"slices"

	"github.com/redis/go-redis/v9"

	"github.com/goredlock/go-redlock/scripts"
)

func (e *endpoint) Recall(ctx context.Context, former *Info, holds []scripts.Hold) (kept []bool) {
	h := e.shards.look(former.shard).history
	var l *link
	if former.Member == "" { // behind one address it cannot be dialled any more
		l = h.takeFormer(former.Process)
	} else {
		client := e.shards.newClient(former.Member)
		defer func() { _ = client.Close() }()
		l, _ = borrow(ctx, discreet{client}, e.Timeout, "") // nil after an error
	}
	if l == nil {
		return make([]bool, len(holds))
	}
	each := len(holds)
	if !e.MixesKeys(former) {
		each = 1
	}
	var cmds []redis.Cmder
	for call := range slices.Chunk(holds, each) {
		cmds = append(cmds, newScriptCmd(ctx, scripts.Renew(call), true))
	}
	if _, err := l.run(ctx, cmds...); err == nil && former.Member == "" {
		e.keepFormer(h, l)
	} else {
		l.giveBack()
	}
	for _, cmd := range cmds {
		kept = append(kept, renewedEach(cmd.(once), each)...)
	}
	return kept
}

// keepFormer keeps a connection to an old primary for as long as holders may need it.
func (e *endpoint) keepFormer(h *history, l *link) {
	drop := func(l *link) { l.discard(e.shards.ctx) }
	if l.poolIsTight() { // the new primary needs the room more
		drop(l)
		return
	}
	if spare := h.keepFormer(l, e.Rules.Horizon, drop); spare != nil {
		drop(spare)
	}
	if e.shards.ctx.Err() != nil {
		h.dropFormer()
	}
}

func (h *history) dropFormer() {
	if l := h.takeFormer(""); l != nil {
		l.giveBack()
	}
}

// renewedEach reads the reply to a renewal of n holds.
func renewedEach(cmd once, n int) []bool {
	renewed := make([]bool, n)
	each, _ := cmd.Val().([]any)
	for i := range renewed {
		renewed[i] = cmd.Val() == int64(scripts.Granted) || (len(each) == n && each[i] == int64(scripts.Granted))
	}
	return renewed
}
