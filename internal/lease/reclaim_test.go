package lease_test

import (
	"bytes"
	"context"
	"net"
	"strconv"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/goredlock/go-redlock/internal/errs"
	"github.com/goredlock/go-redlock/internal/lease"
	"github.com/goredlock/go-redlock/internal/memnode"
	"github.com/goredlock/go-redlock/internal/pause"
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

			require.Equal(f, 5, f.copies("a", l.ID()), name)
			assert.Equal(f, until, l.Until(), "%s: a reclaim is no renewal", name)
			assert.NoError(f, l.Extend(f.Context()), name)
		})
	}
}

func TestARenewalThatFindsARestartReclaimsAtOnce(t *testing.T) {
	bubble(t, func(f *fixture) {
		l := f.holdOn(f.clientOfOne(), unwatched())
		f.nodes[0].Restart()
		require.NoError(f, l.Extend(f.Context()))
		assert.Equal(f, 1, f.copies("a", l.ID()))
	})
}

func TestAHolderReclaimsOnlyOnItsBackers(t *testing.T) {
	bubble(t, func(f *fixture) {
		f.plant("a", "rival", 0)
		f.hold(unwatched())
		f.each((*memnode.Node).Restart, 0, 1)
		awaitPoll()

		assert.False(f, f.nodes[0].Miniredis().Exists("a"), "it may have forgotten a yes to the rival")
		assert.True(f, f.nodes[1].Miniredis().Exists("a"))
	})
}

func TestAYesThatDoesNotCountMakesNoBacker(t *testing.T) {
	bubble(t, func(f *fixture) {
		f.plant("a", "rival", 0)
		l := f.hold(unwatched())
		time.Sleep(ttl / 10)
		f.nodes[0].Restart()
		f.plant("a", l.ID(), 0) // as a heal would
		require.NoError(f, l.Extend(f.Context()))

		f.nodes[0].Restart()
		awaitPoll()
		require.NoError(f, l.Err())
		assert.False(f, f.nodes[0].Miniredis().Exists("a"))
	})
}

func TestAReclaimNeverOverwrites(t *testing.T) {
	for name, c := range map[string]struct {
		leave func(f *fixture, l *lease.Lease, token int64)
		want  error
	}{
		"another value": {func(f *fixture, _ *lease.Lease, _ int64) { f.plant("a", "rival", 0) }, errs.ErrLost},
		"a tombstone": {func(f *fixture, l *lease.Lease, _ int64) {
			require.NoError(f, f.clientOfOne().admin.Revoke(f.Context(), "a", l.ID(), ttl))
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
			assert.Equal(f, c.want == nil, f.copies("a", l.ID()) == 1, name)
		})
	}
}

func TestAReclaimStoresAFullTTL(t *testing.T) {
	for name, replicated := range map[string]bool{"the key is gone": false, "the replica missed a renewal": true} {
		bubble(t, func(f *fixture) {
			l, server := f.holdOn(f.clientOfOne(), unwatched()), f.nodes[0].Client()
			f.nodes[0].Failover()
			if replicated {
				require.NoError(f, server.Set(f.Context(), "a", l.ID(), ttl/2).Err())
			}
			awaitPoll()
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

// The capped grace is 11.5 s, and another client may take the server for 2 s older than we do.
func TestAReclaimThatIsConfirmedAfterTheGraceDoesNotCount(t *testing.T) {
	for delay, counts := range map[time.Duration]bool{9 * time.Second: true, 10 * time.Second: false} {
		bubble(t, func(f *fixture) {
			f.timeout = 20 * time.Second
			arrival := time.Now().Add(delay)
			l := f.holdOn(f.clientOn(f.nodes[0].ClientVia(func(client, server net.Conn) {
				relay(always)(slowReclaims{client, f.Context(), arrival}, server)
			})), lengthy())
			f.nodes[0].Restart()
			time.Sleep(delay)
			require.Equal(f, 1, f.copies("a", l.ID()))

			if err := l.Extend(f.Context()); counts {
				assert.NoError(f, err)
			} else {
				assert.ErrorContains(f, err, "perhaps after its grace")
			}
		})
	}
}

func TestAReplacedPrimarysYesDoesNotCount(t *testing.T) {
	bubble(t, func(f *fixture) {
		old, promoted := f.nodes[0], f.nodes[1]
		// The client's one address leads to the primary, and hangs up when that changes.
		var primary atomic.Pointer[memnode.Node]
		primary.Store(old)
		l := f.holdOn(f.clientOn(old.ClientVia(func(client, unused net.Conn) {
			_ = unused.Close()
			to := primary.Load()
			server, err := to.Dial()
			assert.NoError(f, err)
			relay(func() bool { return primary.Load() == to })(client, server)
		})), lengthy())

		promoted.Failover()
		primary.Store(promoted)
		require.NoError(f, l.Extend(f.Context()))
		require.Equal(f, 2, f.copies("a", l.ID()))

		primary.Store(old)
		assert.ErrorContains(f, l.Extend(f.Context()), "another primary has taken its place")
	})
}
