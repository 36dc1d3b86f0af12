package lease_test

import (
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/goredlock/go-redlock/internal/errs"
	"github.com/goredlock/go-redlock/internal/lease"
	"github.com/goredlock/go-redlock/internal/memnode"
	"github.com/goredlock/go-redlock/internal/wait"
)

const (
	// grace is the young period of ttl: with drift, and a second for INFO's rounding.
	grace   = ttl + 32*time.Millisecond + time.Second
	inGrace = "it has restarted or failed over, and it grants nothing new"
)

// clientOfOne has the first node only, so that every restart is a majority's.
func (f *fixture) clientOfOne() client { return f.clientOn(f.nodes[0].Client()) }

// attempt runs one round for a lock, where Acquire might wait and try again.
func (f *fixture) attempt(c client, r wait.Request) error {
	defer synctest.Wait()
	a := c.leases.Acquire(&lease.Request{Terms: r.Terms})
	if a.Wait(f.Context()) != nil {
		return nil
	}
	return a.Round.Worst().Explain(errs.ErrNotAcquired)
}

// lengthy is for a lock whose TTL is well above the longest grace, and that only the test renews.
func lengthy() wait.Request {
	r := unwatched()
	r.TTL = time.Minute
	return r
}

func TestAServerWithAPastGrantsNoLockInItsGrace(t *testing.T) {
	bubble(t, func(f *fixture) {
		c := f.clientOfOne()
		f.nodes[0].Restart()
		require.ErrorContains(f, f.attempt(c, request()), inGrace)
		time.Sleep(grace - time.Millisecond)
		require.ErrorContains(f, f.attempt(c, request()), inGrace)
		time.Sleep(time.Millisecond)
		assert.NoError(f, f.attempt(c, request()))
	})
}

func TestAServerWithAPastResumesNoLockInItsGrace(t *testing.T) {
	bubble(t, func(f *fixture) {
		c := f.clientOfOne()
		first := f.holdOn(c, request())
		_, err := first.Detach()
		require.NoError(f, err)
		f.nodes[0].Restart()
		f.plant("a", first.ID(), 0) // as an old snapshot would

		_, err = c.Resume(f.Context(), request(), first.ID())
		require.ErrorContains(f, err, inGrace)
		time.Sleep(grace)
		_, err = c.Resume(f.Context(), request(), first.ID())
		assert.NoError(f, err)
	})
}

func TestAServerWithAPastGivesNoTokenInItsGrace(t *testing.T) {
	bubble(t, func(f *fixture) {
		l, start := f.holdOn(f.clientOfOne(), request()), time.Now()
		f.nodes[0].Restart()
		_, err := l.Fence(f.Context())
		require.NoError(f, err)
		assert.WithinRange(f, time.Now(), start.Add(grace), start.Add(grace+time.Second))
	})
}

func TestTheGraceIsCapped(t *testing.T) {
	bubble(t, func(f *fixture) {
		c := f.clientOfOne()
		f.nodes[0].Restart()
		time.Sleep(11 * time.Second)
		require.ErrorContains(f, f.attempt(c, lengthy()), inGrace)
		time.Sleep(time.Second)
		assert.NoError(f, f.attempt(c, lengthy()))
	})
}

func TestTheStrictRuleDoesNotCapTheGrace(t *testing.T) {
	bubble(t, func(f *fixture) {
		holders, rivals := f.clientOfOne(), f.clientOfOne()
		holders.leases.RestartStrict, rivals.leases.RestartStrict = true, true
		l := f.holdOn(holders, lengthy())
		f.nodes[0].Restart()
		f.nodes[0].Freeze()
		time.Sleep(30 * time.Second)
		f.nodes[0].Thaw()
		time.Sleep(5 * time.Second)

		assert.ErrorContains(f, f.attempt(rivals, lengthy()), inGrace)
		assert.NoError(f, l.Extend(f.Context()), "the holder could still reclaim")
	})
}

func TestAPromotedServerHasAGraceEvenForAFreshClient(t *testing.T) {
	bubble(t, func(f *fixture) {
		f.nodes[0].Failover()
		c := f.clientOfOne()
		require.ErrorContains(f, f.attempt(c, request()), inGrace)
		time.Sleep(grace)
		assert.NoError(f, f.attempt(c, request()))
	})
}

