package defaults

import (
	"context"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/goredlock/go-redlock/integration/internal/rig"
	"github.com/goredlock/go-redlock/redlock"
	"github.com/goredlock/go-redlock/redlock/job"
	"github.com/goredlock/go-redlock/redlock/pace"
	"github.com/goredlock/go-redlock/redlock/partition"
)

// What a lock meets in a service that is busy, has hooks, and shuts down.

func TestAServerAtItsLimitOfClientsServesTheConnectionThatItHas(t *testing.T) {
	t.Parallel()
	nodes := rig.Start(t, 1)
	links := nodes.Links()
	links.Delay(2*time.Millisecond, 2*time.Millisecond)
	c := rig.Open(t, links.Addrs())
	use := func(name string) error {
		return c.Do(t.Context(), name, func(context.Context) error { return nil }, redlock.WithMaxWait(0))
	}
	for range 8 {
		require.NoError(t, use("a"))
	}
	nodes.Do("config", "set", "maxclients", "1")
	var callers sync.WaitGroup
	for i := range 8 {
		callers.Go(func() {
			for range 20 {
				assert.NoError(t, use(strconv.Itoa(i)))
			}
		})
	}
	callers.Wait()
	assert.Positive(t, nodes[0].Stat("rejected_connections"))
}

func TestAHookThatPanicsLeavesNoLock(t *testing.T) {
	t.Parallel()
	nodes := rig.Start(t, 1)
	for _, hooks := range []redlock.Hooks{
		{Hold: func(context.Context, []string) (context.Context, func(error)) { panic("hook") }},
		{Wait: func(context.Context, []string) func(error) { return func(error) { panic("hook") } }},
	} {
		c := rig.Open(t, nodes.Addrs(), redlock.WithHooks(hooks))
		assert.Panics(t, func() { _, _ = c.Lock(t.Context(), "a") })
		assert.Empty(t, nodes[0].Get("a"))
	}
}

func TestHooksThatBlockCostNoLock(t *testing.T) {
	t.Parallel()
	stuck := make(chan struct{})
	defer close(stuck)
	c := rig.Open(t, rig.Start(t, 1).Addrs(), redlock.WithHooks(redlock.Hooks{
		Exchange: func(string, time.Duration, error) { <-stuck }, Renewal: func([]string, error) { <-stuck },
	}))
	held := rig.Hold(t, c, 100, "a", redlock.WithTTL(3*time.Second))
	time.Sleep(4 * time.Second)
	held.AssertKept(t)
}

func TestAHolderThatShutdownStopsCanStillUnlock(t *testing.T) {
	t.Parallel()
	nodes := rig.Start(t, 1)
	for _, unwinding := range []time.Duration{0, time.Second} {
		c, started := rig.Open(t, nodes.Addrs()), make(chan struct{})
		done := rig.Go(func() error {
			return c.Do(t.Context(), "invoice", func(ctx context.Context) error {
				close(started)
				<-ctx.Done()
				time.Sleep(unwinding)
				return nil
			}, redlock.WithTTL(time.Hour))
		})
		<-started
		ctx, cancel := context.WithTimeout(t.Context(), time.Millisecond)
		err := c.Shutdown(ctx)
		cancel()
		assert.ErrorIs(t, err, context.DeadlineExceeded)
		assert.ErrorContains(t, err, `"invoice"`)
		assert.ErrorIs(t, <-done, redlock.ErrLost)
		assert.Empty(t, nodes[0].Get("invoice"))
	}
}

func TestAnIdleHolderDoesNotReadTheWholeOfInfoAgain(t *testing.T) {
	t.Parallel()
	links := rig.Start(t, 1).Links()
	lock, err := rig.Open(t, links.Addrs()).Lock(t.Context(), "a")
	require.NoError(t, err)
	whole := func() int { return links[0].Count("*1\r\n$4\r\ninfo\r\n") }
	before := whole()
	time.Sleep(8 * time.Second)
	assert.LessOrEqual(t, whole()-before, 1, "one may follow a stall of this machine")
	assert.NoError(t, lock.Unlock(t.Context()))
}

func TestAWrongPasswordFailsAtOnce(t *testing.T) {
	t.Parallel()
	nodes := rig.Start(t, 1, "--user", "locks", "on", ">hunter2", "~*", "&*", "+@all")
	ctx, cancel := context.WithTimeout(t.Context(), rig.Patience)
	defer cancel()
	c := rig.Open(t, []string{"redis://locks:hunter3@" + nodes[0].Addr()})
	_, once := job.Once(ctx, c, "a", time.Unix(60, 0), func(context.Context) error { return nil }, job.WithStandBy(time.Hour))
	for _, err := range []error{
		c.Do(ctx, "a", func(context.Context) error { return nil }), once,
		pace.Wait(ctx, c, "a", pace.Limit{Events: 1, Per: time.Second}),
		job.Schedule(ctx, c, "a", "@daily", func(context.Context, time.Time) error { return nil }),
		partition.Run(ctx, c, "a", 1, func(context.Context, int, int64) error { return nil }),
	} {
		require.ErrorIs(t, err, redlock.ErrNoQuorum)
		assert.ErrorContains(t, err, "check the user and the password: WRONGPASS")
		assert.NotContains(t, err.Error(), "hunter")
	}
	assert.NoError(t, ctx.Err())
}

