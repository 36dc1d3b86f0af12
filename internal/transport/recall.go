package transport

import (
	"context"
	"errors"
	"slices"

	"github.com/redis/go-redis/v9"

	"github.com/goredlock/go-redlock/scripts"
)

var errNoWayBack = errors.New("no connection to the old primary is left")

func (e *endpoint) Recall(ctx context.Context, former *Info, holds []scripts.Hold) (kept []bool) {
	h := e.shards.look(former.shard).history
	l, err := e.linkTo(ctx, h, former)
	if err != nil {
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
	if _, err = l.run(ctx, cmds...); err == nil && former.Member == "" {
		e.keepFormer(h, l)
	} else {
		l.giveBack()
	}
	for _, cmd := range cmds {
		kept = append(kept, renewedEach(cmd.(once), each)...)
	}
	return kept
}

// linkTo returns a connection to a former primary. Behind one address it cannot be dialled any more.
func (e *endpoint) linkTo(ctx context.Context, h *history, former *Info) (*link, error) {
	if former.Member == "" {
		if l := h.takeFormer(former.Process); l != nil {
			return l, nil
		}
		return nil, errNoWayBack
	}
	client, err := e.shards.client(shard{primary: former.Member})
	if err != nil {
		return nil, err
	}
	return borrow(ctx, client, e.Timeout, "")
}

// keepFormer keeps a connection to an old primary for as long as holders may need it.
func (e *endpoint) keepFormer(h *history, l *link) {
	drop := func(l *link) { l.discard(e.shards.ctx) }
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
