package bench

import (
	"context"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/goredlock/go-redlock/internal/redisproc"
	"github.com/goredlock/go-redlock/internal/testbed"
	"github.com/goredlock/go-redlock/redlock"
)

// These benchmarks show what WithReplicaAcks costs, on one primary with two replicas.
// The client's link and the replicas' links each have a delay, as loopback would hide the wait.
const groupRoundTrip = time.Millisecond

func BenchmarkGroup1Caller(b *testing.B) { measureGroup(b, 1) }

func BenchmarkGroup1CallerAcks(b *testing.B) { measureGroup(b, 1, redlock.WithReplicaAcks(1)) }

func BenchmarkGroup256Callers(b *testing.B) { measureGroup(b, 256) }

func BenchmarkGroup256CallersAcks(b *testing.B) { measureGroup(b, 256, redlock.WithReplicaAcks(1)) }

func measureGroup(b *testing.B, callers int, opts ...redlock.Option) {
	c := library("redlock", func(tb testing.TB, addrs []string) locker {
		client := newRedlock(tb, addrs, opts...)
		return func(ctx context.Context, name string) (held, error) { return client.Lock(ctx, name) }
	})
	b.Run(c.name, func(b *testing.B) {
		l := &load{workload: workload{callers: callers, name: freshName, keepWaits: true}}
		c.start(b, network{prompt: sharedGroup(b).primary().behind(b, groupRoundTrip)}, l)
		time.Sleep(warmUp)
		l.watch(benchtime(b)).report(b)
		l.reportFailures(b)
	})
}

// A group is a primary, the replicas that follow it, and the link that they use.
type group struct {
	members servers
	link    *testbed.Proxy
}

// replicated is started by the first benchmark that needs it, and TestMain closes it.
var replicated *group

// sharedGroup returns a group whose replicas have been attached for long enough to acknowledge.
func sharedGroup(b *testing.B) *group {
	b.Helper()
	if replicated != nil {
		return replicated
	}
	members, err := redisproc.StartN(3, testbed.SyncAtOnce...)
	require.NoError(b, err)
	replicated = &group{members: members}
	replicated.link = farLink(b, members[0].Addr(), groupRoundTrip)
	replicated.members[1:].arrange(b, func(replicas []testbed.Server) {
		for _, replica := range replicas {
			require.NoError(b, testbed.Follow(b.Context(), replica, replicated.link.Addr()))
		}
	})

	ctx, cancel := context.WithTimeout(b.Context(), time.Minute)
	defer cancel()
	client := newRedlock(b, replicated.primary().addrs(), redlock.WithReplicaAcks(2))
	require.NoError(b, client.Do(ctx, freshName(), func(context.Context) error { return nil }))
	require.NoError(b, client.Close())
	return replicated
}

func (g *group) primary() servers { return g.members[:1] }

func (g *group) close() {
	if g == nil {
		return
	}
	g.members[1:].close() // first, or they would go on dialling through the link
	if g.link != nil {
		g.link.Close()
	}
	g.primary().close()
}
