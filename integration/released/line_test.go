//go:build unix

package released

import (
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"

	"github.com/goredlock/go-redlock/integration/internal/rig"
)

func TestWaitersOfBothVersionsKeepTheirOrder(t *testing.T) {
	bothWays(t, func(t *testing.T, nodes rig.Set, a, b *process) {
		// A client has one place in a line, so each waiter is a process.
		waiters := []*process{b, start(t, a.version, nodes.Addrs()), start(t, b.version, nodes.Addrs()), a}
		for name, line := range map[string][]kind{
			"writers": {writer, writer, writer, writer},
			"permits": {permits(1), permits(1), permits(1), permits(1)},
			"mixed":   {reader, several, permits(2), reader},
		} {
			holder := a.take(t, writer, name)
			var turns []func() hold
			for i, p := range waiters {
				turns = append(turns, p.queue(t, line[i], name, i+1))
			}
			// One that got in out of turn would stay, and keep the rightful one waiting.
			for _, admitted := range turns {
				release(t, holder)
				holder = admitted()
			}
			release(t, holder)
		}
		awaitTidy(t, nodes)
	})
}

func TestAWaitingWriterKeepsOutTheOtherVersionsNewcomers(t *testing.T) {
	onOneNode(t, func(t *testing.T, _ rig.Set, a, b *process) {
		for _, k := range []kind{reader, permits(2)} {
			holder := a.take(t, k, k.title)
			admitted := b.queue(t, writer, k.title, 1)
			a.refused(t, k, k.title)
			a.fails(t, "full", writer.command(k.title, "waiters=1")...)
			release(t, holder)
			admitted()
		}
	})
}

func TestWaitersThatCanHoldTogetherAllGetIn(t *testing.T) {
	bothWays(t, func(t *testing.T, nodes rig.Set, a, b *process) {
		waiters := []*process{b, a, start(t, b.version, nodes.Addrs())}
		for _, k := range []kind{reader, permits(3)} {
			holder := a.take(t, writer, k.title)
			var turns []func() hold
			for i, p := range waiters {
				turns = append(turns, p.queue(t, k, k.title, i+1))
			}
			release(t, holder)
			for _, admitted := range turns {
				admitted()
			}
		}
	})
}

func TestADeadWaiterDoesNotBlockTheOtherVersion(t *testing.T) {
	bothWays(t, func(t *testing.T, nodes rig.Set, a, b *process) {
		holder := start(t, b.version, nodes.Addrs()).take(t, writer, "door")
		a.queue(t, writer, "door", 1)
		admitted := b.queue(t, writer, "door", 2)
		a.kill()
		release(t, holder)
		admitted()
	})
}

// A waiter that is not woken still gets in, at its next poll, about 500 ms after the last.
// So this test releases soon after a waiter has asked, and looks at the time.
func TestAReleaseWakesTheOtherVersionsWaiter(t *testing.T) {
	bothWays(t, func(t *testing.T, _ rig.Set, a, b *process) {
		for _, c := range []struct {
			name        string
			held, asked kind
			stay        int // holders that do not release
		}{
			{"writers", writer, writer, 0},
			{"last-reader", reader, writer, 0},
			{"first-reader", writer, reader, 0},
			{"one-of-two-permits", permits(2), permits(2), 1},
		} {
			for range c.stay {
				a.take(t, c.held, c.name)
			}
			delays := make([]time.Duration, 5)
			for i := range delays {
				holder := a.await(t, c.held, c.name)
				admitted := b.queue(t, c.asked, c.name, 1)
				time.Sleep(50 * time.Millisecond) // until it has subscribed, a waiter polls fast
				delays[i] = rig.Timed(func() {
					a.must(t, "unlock", holder.id)
					holder = admitted()
				})
				release(t, holder)
			}
			slices.Sort(delays)
			assert.Less(t, delays[len(delays)/2], 250*time.Millisecond, "%s: %v", c.name, delays)
		}
	})
}
