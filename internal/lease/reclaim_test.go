package lease_test

import (
	"bytes"
	"context"
	"net"
	"strconv"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/goredlock/go-redlock/internal/errs"
	"github.com/goredlock/go-redlock/internal/format"
	"github.com/goredlock/go-redlock/internal/lease"
	"github.com/goredlock/go-redlock/internal/memnode"
	"github.com/goredlock/go-redlock/internal/pause"
	"github.com/goredlock/go-redlock/scripts"
)

const fenceKey = "a{a}:fence~redlock"

// awaitPoll lets a holder ask its servers who they are, and act on the answers.
func awaitPoll() {
	time.Sleep(time.Second)
	synctest.Wait()
}

func TestAHolderReclaimsOnItsBackers(t *testing.T) {
	for name, forget := range map[string]func(*memnode.Node){
		"a restart": (*memnode.Node).Restart, "a failover": (*memnode.Node).Failover,
	} {
		bubble(t, func(f *fixture) {
			l := f.hold(unwatched())
			until := l.Until()
			f.each(forget, 0, 1, 2, 3, 4)
			awaitPoll()

			require.Equal(f, 5, f.copies("a", l.Value()), name)
			assert.Equal(f, until, l.Until(), "%s: the TTL does not start again", name)
			assert.NoError(f, l.Extend(f.Context()), name)
		})
	}
}

func TestARenewalThatFindsARestartReclaimsAtOnce(t *testing.T) {
	bubble(t, func(f *fixture) {
		l := f.holdOn(f.clientOfOne(), unwatched())
		f.nodes[0].Restart()
		require.NoError(f, l.Extend(f.Context()))
		assert.Equal(f, 1, f.copies("a", l.Value()))
	})
}

func TestAHolderReclaimsOnlyOnItsBackers(t *testing.T) {
	bubble(t, func(f *fixture) {
		f.plant("a", "rival", 0)
		f.holdOn(f.clientOn(f.links()[:3]...), unwatched())
		f.nodes[2].Stop() // so that no renewal is granted, which would heal
		f.each((*memnode.Node).Restart, 0, 1)
		awaitPoll()

		assert.False(f, f.nodes[0].Miniredis().Exists("a"), "it may have forgotten a yes to the rival")
		assert.True(f, f.nodes[1].Miniredis().Exists("a"))
	})
}

// Its yes may be one that it gave after forgetting a rival's, whose round is still open.
func TestOnlyABackersYesCountsInAGrace(t *testing.T) {
	bubble(t, func(f *fixture) {
		f.plant("a", "remains", 0) // so that it is no backer
		r := lengthy()
		r.Renew = true
		l := f.holdOn(f.clientOn(f.links()[:3]...), r)
		f.nodes[0].Restart()
		time.Sleep(horizon / 2)
		require.Equal(f, 3, f.copies("a", l.Value()), "it has been healed")

		until := l.Until()
		f.nodes[1].Freeze() // so that it is the last to answer
		require.ErrorContains(f, l.Extend(f.Context()), inGrace)
		require.Equal(f, until, l.Until())
		time.Sleep(grace - horizon/2)
		assert.NoError(f, l.Extend(f.Context()), "after its grace it counts")
	})
}

func TestANodeIsABackerOnlyWhileItsYesIsReliedOn(t *testing.T) {
	bubble(t, func(f *fixture) {
		l := f.hold(unwatched())
		f.nodes[0].Stop()
		for range 2 {
			time.Sleep(ttl / 2)
			require.NoError(f, l.Extend(f.Context()))
		}
		f.nodes[0].Restart()
		awaitPoll()
		require.NoError(f, l.Err())
		assert.False(f, f.nodes[0].Miniredis().Exists("a"), "it may have granted the name since our key there expired")
	})
}

func TestAReleaseThatFindsARestartReportsNoLoss(t *testing.T) {
	bubble(t, func(f *fixture) {
		l := f.holdOn(f.clientOfOne(), request())
		f.nodes[0].Restart()
		assert.NoError(f, l.Release(f.Context()))
	})
}

func TestAReclaimReplacesWhatAPromotedServerKeptOfAnEarlierHolder(t *testing.T) {
	for _, earlier := range kinds {
		for _, kind := range kinds {
			bubble(t, func(f *fixture) {
				r := lengthy()
				r.Kind = kind
				l := f.holdOn(f.clientOfOne(), r)
				f.nodes[0].Failover()
				held, _ := format.ParseValue(l.Value())
				remnant := scripts.Hold{Claim: scripts.Claim{Key: "a", Value: format.NewValue(earlier, held.Slot, "", 0, time.Now())}, Group: earlier.Group(), TTL: time.Hour}
				require.NoError(f, f.nodes[0].Client().Do(f.Context(), scripts.Acquire{Hold: remnant}.Command(true)...).Err())

				require.NoError(f, l.Extend(f.Context()), "kind %d after %d", kind, earlier)
				time.Sleep(2 * horizon)
				assert.NoError(f, l.Err(), "kind %d after %d", kind, earlier)
			})
		}
	}
}

