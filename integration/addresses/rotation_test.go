package addresses

import (
	"context"
	"maps"
	"regexp"
	"slices"
	"sync"
	"testing"
	"time"

	"github.com/redis/go-redis/v9"
	"github.com/redis/go-redis/v9/auth"
	"github.com/stretchr/testify/require"

	"github.com/goredlock/go-redlock/integration/internal/rig"
	"github.com/goredlock/go-redlock/redlock"
)

// vault gives out the current credentials, through either of go-redis's providers.
type vault struct {
	mu        sync.Mutex
	current   auth.Credentials
	listeners map[auth.CredentialsListener]bool
}

func (v *vault) get(context.Context) (user, password string, err error) {
	v.mu.Lock()
	defer v.mu.Unlock()
	user, password = v.current.BasicAuth()
	return user, password, nil
}

func (v *vault) Subscribe(listener auth.CredentialsListener) (auth.Credentials, auth.UnsubscribeFunc, error) {
	v.mu.Lock()
	defer v.mu.Unlock()
	v.listeners[listener] = true
	return v.current, func() error {
		v.mu.Lock()
		defer v.mu.Unlock()
		delete(v.listeners, listener)
		return nil
	}, nil
}

// issue lets a user in with only this password, and then gives that out.
func (v *vault) issue(servers rig.Set, user, password string) {
	servers.Do("acl", "setuser", user, "on", ">"+password, "~*", "&*", "+@all")
	next := auth.NewBasicCredentials(user, password)
	v.mu.Lock()
	v.current = next
	listeners := slices.Collect(maps.Keys(v.listeners))
	v.mu.Unlock()
	for _, listener := range listeners {
		listener.OnNext(next)
	}
	servers.Do("acl", "setuser", user, "resetpass", ">"+password)
}

// rotation is one node whose client holds a lock, and gets its credentials from a vault.
type rotation struct {
	vault
	servers rig.Set
	keeper  *rig.Node // of the lock
	client  *redlock.Client
	lock    *redlock.Lock
}

func onEachKind(t *testing.T, streaming bool, test func(*testing.T, *rotation)) {
	t.Parallel()
	for kind, start := range map[string]func(*testing.T) (rig.Set, *redis.UniversalOptions){
		"plain": func(t *testing.T) (rig.Set, *redis.UniversalOptions) {
			servers := rig.Start(t, 1, "--requirepass", password)
			return servers, &redis.UniversalOptions{Addrs: servers.Addrs()}
		},
		"Sentinel": func(t *testing.T) (rig.Set, *redis.UniversalOptions) {
			g := lone(t, rig.SentinelOptions{Password: password})
			return g.Members, &redis.UniversalOptions{Addrs: g.SentinelAddrs(), MasterName: rig.MasterName}
		},
		"Cluster": func(t *testing.T) (rig.Set, *redis.UniversalOptions) {
			cluster := rig.StartCluster(t, rig.ClusterConfig{Password: password})
			return cluster.Primaries(), &redis.UniversalOptions{Addrs: cluster.Addrs()}
		},
	} {
		t.Run(kind, func(t *testing.T) {
			t.Parallel()
			servers, options := start(t)
			r := &rotation{vault: vault{listeners: map[auth.CredentialsListener]bool{}}, servers: servers, keeper: servers[0]}
			r.issue(servers, "app", "hunter-first")
			if streaming {
				options.StreamingCredentialsProvider = &r.vault
			} else {
				options.CredentialsProviderContext = r.get
			}
			node := redis.NewUniversalClient(options)
			t.Cleanup(func() { _ = node.Close() })
			r.client = rig.New(t, []redis.UniversalClient{node})
			r.lock = mustLock(t, r.client, spread[0], redlock.WithTTL(3*time.Second))
			test(t, r)
		})
	}
}

// requireWorks waits for a renewal, and then hands the lock to a waiter.
func (r *rotation) requireWorks(t *testing.T, waiter <-chan error) {
	until := r.lock.Until()
	rig.Eventually(t, "a renewal", func() bool {
		require.NoError(t, context.Cause(r.lock.Context()))
		return r.lock.Until().After(until)
	})
	require.NoError(t, r.lock.Unlock(t.Context()))
	require.NoError(t, rig.Receive(t, "the waiter's turn", waiter))
	for i, server := range r.servers[1:] {
		requireLocksOn(t, r.client, spread[i+1], server)
	}
}

func (r *rotation) wait(t *testing.T) <-chan error {
	return rig.Go(func() error {
		_, err := r.client.Lock(t.Context(), spread[0])
		return err
	})
}

func survivesNewPasswords(t *testing.T, r *rotation) {
	waiter := r.wait(t)
	r.issue(r.servers, "app", "hunter-second")
	r.servers.Do("client", "kill", "user", "app")
	r.requireWorks(t, waiter)
}

func TestAProviderReplacesAPasswordUnderAHeldLock(t *testing.T) {
	onEachKind(t, false, survivesNewPasswords)
}

func TestAStreamReplacesAPasswordUnderAHeldLock(t *testing.T) {
	onEachKind(t, true, survivesNewPasswords)
}

// A cloud closes a connection whose token has run out, so the one that carries the
// renewals must take the new token too. A new user's name shows that it has.
func TestAStreamReachesTheConnectionThatRenews(t *testing.T) {
	renewsAsNext := regexp.MustCompile(`cmd=(evalsha|eval|info) user=next`)
	onEachKind(t, true, func(t *testing.T, r *rotation) {
		waiter := r.wait(t)
		r.issue(r.servers, "next", "hunter-second")
		rig.Eventually(t, "a renewal by the new user", func() bool {
			return renewsAsNext.MatchString(r.keeper.Admin.ClientList(t.Context()).Val())
		})
		r.servers.Do("acl", "deluser", "app")
		r.requireWorks(t, waiter)
	})
}
