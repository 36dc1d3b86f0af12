package addresses

import (
	"context"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/goredlock/go-redlock/integration/internal/rig"
	"github.com/goredlock/go-redlock/redlock"
)

const (
	name = "the-lock"
	// Every password has "hunter" in it, so that one search finds any.
	password         = "hunter2"
	sentinelPassword = "hunter3"
)

func TestMain(m *testing.M) { rig.Main(m) }

// groupURL returns a group's URL, which more options may follow. start is all before the host.
func groupURL(start string, g *rig.SentinelGroup) string {
	addrs := g.SentinelAddrs()
	addrs[0] += "?master_name=" + rig.MasterName
	return start + strings.Join(addrs, "&addr=")
}

// clusterURL is groupURL for a Cluster.
func clusterURL(start string, c *rig.Cluster) string {
	addrs := c.Addrs()
	return start + addrs[0] + "?addr=" + strings.Join(addrs[1:], "&addr=")
}

// lone starts the smallest group that a URL can name.
func lone(t *testing.T, options rig.SentinelOptions) *rig.SentinelGroup {
	options.Members, options.Sentinels = 1, 1
	return rig.StartSentinelGroup(t, options)
}

func open(t *testing.T, list string, opts ...redlock.Option) *redlock.Client {
	t.Helper()
	return rig.Open(t, []string{list}, opts...)
}

func mustLock(t *testing.T, c *redlock.Client, name string, opts ...redlock.LockOption) *redlock.Lock {
	t.Helper()
	lock, err := c.Lock(t.Context(), name, append(opts, redlock.WithMaxWait(rig.Patience))...)
	require.NoError(t, err)
	return lock
}

// requireLocksOn checks that a lock comes and goes on a server.
func requireLocksOn(t *testing.T, c *redlock.Client, name string, server *rig.Node) {
	t.Helper()
	lock := mustLock(t, c, name, redlock.WithTTL(time.Minute))
	rig.Set{server}.AwaitHeld(name)
	require.NoError(t, lock.Extend(t.Context()))
	require.NoError(t, lock.Unlock(t.Context()))
	rig.Eventually(t, "the key to go", func() bool { return server.Get(name) == "" })
}

// requireRefused waits for an attempt that fails with cause. On a busy machine an earlier
// one may time out. No error may show a password.
func requireRefused(t *testing.T, c *redlock.Client, cause string) {
	t.Helper()
	rig.Eventually(t, "an error with "+cause, func() bool {
		_, err := c.TryLock(context.Background(), name)
		require.ErrorIs(t, err, redlock.ErrNoQuorum)
		require.NotContains(t, err.Error(), "hunter")
		t.Log(err)
		return strings.Contains(err.Error(), cause)
	})
}