// A reclaim can be delayed until a later holder has reclaimed too.
func TestAReclaimReplacesOnlyTheRemnantThatItHasSeen(t *testing.T) {
	bubble(t, func(f *fixture) {
		f.plant("a", "rl1:x:later:", 0)
		ours := scripts.Hold{Claim: scripts.Claim{Key: "a", Value: "rl1:x:ours:"}, TTL: ttl}
		now := time.Now().UnixMicro()
		for _, late := range []scripts.Reclaim{
			{Hold: ours, Remnant: "rl1:x:earlier:", ReplaceUntil: now + 1},
			{Hold: ours, Remnant: "rl1:x:later:", ReplaceUntil: now},
		} {
			require.NoError(f, f.nodes[0].Client().Do(f.Context(), late.Command(true)...).Err())
			assert.Equal(f, 1, f.copies("a", "rl1:x:later:"), "%+v", late)
		}
	})
}

func TestAReclaimYieldsToWhatShowsAnotherHolder(t *testing.T) {
	for name, c := range map[string]struct {
		leave func(f *fixture, l *lease.Lease, token int64)
		want  error
	}{
		"another value": {func(f *fixture, _ *lease.Lease, _ int64) { f.plant("a", "rl1:x:rival:", 0) }, errs.ErrLost},
		"a tombstone": {func(f *fixture, l *lease.Lease, _ int64) {
			require.NoError(f, f.clientOfOne().admin.Revoke(f.Context(), "a", l.Value(), ttl))
		}, errs.ErrForced},
		"a higher mark": {func(f *fixture, _ *lease.Lease, token int64) {
			f.plant(fenceKey, strconv.FormatInt(token+1, 10), 0)
		}, errs.ErrLost},
		"its own mark, which is not in the way": {func(f *fixture, _ *lease.Lease, token int64) {
			f.plant(fenceKey, strconv.FormatInt(token, 10), 0)
		}, nil},
	} {
		bubble(t, func(f *fixture) {
			l := f.holdOn(f.clientOfOne(), unwatched())
			token, err := l.Fence(f.Context())
			require.NoError(f, err)
			f.nodes[0].Restart()
			c.leave(f, l, token)
			awaitPoll()

			assert.ErrorIs(f, l.Err(), c.want, name)
			assert.Equal(f, c.want == nil, f.copies("a", l.Value()) == 1, name)
		})
	}
}

func TestAReclaimStoresAFullTTL(t *testing.T) {
	for name, replicated := range map[string]bool{"the key is gone": false, "the replica missed a renewal": true} {
		bubble(t, func(f *fixture) {
			l, server := f.holdOn(f.clientOfOne(), unwatched()), f.nodes[0].Client()
			f.nodes[0].Failover()
			if replicated {
				require.NoError(f, server.Set(f.Context(), "a", l.Value(), ttl/2).Err())
			}
			require.NoError(f, l.Extend(f.Context()))
			assert.Equal(f, ttl, server.PTTL(f.Context(), "a").Val(), name)
		})
	}
}

// slowReclaims holds each reclaim up until a time. No other request of these tests names the fencing mark.
type slowReclaims struct {
	net.Conn
	ctx   context.Context
	until time.Time
}

func (c slowReclaims) Read(b []byte) (int, error) {
	n, err := c.Conn.Read(b)
	if bytes.Contains(b[:n], []byte(fenceKey)) {
		pause.For(c.ctx, nil, time.Until(c.until))
	}
	return n, err
}

func always() bool { return true }

// By then a rival may have had that node's yes, and the node may have forgotten that too.
func TestAReclaimThatIsHeardAfterTheNodeStoppedBackingDoesNotCount(t *testing.T) {
	for delay, counts := range map[time.Duration]bool{ttl / 4: true, ttl / 2: false} {
		bubble(t, func(f *fixture) {
			f.timeout = time.Minute
			arrival := time.Now().Add(ttl/2 + delay)
			slow := f.nodes[0].ClientVia(func(client, server net.Conn) {
				relay(always)(slowReclaims{client, f.Context(), arrival}, server)
			})
			l := f.holdOn(f.clientOn(slow, f.nodes[1].Client(), f.nodes[2].Client()), unwatched())
			f.nodes[0].Stop()
			time.Sleep(ttl/2 - time.Second/10)
			require.NoError(f, l.Extend(f.Context()))
			f.nodes[0].Restart()
			f.nodes[1].Stop()
			time.Sleep(time.Second / 10)

			err := l.Extend(f.Context())
			assert.Equal(f, counts, err == nil, "%v: %v", delay, err)
		})
	}
}
