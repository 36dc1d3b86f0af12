package lease_test

import (
	"strings"
	"testing"
	"time"

	"github.com/alicebob/miniredis/v2/server"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/goredlock/go-redlock/internal/errs"
	"github.com/goredlock/go-redlock/internal/format"
	"github.com/goredlock/go-redlock/internal/lease"
	"github.com/goredlock/go-redlock/internal/wait"
)

func TestAMinimumHoldOutlivesItsHolder(t *testing.T) {
	bubble(t, func(f *fixture) {
		dying, rival := f.client(), f.client()
		f.holdOn(dying, paced(time.Minute))
		dying.leases.Close() // it neither renews nor releases

		time.Sleep(time.Minute - time.Millisecond)
		_, err := rival.Acquire(f.Context(), request())
		require.ErrorIs(f, err, errs.ErrTaken)
		_, err = rival.Acquire(f.Context(), waiting(2*ttl))
		assert.NoError(f, err)
	})
}

func TestStartWorkMovesTheMinimumHold(t *testing.T) {
	for _, dies := range []bool{false, true} {
		bubble(t, func(f *fixture) {
			holder := f.client()
			l := f.holdOn(holder, paced(10*time.Second))
			time.Sleep(2 * time.Second)
			l.StartWork()
			started := time.Now()
			if dies {
				holder.leases.Close()
			} else {
				require.NoError(f, l.Release(f.Context()))
			}

			_, err := f.client().Acquire(f.Context(), waiting(time.Minute))
			require.NoError(f, err)
			assert.GreaterOrEqual(f, time.Since(started), 10*time.Second, "dies: %t", dies)
		})
	}
}

func TestStartWorkMovesTheMaximumHoldButRevivesNothing(t *testing.T) {
	bubble(t, func(f *fixture) {
		limited := request()
		limited.MaxHold = 3 * time.Second
		l, err := f.client().Acquire(f.Context(), limited)
		require.NoError(f, err)
		time.Sleep(2 * time.Second)
		l.StartWork()
		started := time.Now()
		<-l.Context().Done()
		assert.Equal(f, 3*time.Second, time.Since(started))

		l.StartWork()
		assert.ErrorIs(f, l.Extend(f.Context()), errs.ErrMaxHold)
	})
}

func TestALockThatIsLostWhileItsRecordIsWrittenIsNotHandedOut(t *testing.T) {
	for name, take := range map[string]func(*fixture, client, wait.Request) (*lease.Lease, error){
		"a lock": func(f *fixture, c client, r wait.Request) (*lease.Lease, error) { return c.Acquire(f.Context(), r) },
		"a Resume": func(f *fixture, c client, r wait.Request) (*lease.Lease, error) {
			f.plant("a", "detached", 0)
			return c.Resume(f.Context(), r, format.Handle{Value: "detached"})
		},
	} {
		bubble(t, func(f *fixture) {
			r := paced(time.Minute)
			r.TTL = timeout / 2
			f.nodes[0].Miniredis().Server().SetPreHook(func(peer *server.Peer, command string, args ...string) bool {
				// The record's script has three keys, and then a version that is zero for a reading.
				if strings.HasPrefix(command, "EVAL") && args[1] == "3" && args[5] != "0" && strings.Trim(args[5], "0123456789") == "" {
					time.Sleep(r.TTL) // the renewal waits behind it
				}
				return new(cache).answer(peer, command, args...)
			})

			_, err := take(f, f.clientOfOne(), r)

			assert.ErrorIs(f, err, errs.ErrNotAcquired, name)
			assert.ErrorContains(f, err, "validity ran out", name)
		})
	}
}
