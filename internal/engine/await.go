package engine

import (
	"context"
	"math/rand/v2"
	"time"
)

const (
	firstPoll   = 5 * time.Millisecond
	slowestPoll = 100 * time.Millisecond
)

// await polls until the lock is ours or the wait is over.
func (b *bid) await(ctx context.Context) bool {
	if b.MaxWait > 0 {
		var cancel context.CancelFunc
		ctx, cancel = context.WithTimeout(ctx, b.MaxWait)
		defer cancel()
	}
	for pause := firstPoll; b.sleep(ctx, pause/2+rand.N(pause)); pause = min(2*pause, slowestPoll) {
		if b.attempt(ctx, true) {
			return true
		}
	}
	return false
}
