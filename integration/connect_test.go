package integration_test

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"testing"
	"time"

	"github.com/redis/go-redis/v9"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/goredlock/go-redlock/integration/internal/rig"
	"github.com/goredlock/go-redlock/redlock"
)

const password = "hunter2"

func withPrefix(prefix string, addrs []string) (urls []string) {
	for _, addr := range addrs {
		urls = append(urls, prefix+addr)
	}
	return urls
}

// startWithSocket starts a server that also listens on a unix socket.
func startWithSocket(t *testing.T) (rig.Set, string) {
	// t.TempDir's paths can be too long for a socket.
	dir, err := os.MkdirTemp("", "sock")
	require.NoError(t, err)
	t.Cleanup(func() { _ = os.RemoveAll(dir) })
	path := filepath.Join(dir, "redis.sock")
	return rig.Start(t, 1, "--unixsocket", path), path
}

func TestNodeListsAsPeopleTypeThem(t *testing.T) {
	t.Parallel()
	first, socket := startWithSocket(t)
	second, secure, config := rig.StartTLS(t, 1)
	nodes := slices.Concat(first, second, rig.Start(t, 1))
	a, b, c := nodes[0].Addr(), nodes[1].Addr(), nodes[2].Addr()

	for form, urls := range map[string][]string{
		"host:port":        {a, b, c},
		"commas":           {a + "," + b + "," + c},
		"spaces":           {" " + a + "  " + b, c + "\n"},
		"a trailing comma": {a + ", " + b + ", " + c + ","},
		"an empty entry":   {a, b, c, ""},
		"redis and valkey": {"redis://" + a, "redis://" + b + "/0", "valkey://" + c + "/"},
		"a unix socket":    {"unix://" + socket + ", " + b, c},
	} {
		t.Log(form)
		client := rig.Open(t, urls)
		require.Len(t, client.Health(t.Context()).Nodes, 3)
		requireLifecycle(t, client, nodes)
	}
	requireLifecycle(t, rig.Open(t, []string{" rediss://" + secure[0] + " ,"}, redlock.WithTLS(config)), second)
}

func TestPasswordsAreNeverShown(t *testing.T) {
	t.Parallel()
	addr := rig.Start(t, 1, "--requirepass", "another")[0].Addr()
	// Open may refuse these or take them. None of them may work or give itself away.
	for _, form := range []string{
		"redis://:%s@%s",
		"redis://user:%s@%s",
		"redis://%s@%s",
		"user:%s@%s",
		"redis://:%s%%zz@%s",
		"redis://:%s@%s/not-a-number",
		"redis://:%s@%s?unknown=1",
		"redis://:%s@%sx",
		"redis://%[2]s?password=%[1]s",
		"redis://%[2]s/%[1]s",
		"http://:%s@%s",
	} {
		url := fmt.Sprintf(form, password, addr)
		var logged logBuffer
		c, err := redlock.Open([]string{url}, logged.option())
		var health redlock.Health
		if err == nil {
			err, health = refusal(t, c), c.Health(t.Context())
			require.NoError(t, c.Close())
		}
		assert.NotContains(t, fmt.Sprintf("%+v %+v %s", err, health, &logged), password, url)
	}
}

func TestAuth(t *testing.T) {
	t.Parallel()
	const odd = "p@ss w,rd/:%"
	nodes := rig.Start(t, 3, "--requirepass", password)
	nodes.Do("acl", "setuser", "app", "on", ">"+odd, "~*", "+@all")

	requireLifecycle(t, rig.New(t, rig.Clients(t, nodes.Addrs(), redis.Options{Password: password})), nodes)
	requireLifecycle(t, rig.Open(t, withPrefix("redis://:"+password+"@", nodes.Addrs())), nodes)
	requireLifecycle(t, rig.Open(t, withPrefix("redis://app:p%40ss%20w%2Crd%2F%3A%25@", nodes.Addrs())), nodes)

	err := refusal(t, rig.Locker(t, nodes.Addrs()))
	assert.ErrorIs(t, err, redlock.ErrNoQuorum)
	assert.ErrorContains(t, err, "NOAUTH")
}

func TestRestrictedACLUserCanLockWaitRenewAndRelease(t *testing.T) {
	t.Parallel()
	const ttl = time.Second
	nodes := rig.Start(t, 3)
	nodes.Do("acl", "setuser", "app", "on", ">"+password, "~app:*", "resetchannels", "+@all", "-@dangerous", "+info")
	locker := func() *redlock.Client {
		clients := rig.Clients(t, nodes.Addrs(), redis.Options{Username: "app", Password: password})
		return rig.New(t, clients, redlock.WithKeyPrefix("app:"))
	}
	lock, other := mustLock(t, locker(), redlock.WithTTL(ttl)), locker()
	waiter := rig.Go(func() error {
		return other.Do(t.Context(), name, func(context.Context) error { return nil }, longTTL)
	})

	requireKept(t, lock, 2*ttl)
	require.Empty(t, waiter)
	require.NoError(t, lock.Unlock(t.Context()))

	require.NoError(t, rig.Receive(t, "the waiter's turn", waiter))
	nodes.AwaitEmpty()
}

func TestTLS(t *testing.T) {
	t.Parallel()
	nodes, addrs, config := rig.StartTLS(t, 3)
	urls := withPrefix("rediss://", addrs)

	requireLifecycle(t, rig.New(t, rig.Clients(t, addrs, redis.Options{TLSConfig: config})), nodes)
	requireLifecycle(t, rig.Open(t, urls, redlock.WithTLS(config)), nodes)

	// Loading the system's roots can outlast the default node time-out.
	err := refusal(t, rig.Open(t, urls, redlock.WithNodeTimeout(5*time.Second)))
	assert.ErrorIs(t, err, redlock.ErrNoQuorum)
	assert.ErrorContains(t, err, "certificate")
}

func TestUnixSocket(t *testing.T) {
	t.Parallel()
	nodes, socket := startWithSocket(t)

	requireLifecycle(t, rig.New(t, rig.Clients(t, []string{socket}, redis.Options{Network: "unix"})), nodes)
	requireLifecycle(t, rig.Open(t, []string{"unix://" + socket}), nodes)
}
