package kinds

import (
	"fmt"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/goredlock/go-redlock/integration/internal/rig"
	"github.com/goredlock/go-redlock/redlock"
)

func TestSixTryForThreePermitsAndThreeWin(t *testing.T) {
	eachMinority(t, 6, func(t *testing.T, cs []*redlock.Client) {
		for _, c := range cs {
			unlock(t, writer.await(t, c)) // each client meets the fault before the race
		}
		for round := range 10 {
			locks := race(t, cs, redlock.ErrTaken, func(_ int, c *redlock.Client) (*redlock.Lock, error) {
				return c.TryLock(t.Context(), fmt.Sprint(name, round), redlock.WithPermits(3))
			})
			assert.Len(t, locks, 3, "round %d", round)
			unlock(t, locks...)
		}
	})
}

func TestPermitsAreNeverExceededThroughTheLine(t *testing.T) {
	eachMinority(t, 6, func(t *testing.T, cs []*redlock.Client) {
		var room atomic.Int32
		together(cs, func(_ int, c *redlock.Client) {
			permit(2).turns(t, c, 8, func() { assert.LessOrEqual(t, visit(&room), 2) })
		})
	})
}

// Were a permit a count on each node, all three clients would get in, and no node
// would see more than two.
func TestThreePairsOfNodesDoNotMakeThreePermitsOfTwo(t *testing.T) {
	t.Parallel()
	nodes := rig.Start(t, 3)
	cs := make([]*redlock.Client, len(nodes))
	for i := range cs {
		links := nodes.Links()
		cs[i] = client(t, links.Addrs())
		links[i].Refuse()
	}
	first, second := permit(2).take(t, cs[0]), permit(2).take(t, cs[1])
	_, err := permit(2).lock(t.Context(), cs[2], redlock.WithMaxWait(300*ms))
	require.ErrorIs(t, err, redlock.ErrTaken)

	unlock(t, first)
	unlock(t, permit(2).await(t, cs[2]), second)
	nodes.AwaitEmpty()
}

func TestCallersThatDisagreeOnTheCountExcludeEachOther(t *testing.T) {
	t.Parallel()
	nodes := rig.Start(t, 3)
	cs := clients(t, nodes, 2)
	ofTwo := permit(2).take(t, cs[0])
	permit(1).refused(t, cs[1])
	permit(3).refused(t, cs[1])

	turn := permit(3).queue(t, cs[1], 1)
	unlock(t, ofTwo)
	ofThree := admitted(t, turn)
	permit(2).refused(t, cs[0])
	unlock(t, ofThree)
	nodes.AwaitEmpty()
}

func TestTheLastFreePermitIsFoundWithoutARoundForEachSlot(t *testing.T) {
	t.Parallel()
	const n = 40
	nodes := rig.Start(t, 3)
	cs := clients(t, nodes, 2)
	for range n - 1 {
		permit(n).await(t, cs[0])
	}
	settled(t, cs[1], n-1)

	before := nodes[0].Calls("eval", "evalsha")
	permit(n).take(t, cs[1])
	assert.LessOrEqual(t, nodes[0].Calls("eval", "evalsha")-before, 6)
	permit(n).refused(t, cs[1])
}

func TestWaitersTakeWhicheverPermitIsFreedInOrder(t *testing.T) {
	t.Parallel()
	nodes := rig.Start(t, 3)
	cs := clients(t, nodes, 3)
	a, b := permit(2).take(t, cs[0]), permit(2).take(t, cs[0])
	first, second := permit(2).queue(t, cs[1], 1), permit(2).queue(t, cs[2], 2)

	unlock(t, b)
	c := admitted(t, first)
	assert.Empty(t, second)
	unlock(t, a)
	unlock(t, c, admitted(t, second))
	nodes.AwaitEmpty()
}

func TestADeadHoldersPermitComesBack(t *testing.T) {
	t.Parallel()
	nodes := rig.Start(t, 3)
	cs := clients(t, nodes, 3)
	dead, live := permit(2).take(t, cs[0], shortTTL), permit(2).take(t, cs[1])
	require.NoError(t, cs[0].Close())
	heir := permit(2).await(t, cs[2])
	assert.Negative(t, time.Until(dead.Until()), "it got in while the dead holder's permit was valid")
	unlock(t, heir, live)
	nodes.AwaitEmpty()
}

func TestASplitVoteForPermitsIsSettled(t *testing.T) {
	t.Parallel()
	nodes := rig.Start(t, 3)
	cs := scattered(t, nodes, 6)
	for round := range 3 {
		locks := race(t, cs, redlock.ErrTaken, func(_ int, c *redlock.Client) (*redlock.Lock, error) {
			return c.TryLock(t.Context(), fmt.Sprint(name, round), redlock.WithPermits(3))
		})
		assert.Len(t, locks, 3, "round %d", round)
		unlock(t, locks...)
	}
	nodes.AwaitEmpty()
}
