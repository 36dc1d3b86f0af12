//go:build unix

package released

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"

	"github.com/goredlock/go-redlock/integration/internal/rig"
)

func TestEveryPairOfKindsExcludes(t *testing.T) {
	onOneNode(t, func(t *testing.T, nodes rig.Set, a, b *process) {
		for _, held := range kinds {
			for _, asked := range kinds {
				if held == asked && held.room > 1 {
					continue
				}
				name := held.title + "/" + asked.title
				h := a.take(t, held, name)
				b.refused(t, asked, name)
				release(t, h)
				release(t, b.await(t, asked, name))
			}
		}
		awaitTidy(t, nodes)
	}, pair{oldest, today}, pair{today, oldest})
}

func TestReadersShareUntilTheLastHasLeft(t *testing.T) {
	onOneNode(t, func(t *testing.T, nodes rig.Set, a, b *process) {
		first, second := a.take(t, reader, "book"), b.take(t, reader, "book")
		release(t, first)
		a.refused(t, writer, "book")
		second.renew(t)
		third := a.take(t, reader, "book")
		release(t, second)
		b.refused(t, writer, "book")
		release(t, third)
		release(t, b.await(t, writer, "book"))
		awaitTidy(t, nodes)
	})
}

func TestAHoldLastsWhileItIsRenewedAndEndsWithItsHolder(t *testing.T) {
	onOneNode(t, func(t *testing.T, nodes rig.Set, a, b *process) {
		for _, k := range kinds {
			a.take(t, k, k.title, "ttl="+shortTTL.String())
		}
		time.Sleep(shortTTL + shortTTL/4)
		for _, k := range kinds {
			b.refused(t, writer, k.title)
		}
		a.kill()
		for _, k := range kinds {
			release(t, b.await(t, writer, k.title))
		}
		awaitTidy(t, nodes)
	})
}

func TestAMinimumHoldKeepsTheOtherVersionOut(t *testing.T) {
	onOneNode(t, func(t *testing.T, _ rig.Set, a, b *process) {
		release(t, a.take(t, writer, "long", "minhold=1m"))
		for _, k := range kinds {
			b.refused(t, k, "long")
		}

		release(t, a.take(t, writer, "handed", "minhold=1m").handTo(t, b))
		a.refused(t, writer, "handed")

		asked := time.Now()
		release(t, a.take(t, writer, "short", "minhold=500ms"))
		b.await(t, writer, "short")
		assert.GreaterOrEqual(t, time.Since(asked), 500*time.Millisecond)
	}, pair{oldest, today})
}

func TestTokensGrowAcrossVersions(t *testing.T) {
	bothWays(t, func(t *testing.T, nodes rig.Set, a, b *process) {
		// The clock alone would make tokens grow. Ahead of it, only the stored mark does.
		last := time.Now().Add(time.Hour).UnixMicro()
		nodes.Do("set", "ledger{ledger}:fence~redlock", last, "px", (2 * time.Hour).Milliseconds())
		grows := func(h hold) hold {
			token := h.token(t)
			assert.Greater(t, token, last)
			last = token
			return h
		}
		for _, k := range kinds {
			release(t, grows(a.await(t, k, "ledger")))
			release(t, grows(grows(b.await(t, k, "ledger")).handTo(t, a)))
		}
	}, pair{oldest, today})
}

func TestAHandleIsResumedOnceByTheOtherVersion(t *testing.T) {
	bothWays(t, func(t *testing.T, nodes rig.Set, a, b *process) {
		for _, k := range kinds {
			handle := a.take(t, k, k.title, "ttl=1h").do(t, "detach")
			b.refused(t, writer, k.title)
			resumed := hold{b, k.title, b.must(t, "resume", handle)}
			b.settle(t, k.title)
			a.fails(t, "lost", "resume", handle)
			b.fails(t, "lost", "resume", handle)

			if holds := a.inspect(t, k.title).Holds; assert.Len(t, holds, 1) {
				assert.Equal(t, k.shown, holds[0].Kind)
				assert.Greater(t, holds[0].Remaining, 59*time.Minute, "the handle carries the TTL")
			}
			if k == several {
				a.refused(t, writer, k.title+"-too")
			}
			resumed.renew(t)
			release(t, resumed.handTo(t, a))
		}
		awaitTidy(t, nodes)
	}, pair{oldest, today})
}
