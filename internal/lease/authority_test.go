package lease_test

import (
	"net"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/goredlock/go-redlock/internal/errs"
	"github.com/goredlock/go-redlock/internal/lease"
	"github.com/goredlock/go-redlock/internal/memnode"
)

// address is one client's view of an address. When it moves, open connections stay with their server.
type address struct {
	client
	to atomic.Pointer[memnode.Node] // nil if no new connection gets through
}

func (f *fixture) addressOf(n *memnode.Node) *address {
	a := new(address)
	a.to.Store(n)
	a.client = f.clientOn(f.nodes[4].ClientVia(func(client, unused net.Conn) {
		_ = unused.Close()
		if to := a.to.Load(); to != nil {
			if server, err := to.Dial(); err == nil {
				relay(always)(client, server)
				return
			}
		}
		_ = client.Close()
	}))
	return a
}

// group returns a primary that has had replicas and is ready to grant, and one that is promoted
// but has yet to be seen.
func (f *fixture) group() (old, promoted *memnode.Node) {
	f.each((*memnode.Node).Failover, 0, 1)
	f.clientOfOne()
	time.Sleep(time.Minute)
	return f.nodes[0], f.nodes[1]
}

// requireOneHolder has a rival ask again and again for a while.
func (f *fixture) requireOneHolder(l *lease.Lease, rival client, d time.Duration) {
	f.Helper()
	for end := time.Now().Add(d); time.Now().Before(end); time.Sleep(100 * time.Millisecond) {
		if f.attempt(rival, request()) == nil {
			require.Error(f, l.Err(), "two holders")
			return
		}
	}
}

func TestAYesIsReliedOnForTheHorizonFromTheAuthoritysAnswer(t *testing.T) {
	bubble(t, func(f *fixture) {
		old, _ := f.group()
		holder := f.addressOf(old)
		vouched := time.Now()
		holder.to.Store(nil)
		time.Sleep(time.Second / 2)
		assert.Equal(f, drift.ValidUntil(vouched, horizon), f.holdOn(holder.client, lengthy()).Until())
	})
}

func TestAReplicatedServerNeedsAFreshAnswerOfTheAuthority(t *testing.T) {
	bubble(t, func(f *fixture) {
		old, _ := f.group()
		a := f.addressOf(old)
		a.to.Store(nil)
		time.Sleep(2*time.Second + time.Millisecond)
		require.ErrorContains(f, f.attempt(a.client, request()), "may be an old primary")

		f.addressOf(old) // another client's finding will do
		time.Sleep(time.Second / 2)
		assert.NoError(f, f.attempt(a.client, request()))
	})
}

// The old primary grants for as long as the authority's answer is fresh, and a holder that moves counts on that.
func TestAGrantThatIsHeardAfterTheAnswerWentStaleDoesNotCount(t *testing.T) {
	bubble(t, func(f *fixture) {
		old, _ := f.group()
		f.timeout = time.Minute
		c := f.addressOf(old).client
		require.NoError(f, f.attempt(c, named("other"))) // loads the script, so that the next call is sent once
		old.Freeze()
		time.AfterFunc(2*time.Second+time.Millisecond, old.Thaw)
		assert.ErrorContains(f, f.attempt(c, request()), "may be an old primary")
	})
}

// It may be an old primary that has restarted, and so shows no replica.
func TestALoneServerIsCheckedAsItsGraceEnds(t *testing.T) {
	bubble(t, func(f *fixture) {
		f.nodes[0].Restart()
		a := f.addressOf(f.nodes[0])
		a.to.Store(nil)
		time.Sleep(grace)
		require.ErrorContains(f, f.attempt(a.client, request()), "may be an old primary")

		a.to.Store(f.nodes[0])
		time.Sleep(time.Second)
		require.NoError(f, f.attempt(a.client, named("other")))
		a.to.Store(nil)
		time.Sleep(time.Hour)
		assert.NoError(f, f.attempt(a.client, request()), "once is enough")
	})
}

func TestANewPrimarysGraceAllowsForTheLag(t *testing.T) {
	bubble(t, func(f *fixture) {
		old, promoted := f.group()
		holder, r := f.addressOf(old), lengthy()
		r.Renew = true
		l, rival := f.holdOn(holder.client, r), f.addressOf(promoted)
		time.AfterFunc(lag, func() { holder.to.Store(nil) })
		f.requireOneHolder(l, rival.client, time.Minute)
		assert.ErrorIs(f, l.Err(), errs.ErrLost)
	})
}

func TestAHolderThatMovesKeepsItsKeyOnTheOldPrimary(t *testing.T) {
	bubble(t, func(f *fixture) {
		old, promoted := f.group()
		holder, lagging, r := f.addressOf(old), f.addressOf(old), request()
		r.TTL = time.Second
		l := f.holdOn(holder.client, r)
		holder.to.Store(promoted)
		time.AfterFunc(lag, func() { lagging.to.Store(promoted) })

		f.requireOneHolder(l, lagging.client, time.Minute)
		require.NoError(f, l.Err())
		value, _ := promoted.Miniredis().Get("a")
		assert.Equal(f, l.Value(), value)
	})
}

func TestAHolderThatCannotReachTheOldPrimaryMovesOnlyIfItsKeyThereLasts(t *testing.T) {
	for ttl, moves := range map[time.Duration]bool{horizon: true, 5 * time.Second: false} {
		bubble(t, func(f *fixture) {
			old, promoted := f.group()
			holder, r := f.addressOf(old), request()
			r.TTL = ttl
			l := f.holdOn(holder.client, r)
			holder.to.Store(promoted)
			old.Stop() // which the holder cannot tell from a partition
			time.Sleep(time.Minute)
			assert.Equal(f, moves, l.Err() == nil, "TTL %v: %v", ttl, l.Err())
		})
	}
}

func TestAServerThatTakesADeadOnesAddressHasAGrace(t *testing.T) {
	bubble(t, func(f *fixture) {
		witness := f.addressOf(f.nodes[0])
		f.nodes[0].Stop()
		witness.to.Store(f.nodes[1])
		require.ErrorContains(f, f.attempt(witness.client, request()), "has taken another server's place")
		f.requireGrace(f.addressOf(f.nodes[1]).client, request(), lag+grace)
	})
}
