package defaults

import (
	"context"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/redis/go-redis/v9"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/goredlock/go-redlock/integration/internal/rig"
	"github.com/goredlock/go-redlock/redlock"
	"github.com/goredlock/go-redlock/redlock/pace"
)

func TestOneHolderOnAServerThatEvicts(t *testing.T) {
	all := cases{
		"a cache that keeps evicting": aCacheThatKeepsEvicting, "a renewal finds it out": aRenewalMeetsAnEviction,
		"a policy that was just changed": anEvictionSoonAfterAChangeOfPolicy, "a quota, after such a change": aQuotaIsEvictedAfterAChangeOfPolicy,
	}
	for _, policy := range []string{"volatile-lru", "volatile-ttl"} {
		all[policy] = func(t *testing.T) { anEvictedLock(t, policy, false) }
		all[policy+", cut off"] = func(t *testing.T) { anEvictedLock(t, policy, true) }
		all[policy+", with room"] = func(t *testing.T) { aCacheWithRoom(t, policy) }
	}
	sideBySide(t, all)
}

// cache is a small server that an application also uses for entries which outlive any lock.
type cache struct {
	*rig.Node
	entries int
}

func startCache(t *testing.T, policy string) *cache {
	return &cache{Node: rig.Start(t, 1, "--maxmemory", "4mb", "--maxmemory-policy", policy)[0]}
}

// write adds 400 kB of entries.
func (c *cache) write(ctx context.Context) error {
	_, err := c.Admin.Pipelined(ctx, func(p redis.Pipeliner) error {
		for range 50 {
			c.entries++
			p.Set(ctx, "entry:"+strconv.Itoa(c.entries), strings.Repeat("x", 8000), time.Hour)
		}
		return nil
	})
	return err
}

// evict writes entries until the server has dropped a key, and then gives it room again.
func (c *cache) evict(t *testing.T, key string) {
	t.Helper()
	require.Positive(t, c.TTL(key), key)
	c.Do("config", "set", "maxmemory", "4mb")
	rig.Eventually(t, "the eviction of "+key, func() bool {
		require.NoError(t, c.write(t.Context()))
		return c.TTL(key) < 0 // which, unlike GET, does not count as a use
	})
	require.Positive(t, c.Stat("evicted_keys"))
	c.Do("config", "set", "maxmemory", "64mb")
}

// The rival has only just read the old policy.
func anEvictionSoonAfterAChangeOfPolicy(t *testing.T) {
	c := startCache(t, "noeviction")
	link := rig.NewProxy(t, c.Addr())
	mustLock(t, open(t, at(link)), name)
	link.Cut()
	rival := rig.Warm(t, open(t, at(c)))
	for range 12 { // a new connection reads all of INFO again after a few batches
		require.NoError(t, mustLock(t, rival, "another").Unlock(t.Context()))
	}
	c.Do("config", "set", "maxmemory-policy", "volatile-ttl")
	c.evict(t, name)

	_, err := rival.TryLock(t.Context(), name)

	require.ErrorContains(t, err, "has evicted keys")
}

// The writer sends only renewals, so nothing has it read the policy again.
func aQuotaIsEvictedAfterAChangeOfPolicy(t *testing.T) {
	c, hourly := startCache(t, "noeviction"), pace.Limit{Events: 1, Per: time.Hour}
	writer := rig.Warm(t, open(t, at(c)))
	for range 12 {
		require.NoError(t, mustLock(t, writer, "another").Unlock(t.Context()))
	}
	require.NoError(t, pace.Wait(t.Context(), writer, "mail", hourly))
	mustLock(t, writer, "leader")
	time.Sleep(time.Second)
	c.Do("config", "set", "maxmemory-policy", "volatile-ttl", "maxmemory", "1")
	rig.Eventually(t, "the eviction of every key", func() bool { return c.Admin.DBSize(t.Context()).Val() == 0 })
	c.Do("config", "set", "maxmemory", "0")

	rig.Eventually(t, "the quota's return", func() bool { return c.TTL("mail.pace~redlock") > 0 })
}

// One rival has watched the count of evictions rise, and the other is new.
func anEvictedLock(t *testing.T, policy string, cutOff bool) {
	c := startCache(t, policy)
	link := rig.NewProxy(t, c.Addr())
	held := mustLock(t, open(t, at(link)), name)
	running := rig.Warm(t, open(t, at(c)))

	check := assertKept
	if cutOff {
		link.Cut()
		check = assertTold
	}
	c.evict(t, name)

	check(t, held, restartPause, running, open(t, at(c)))
}

func aRenewalMeetsAnEviction(t *testing.T) {
	c := startCache(t, "volatile-ttl")
	held := mustLock(t, open(t, at(c)), name)

	for range 3 {
		c.evict(t, name)
		_ = held.Extend(t.Context()) // it may be only the next renewal that reclaims
		require.NoError(t, context.Cause(held.Context()))
		rig.Set{c.Node}.AwaitHeld(name)
	}
}

func aCacheWithRoom(t *testing.T, policy string) {
	c := startCache(t, policy)
	require.NoError(t, c.write(t.Context()))

	start := time.Now()
	held := mustLock(t, open(t, at(c)), name)

	assertPause(t, start, noPause)
	assertKept(t, held, restartPause, open(t, at(c)))
}

func aCacheThatKeepsEvicting(t *testing.T) {
	c := startCache(t, "volatile-lru")
	for c.Stat("evicted_keys") == 0 {
		require.NoError(t, c.write(t.Context()))
	}
	traffic, stop := context.WithCancel(t.Context())
	stopped := rig.Go(func() (err error) {
		for ; err == nil; time.Sleep(500 * time.Millisecond) {
			err = c.write(traffic)
		}
		return err
	})
	defer func() {
		stop()
		assert.ErrorIs(t, <-stopped, context.Canceled)
	}()

	tried := rig.Go(func() error {
		_, err := open(t, at(c)).TryLock(t.Context(), name)
		return err
	})
	_, err := open(t, at(c)).Lock(t.Context(), name, redlock.WithMaxWait(restartPause))

	for _, err := range []error{err, rig.Receive(t, "TryLock to give up", tried)} {
		assert.ErrorIs(t, err, redlock.ErrNoQuorum)
		for _, words := range []string{"has evicted keys", "noeviction", "WithBestEffort"} {
			assert.ErrorContains(t, err, words)
		}
	}
	start := time.Now()
	mustLock(t, open(t, at(c)), name, redlock.WithBestEffort())
	assertPause(t, start, noPause)
}