func TestAPromotedServerIsYoung(t *testing.T) {
	bubble(t, func(f *fixture) {
		f.nodes[0].Failover()
		f.nodes[1].Stop() // so that a majority needs the promoted node
		c := f.clientOn(f.links()[:3]...)
		time.Sleep(lengthy().TTL) // well past its grace
		_, err := c.Acquire(f.Context(), lengthy())
		require.ErrorContains(f, err, "it is young")
		time.Sleep(2 * time.Second)
		_, err = c.Acquire(f.Context(), lengthy())
		assert.NoError(f, err)
	})
}

func TestARestartHasNoGraceWithTheRestartRuleOff(t *testing.T) {
	bubble(t, func(f *fixture) {
		f.durable = true
		c := f.clientOfOne()
		f.nodes[0].Restart()
		assert.NoError(f, f.attempt(c, request()))
	})
}

func TestAPromotedServerHasAGraceEvenWithTheRestartRuleOff(t *testing.T) {
	bubble(t, func(f *fixture) {
		f.durable = true
		running := f.clientOfOne()
		f.nodes[0].Failover()
		assert.ErrorContains(f, f.attempt(running, request()), inGrace)
		assert.ErrorContains(f, f.attempt(f.clientOfOne(), request()), inGrace)
	})
}

// The rival sees only the second restart, so the first server has no past that it knows of.
func TestARollingRestartIsNoNewSet(t *testing.T) {
	bubble(t, func(f *fixture) {
		f.plant("a", "remains", 2)
		holder := f.holdOn(f.clientOn(f.links()[:3]...), unwatched())
		f.nodes[2].Miniredis().Del("a")
		f.nodes[0].Restart()
		rival := f.clientOn(f.links()[:3]...)
		f.nodes[1].Restart()

		assert.ErrorContains(f, f.attempt(rival, request()), inGrace)
		assert.NoError(f, holder.Err())
	})
}

// Of four nodes, one is down. The other three say yes, and they are a majority.
func TestYoungVotesCountOnlyWhereAMajorityIsYoung(t *testing.T) {
	bubble(t, func(f *fixture) {
		f.nodes[3].Stop()
		f.each((*memnode.Node).Restart, 0, 1)
		_, err := f.clientOn(f.links()[:4]...).Acquire(f.Context(), request())
		require.ErrorIs(f, err, errs.ErrNoQuorum)
		synctest.Wait()

		f.nodes[2].Restart()
		_, err = f.clientOn(f.links()[:4]...).Acquire(f.Context(), request())
		assert.NoError(f, err)
	})
}

func TestABarredServerIsNotEvenAsked(t *testing.T) {
	bubble(t, func(f *fixture) {
		c := f.client()
		f.nodes[0].Restart()
		l := f.holdOn(c, request())
		assert.Equal(f, 4, f.copies("a", l.ID()))
		assert.Empty(f, f.nodes[0].Miniredis().Keys(), "a key there could be in the way of a reclaim")
	})
}

func TestASingleAttemptWaitsOutAGraceThatCannotBeDated(t *testing.T) {
	for name, take := range map[string]func(*fixture, client) (*lease.Lease, error){
		"a lock": func(f *fixture, c client) (*lease.Lease, error) { return c.Acquire(f.Context(), request()) },
		"a Resume": func(f *fixture, c client) (*lease.Lease, error) {
			f.plant("a", "detached", 0)
			return c.Resume(f.Context(), request(), "detached")
		},
	} {
		bubble(t, func(f *fixture) {
			witness := f.clientOfOne()
			f.nodes[0].Failover()
			start := time.Now()
			_, err := take(f, witness)
			require.ErrorContains(f, err, inGrace, name)
			require.Less(f, time.Since(start), time.Second, "%s: a client that saw the failover does not wait", name)

			f.nodes[0].Failover()
			time.Sleep(time.Hour)
			start = time.Now()
			_, err = take(f, f.clientOfOne())
			require.NoError(f, err, name)
			assert.WithinRange(f, time.Now(), start.Add(grace), start.Add(grace+time.Second), name)
		})
	}
}
