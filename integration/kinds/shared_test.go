package kinds

import (
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/goredlock/go-redlock/integration/internal/rig"
	"github.com/goredlock/go-redlock/redlock"
)

func TestReadersHoldTogetherAndAWriterAlone(t *testing.T) {
	eachMinority(t, 3, func(t *testing.T, cs []*redlock.Client) {
		first, second := reader.await(t, cs[0]), reader.await(t, cs[1])
		writer.refused(t, cs[2])
		unlock(t, first)
		writer.refused(t, cs[2])
		unlock(t, second)

		alone := writer.await(t, cs[2])
		reader.refused(t, cs[0])
		unlock(t, alone)
	})
}

func TestReadersNeverMeetAWriter(t *testing.T) {
	eachMinority(t, 5, func(t *testing.T, cs []*redlock.Client) {
		var reading, writing atomic.Int32
		together(cs, func(i int, c *redlock.Client) {
			k, mine, theirs := reader, &reading, &writing
			if i < 2 {
				k, mine, theirs = writer, &writing, &reading
			}
			k.turns(t, c, 8, func() {
				present := mine.Add(1)
				defer mine.Add(-1)
				assert.Zero(t, theirs.Load())
				assert.True(t, i >= 2 || present == 1, "two writers")
				time.Sleep(2 * ms)
			})
		})
	})
}

func TestSimultaneousReadersAllWin(t *testing.T) {
	t.Parallel()
	nodes := rig.Start(t, 3)
	cs := clients(t, nodes, 6)
	locks := race(t, cs, nil, func(_ int, c *redlock.Client) (*redlock.Lock, error) {
		return c.TryLock(t.Context(), name, shared)
	})
	require.Len(t, locks, len(cs))
	unlock(t, locks...)
	nodes.AwaitEmpty()
}

func TestLaterReadersWaitBehindAWriterAndEnterTogether(t *testing.T) {
	t.Parallel()
	nodes := rig.Start(t, 3)
	cs := clients(t, nodes, 4)
	first := reader.take(t, cs[0])
	writes := writer.queue(t, cs[1], 1)
	reader.refused(t, cs[2])
	reads, readsToo := reader.queue(t, cs[2], 2), reader.queue(t, cs[3], 3)

	unlock(t, first)
	writing := admitted(t, writes)
	assert.Empty(t, reads)
	assert.Empty(t, readsToo)
	unlock(t, writing)
	unlock(t, admitted(t, reads), admitted(t, readsToo))
	nodes.AwaitEmpty()
}

func TestReadersOfOneClientEnterTogether(t *testing.T) {
	t.Parallel()
	nodes := rig.Start(t, 3)
	cs := clients(t, nodes, 2)
	writing := writer.take(t, cs[0])
	first, second, third := reader.queue(t, cs[1], 1), reader.queue(t, cs[1], 1), reader.queue(t, cs[1], 1)
	unlock(t, writing)
	unlock(t, admitted(t, first), admitted(t, second), admitted(t, third))
	nodes.AwaitEmpty()
}

func TestADeadReaderIsNotKeptAliveByTheOthers(t *testing.T) {
	t.Parallel()
	nodes := rig.Start(t, 3)
	cs := clients(t, nodes, 2)
	reader.take(t, cs[0], shortTTL)
	live := reader.take(t, cs[1], shortTTL, redlock.WithLabel("live"))
	settled(t, cs[1], 2)
	require.NoError(t, cs[0].Close())

	assert.Equal(t, "live", settled(t, cs[1], 1).Holds[0].Label)
	unlock(t, live)
	nodes.AwaitEmpty()
}

func TestTheKeyLastsAsLongAsItsLongestReader(t *testing.T) {
	t.Parallel()
	nodes := rig.Start(t, 1)
	c := client(t, nodes.Addrs())
	long := reader.take(t, c)
	short := reader.take(t, c, shortTTL)
	require.NoError(t, short.Extend(t.Context()))
	assert.Greater(t, nodes[0].TTL(name), time.Until(long.Until()))

	unlock(t, long)
	assert.Less(t, nodes[0].TTL(name), 2*time.Second)
	unlock(t, short)
	nodes.AwaitEmpty()
}

func TestASplitVoteBetweenKindsIsSettled(t *testing.T) {
	t.Parallel()
	nodes := rig.Start(t, 3)
	cs, rivals := scattered(t, nodes, 3), []kind{reader, writer, permit(2)}
	for round := range 3 {
		locks := race(t, cs, redlock.ErrTaken, func(i int, c *redlock.Client) (*redlock.Lock, error) {
			return rivals[i].lock(t.Context(), c, once)
		})
		assert.Len(t, locks, 1, "round %d", round)
		unlock(t, locks...)
		nodes.AwaitEmpty()
	}
}