func TestAServerThatHangsUpIsGivenLikelyCauses(t *testing.T) {
	t.Parallel()
	_, addrs, _ := rig.StartTLS(t, 1)
	c := rig.Open(t, []string{rig.NewProxy(t, strings.TrimPrefix(addrs[0], "rediss://")).Addr()})
	assert.ErrorContains(t, c.Health(t.Context()).Nodes[0].Err, "may need TLS")
}

func TestInputThatIsMistypedOrFarTooLargeGetsAShortRefusal(t *testing.T) {
	t.Parallel()
	open := func(list string) error {
		_, err := redlock.Open([]string{list})
		return err
	}
	_, list := rig.Open(t, rig.Start(t, 1).Addrs()).List(t.Context(), strings.Repeat("a", 32<<20))
	for cause, err := range map[string]error{
		"master_name=NAME":  open("redis-sentinel://a.invalid:26379/0#name"),
		"a line break":      open("redis://:hunter2\n@a.invalid:1"),
		"over 262144 bytes": open(strings.Repeat("a.invalid:1,", 50_000)),
		"the limit is 32":   open(strings.Repeat("a.invalid:1,", 5000)),
		"at most 1024":      list,
		"over 100 bytes":    new(job.Duration).UnmarshalText([]byte(strings.Repeat("1s", 1<<19))),
	} {
		require.ErrorContains(t, err, cause)
		assert.Less(t, len(err.Error()), 300, cause)
	}
}

func TestAnOperatorLearnsWhoHoldsAndWhoWaits(t *testing.T) {
	t.Parallel()
	nodes := rig.Start(t, 3)
	open := func(label string) *redlock.Client {
		return nodes.Distant(1, 5*time.Millisecond, redlock.WithDefaults(redlock.WithLabel(label)))[0]
	}
	holder, start := open("ann"), time.Now().Add(-10*time.Millisecond)
	lock, err := holder.Lock(t.Context(), "a")
	require.NoError(t, err)
	granted := time.Now()
	var status redlock.Status
	await := func(want ...int) {
		rig.Eventually(t, fmt.Sprint("the callers ", want), func() bool {
			status, _ = holder.Inspect(t.Context(), "a")
			return slices.EqualFunc(status.Waiters, want, func(w redlock.Waiter, callers int) bool { return w.Callers == callers })
		})
	}
	var waits sync.WaitGroup
	defer waits.Wait()
	wait := func(c *redlock.Client) context.CancelFunc {
		ctx, cancel := context.WithCancel(t.Context())
		waits.Go(func() { _, _ = c.Lock(ctx, "a") })
		return cancel
	}
	bob, cy := open("bob:1"), open("cy")
	defer wait(bob)()
	await(1)
	defer wait(cy)()
	await(1, 1)
	defer wait(cy)()
	leave := wait(cy)
	await(1, 3)
	leave()
	await(1, 2)
	assert.WithinRange(t, status.Holds[0].Since, start, granted)
	assert.Equal(t, []string{"bob:1", "cy"}, []string{status.Waiters[0].Label, status.Waiters[1].Label})
	assert.WithinRange(t, status.Waiters[0].Since, granted.Add(-time.Millisecond), status.Waiters[1].Since)

	_, err = open("di").Lock(t.Context(), "a", redlock.WithMaxWait(2*time.Second))
	assert.Regexp(t, `held by another, "ann", for \d`, err)
	assert.NoError(t, context.Cause(lock.Context()))
}

func TestAnEvictionIsSeenThoughThePolicyIsPutBack(t *testing.T) {
	t.Parallel()
	nodes := rig.Start(t, 1)
	holder, rival := rig.Open(t, nodes.Addrs()), rig.Open(t, nodes.Addrs())
	rig.Hold(t, rival, 1, "keeps its connection")
	lock, err := holder.Lock(t.Context(), "a")
	require.NoError(t, err)
	time.Sleep(4500 * time.Millisecond)
	nodes.Do("config", "set", "maxmemory-policy", "volatile-ttl", "maxmemory", "1")
	rig.Eventually(t, "the evictions", func() bool { return nodes[0].Stat("evicted_keys") >= 2 })
	nodes.Do("config", "set", "maxmemory", "0", "maxmemory-policy", "noeviction")
	_, err = rival.TryLock(t.Context(), "a")
	assert.ErrorContains(t, err, "has evicted keys")
	assert.NoError(t, lock.Context().Err())
}

func TestAServerWithNoCountOfEvictionsLosesItsVoteOnceItCanEvict(t *testing.T) {
	t.Parallel()
	front, server := rig.StartService(t, rig.Service{Info: rig.InfoShape{Without: []string{"evicted_keys"}}})
	holder, rival := rig.Open(t, []string{front.Addr()}), rig.Open(t, []string{front.Addr()})
	rig.Hold(t, rival, 1, "keeps its connection")
	lock, err := holder.Lock(t.Context(), "a")
	require.NoError(t, err)
	server.Do("config", "set", "maxmemory-policy", "volatile-ttl", "maxmemory", "1")
	rig.Eventually(t, "the evictions", func() bool { return server.Stat("evicted_keys") >= 2 })
	server.Do("config", "set", "maxmemory", "1gb")

	_, err = rival.TryLock(t.Context(), "a")

	assert.ErrorContains(t, err, "its INFO does not count them")
	assert.ErrorIs(t, lock.Extend(t.Context()), redlock.ErrLost)
}
