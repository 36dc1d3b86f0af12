package lease_test

import (
	"errors"
	"fmt"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/alicebob/miniredis/v2/server"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/goredlock/go-redlock/internal/errs"
	"github.com/goredlock/go-redlock/internal/format"
	"github.com/goredlock/go-redlock/internal/lease"
	"github.com/goredlock/go-redlock/internal/memnode"
	"github.com/goredlock/go-redlock/internal/record"
	"github.com/goredlock/go-redlock/internal/wait"
	"github.com/goredlock/go-redlock/scripts"
)

const inGrace = "grants nothing new"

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

// requireGrace requires that a client gets no lock for exactly this long.
func (f *fixture) requireGrace(c client, r wait.Request, d time.Duration) {
	f.Helper()
	require.ErrorContains(f, f.attempt(c, r), inGrace)
	time.Sleep(d - time.Millisecond)
	require.ErrorContains(f, f.attempt(c, r), inGrace)
	time.Sleep(time.Millisecond)
	require.NoError(f, f.attempt(c, r))
}

// lengthy is for a lock whose TTL is well above the horizon, and that only the test extends.
func lengthy() wait.Request {
	r := unwatched()
	r.TTL = time.Minute
	return r
}

func named(name string) wait.Request {
	r := request()
	r.Names = []string{name}
	return r
}

// cache makes a node answer INFO as a server does that evicts keys when it is full.
type cache struct {
	evicted atomic.Int64
	// evictsInScript has it evict a key when it next runs a script.
	evictsInScript atomic.Bool
	unlimited      atomic.Bool
}

func (c *cache) answer(peer *server.Peer, command string, _ ...string) bool {
	if (command == "EVAL" || command == "EVALSHA") && c.evictsInScript.Swap(false) {
		c.evicted.Add(1)
	}
	if command == "INFO" {
		limit := 9
		if c.unlimited.Load() {
			limit = 0
		}
		peer.WriteBulk(fmt.Sprintf("#\r\nrun_id:a\r\nuptime_in_seconds:%d\r\nmaxmemory:%d\r\nmaxmemory_policy:volatile-lru\r\n"+
			"master_replid2:0\r\nevicted_keys:%d\r\n", time.Now().Unix(), limit, c.evicted.Load()))
	}
	return command == "INFO"
}

func (f *fixture) cache() *cache {
	c := new(cache)
	f.nodes[0].Miniredis().Server().SetPreHook(c.answer)
	return c
}

func TestAServerGrantsNothingNewInItsGrace(t *testing.T) {
	for name, r := range map[string]wait.Request{"a short TTL": request(), "a long one": lengthy(), "a minimum hold": paced(time.Hour)} {
		t.Run(name, func(t *testing.T) {
			bubble(t, func(f *fixture) {
				f.nodes[0].Restart()
				f.requireGrace(f.clientOfOne(), r, grace)
			})
		})
	}
	t.Run("a Resume", func(t *testing.T) {
		bubble(t, func(f *fixture) {
			c := f.clientOfOne()
			f.nodes[0].Restart()
			f.plant("a", "detached", 0) // as an old snapshot would
			_, err := c.Resume(f.Context(), request(), format.Handle{Value: "detached"})
			require.ErrorContains(f, err, inGrace)
			time.Sleep(grace)
			_, err = c.Resume(f.Context(), request(), format.Handle{Value: "detached"})
			assert.NoError(f, err)
		})
	})
	t.Run("a token", func(t *testing.T) {
		bubble(t, func(f *fixture) {
			l, start := f.holdOn(f.clientOfOne(), request()), time.Now()
			f.nodes[0].Restart()
			_, err := l.Fence(f.Context())
			require.NoError(f, err)
			assert.WithinRange(f, time.Now(), start.Add(grace), start.Add(grace+time.Second))
		})
	})
}

func TestAMajorityThatHasJustStartedIsNoException(t *testing.T) {
	bubble(t, func(f *fixture) {
		f.each((*memnode.Node).Restart, 0, 1, 2, 3, 4)
		f.requireGrace(f.client(), request(), grace)
	})
}

func TestAMinoritysGraceDelaysNobody(t *testing.T) {
	bubble(t, func(f *fixture) {
		f.each((*memnode.Node).Restart, 0, 1)
		start := time.Now()
		f.hold(request())
		assert.Zero(f, time.Since(start))
	})
}

func TestNoYesIsReliedOnBeyondTheHorizon(t *testing.T) {
	bubble(t, func(f *fixture) {
		r := lengthy()
		r.Renew = true
		l := f.holdOn(f.clientOfOne(), r)
		require.Equal(f, horizon-drift.Of(horizon), time.Until(l.Until()))
		require.NoError(f, l.Extend(f.Context()))
		assert.Equal(f, r.TTL, f.nodes[0].Miniredis().TTL("a"), "a dead holder still keeps others out for its TTL")
		f.nodes[0].Freeze()
		time.Sleep(horizon - drift.Of(horizon))
		assert.ErrorIs(f, l.Err(), errs.ErrLost)
	})
}

func TestALongLockWithoutRenewalLastsForItsTTL(t *testing.T) {
	bubble(t, func(f *fixture) {
		r := lengthy()
		l := f.holdOn(f.clientOfOne(), r)
		time.Sleep(r.TTL / 2)
		require.NoError(f, l.Extend(f.Context()))
		end := drift.ValidUntil(time.Now(), r.TTL)
		f.nodes[0].Restart()

		time.Sleep(time.Until(end) - time.Second)
		require.NoError(f, l.Err())
		assert.Equal(f, end, l.Until())
		time.Sleep(time.Second)
		assert.ErrorIs(f, l.Err(), errs.ErrLost)
		time.Sleep(time.Second)
		assert.False(f, f.nodes[0].Miniredis().Exists("a"), "no confirmation has made the key outlive its TTL")
	})
}

func TestTheStrictRuleMakesALongTTLTheHorizon(t *testing.T) {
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

func TestBestEffortHasNoHorizonAndNoGrace(t *testing.T) {
	bubble(t, func(f *fixture) {
		f.nodes[0].Failover()
		r, start := lengthy(), time.Now()
		r.BestEffort = true
		assert.Equal(f, drift.ValidUntil(start, r.TTL), f.holdOn(f.clientOfOne(), r).Until())
	})
}

func TestWithTheRestartRuleOffOnlyARestartHasNoGrace(t *testing.T) {
	bubble(t, func(f *fixture) {
		f.durable = true
		running := f.clientOfOne()
		f.nodes[0].Restart()
		require.NoError(f, f.attempt(running, named("other")))
		f.nodes[0].Failover()
		assert.ErrorContains(f, f.attempt(running, request()), inGrace)
		assert.ErrorContains(f, f.attempt(f.clientOfOne(), request()), inGrace)
	})
}

func TestAPromotionIsDatedByItsFirstSighting(t *testing.T) {
	bubble(t, func(f *fixture) {
		f.nodes[0].Failover()
		time.Sleep(time.Hour)
		f.clientOfOne()
		time.Sleep(time.Second)
		f.requireGrace(f.clientOfOne(), request(), lag+grace-time.Second)
	})
}

func TestAnEvictionDuringAGrantVoidsIt(t *testing.T) {
	bubble(t, func(f *fixture) {
		cache := f.cache()
		c := f.clientOfOne()
		require.NoError(f, f.attempt(c, named("other")), "a cache that has room works")
		cache.evictsInScript.Store(true)
		require.ErrorContains(f, f.attempt(c, request()), "has evicted keys")
		assert.True(f, f.nodes[0].Miniredis().Exists("a"), "the server did say yes")
		f.requireGrace(f.clientOfOne(), request(), grace)
	})
}

func TestARecordThatIsEvictedDuringItsLookupIsNotTakenForMissing(t *testing.T) {
	bubble(t, func(f *fixture) {
		cache := f.cache()
		c := f.clientOfOne()
		require.NoError(f, f.attempt(c, named("other")))
		missing := record.Record{Key: "a", Merge: func(r record.Record, life time.Duration) scripts.Call {
			return scripts.Merge{Key: r.Key, Version: r.Version, Life: life}
		}}
		find := func() error {
			_, _, err := c.leases.Records.Find(f.Context(), missing, c.leases.Rules.Need(horizon))
			return err
		}
		require.NoError(f, find())
		cache.evictsInScript.Store(true)
		require.ErrorContains(f, find(), "has evicted keys")
	})
}

func TestAHolderReclaimsAKeyThatWasEvicted(t *testing.T) {
	bubble(t, func(f *fixture) {
		cache := f.cache()
		l := f.holdOn(f.clientOfOne(), unwatched())
		for range 3 {
			f.nodes[0].Miniredis().Del("a")
			cache.evicted.Add(1)
			require.NoError(f, l.Extend(f.Context()))
		}
		assert.Equal(f, 1, f.copies("a", l.Value()))
	})
}

func TestAKeyThatIsEvictedJustAfterItsRenewalIsReclaimed(t *testing.T) {
	bubble(t, func(f *fixture) {
		cache := f.cache()
		l := f.holdOn(f.clientOfOne(), unwatched())
		require.NoError(f, l.Extend(f.Context())) // loads the script, so that the next call is sent once
		cache.evictsInScript.Store(true)
		cache.unlimited.Store(true) // the operator has already given it room
		require.NoError(f, l.Extend(f.Context()))
		f.nodes[0].Miniredis().Del("a")
		assert.NoError(f, l.Extend(f.Context()))
	})
}

func TestEvictionsBringNoRenewalForward(t *testing.T) {
	bubble(t, func(f *fixture) {
		cache := f.cache()
		l := f.holdOn(f.clientOfOne(), named("a"))
		other := f.holdNamed(f.clientOfOne(), "b", format.Exclusive, horizon)
		for range 90 {
			cache.evicted.Add(1)
			time.Sleep(ttl / 10)
		}
		require.NoError(f, errors.Join(l.Err(), other.Err()))
		assert.InDelta(f, 27+8, f.renewals.Load(), 1)
	})
}

func TestAServerThatCannotBeDatedHasNoVote(t *testing.T) {
	bubble(t, func(f *fixture) {
		f.nodes[0].Miniredis().Server().SetPreHook(func(peer *server.Peer, command string, _ ...string) bool {
			if command == "INFO" {
				peer.WriteError("NOPERM this user has no permissions to run the 'info' command")
			}
			return command == "INFO"
		})
		start := time.Now()
		_, err := f.clientOfOne().Acquire(f.Context(), waiting(time.Hour))
		require.ErrorIs(f, err, errs.ErrNoQuorum)
		assert.ErrorContains(f, err, "allow +info")
		assert.Zero(f, time.Since(start), "no wait would help")

		require.NoError(f, f.attempt(f.client(), named("other")), "a minority of such servers stops nothing")
		f.durable = true
		assert.NoError(f, f.attempt(f.clientOfOne(), request()))
	})
}

func TestABarredServerIsNotEvenAsked(t *testing.T) {
	bubble(t, func(f *fixture) {
		c := f.client()
		f.nodes[0].Restart()
		l := f.holdOn(c, request())
		assert.Equal(f, 4, f.copies("a", l.Value()))
		assert.Empty(f, f.nodes[0].Miniredis().Keys(), "a key there could be in the way of a reclaim")
	})
}

func TestASingleAttemptWaitsOutAGraceThatItsClientFound(t *testing.T) {
	for name, take := range map[string]func(*fixture, client) (*lease.Lease, error){
		"a lock": func(f *fixture, c client) (*lease.Lease, error) { return c.Acquire(f.Context(), request()) },
		"a Resume": func(f *fixture, c client) (*lease.Lease, error) {
			f.plant("a", "detached", 0)
			return c.Resume(f.Context(), request(), format.Handle{Value: "detached"})
		},
	} {
		bubble(t, func(f *fixture) {
			witness := f.clientOfOne()
			f.nodes[0].Restart()
			start := time.Now()
			_, err := take(f, witness)
			require.ErrorContains(f, err, inGrace, name)
			require.Zero(f, time.Since(start), "%s: a client that saw the restart does not wait", name)

			_, err = take(f, f.clientOfOne())
			require.NoError(f, err, name)
			assert.WithinRange(f, time.Now(), start.Add(grace), start.Add(grace+100*time.Millisecond), name)
		})
	}
}

// One hiccup must not waste the whole wait, or a job from cron would miss its run.
func TestTheAttemptAfterAFoundGraceIsRepeatedIfItGetsNoVote(t *testing.T) {
	bubble(t, func(f *fixture) {
		var cache cache
		var failed atomic.Bool
		cache.evicted.Store(1)
		f.nodes[0].Miniredis().Server().SetPreHook(func(peer *server.Peer, command string, args ...string) bool {
			if command == "SET" && args[0] == "a" && !failed.Swap(true) {
				peer.WriteError("BUSY running a script")
				return true
			}
			return cache.answer(peer, command, args...)
		})
		start := time.Now()

		_, err := f.clientOfOne().Acquire(f.Context(), request())

		require.NoError(f, err)
		assert.True(f, failed.Load())
		assert.GreaterOrEqual(f, time.Since(start), grace)
	})
}

func TestAForcedReleaseKeepsTheNameClosed(t *testing.T) {
	for name, letsGo := range map[string]bool{"until the holder lets go": true, "or for its horizon": false} {
		for _, kind := range kinds {
			bubble(t, func(f *fixture) {
				c, r := f.client(), lengthy()
				r.Kind = kind
				l := f.holdOn(c, r)
				require.NoError(f, c.admin.Revoke(f.Context(), "a", l.Value(), r.TTL))
				start := time.Now()
				if letsGo {
					time.AfterFunc(time.Second, func() { assert.ErrorIs(f, l.Release(f.Context()), errs.ErrLost) })
				}

				f.holdOn(f.client(), waiting(time.Minute))
				require.Error(f, l.Err(), name)
				closedFor := map[bool]time.Duration{true: time.Second, false: horizon}[letsGo]
				assert.WithinRange(f, time.Now(), start.Add(closedFor), start.Add(closedFor+100*time.Millisecond), name)
			})
		}
	}
}
