package kinds

import (
	"context"
	"slices"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/goredlock/go-redlock/integration/internal/rig"
	"github.com/goredlock/go-redlock/redlock"
)

const (
	name  = "the-lock"
	other = "the-other"
	ms    = time.Millisecond
)

var (
	shared   = redlock.WithShared()
	shortTTL = redlock.WithTTL(time.Second)
	once     = redlock.WithMaxWait(0)
	// longTTL outlasts every wait in a test: a key that goes was removed.
	longTTL = redlock.WithDefaults(redlock.WithTTL(time.Minute))
)

func TestMain(m *testing.M) { rig.Main(m) }

// A kind is one way to ask for name.
type kind struct {
	title string
	shown redlock.Kind
	names []string
	opts  []redlock.LockOption
}

var (
	writer  = kind{"exclusive", redlock.KindExclusive, []string{name}, nil}
	reader  = kind{"shared", redlock.KindShared, []string{name}, []redlock.LockOption{shared}}
	several = kind{"several", redlock.KindExclusive, []string{other, name}, nil}
	kinds   = []kind{writer, reader, permit(2), several}
)

func permit(n int) kind {
	return kind{"permit", redlock.KindPermit, []string{name}, []redlock.LockOption{redlock.WithPermits(n)}}
}

func (k kind) lock(ctx context.Context, c *redlock.Client, opts ...redlock.LockOption) (*redlock.Lock, error) {
	if opts = slices.Concat(k.opts, opts); len(k.names) > 1 {
		return c.LockAll(ctx, k.names, opts...)
	}
	return c.Lock(ctx, k.names[0], opts...)
}

// take gets the lock at the first attempt.
func (k kind) take(t *testing.T, c *redlock.Client, opts ...redlock.LockOption) *redlock.Lock {
	t.Helper()
	lock, err := k.lock(t.Context(), c, append(opts, once)...)
	require.NoError(t, err, k.title)
	return lock
}

func (k kind) await(t *testing.T, c *redlock.Client) *redlock.Lock {
	t.Helper()
	lock, err := k.lock(patient(t), c)
	require.NoError(t, err, k.title)
	return lock
}

func (k kind) refused(t *testing.T, c *redlock.Client) {
	t.Helper()
	_, err := k.lock(t.Context(), c, once)
	require.ErrorIs(t, err, redlock.ErrTaken, k.title)
}

// queue returns once c stands in name's line, as number place.
func (k kind) queue(t *testing.T, c *redlock.Client, place int) <-chan *redlock.Lock {
	t.Helper()
	ctx := patient(t)
	turn := rig.Go(func() *redlock.Lock {
		lock, _ := k.lock(ctx, c) // admitted reports a failure
		return lock
	})
	rig.Eventually(t, "a place in the line", func() bool { return inspect(t, c).Waiting == place })
	return turn
}

func admitted(t *testing.T, turn <-chan *redlock.Lock) *redlock.Lock {
	t.Helper()
	lock := rig.Receive(t, "the waiter's turn", turn)
	require.NotNil(t, lock, "the waiter gave up")
	return lock
}

func eachKind(t *testing.T, test func(*testing.T, kind, rig.Set)) {
	t.Parallel()
	for _, k := range kinds {
		t.Run(k.title, func(t *testing.T) {
			t.Parallel()
			test(t, k, rig.Start(t, 3))
		})
	}
}

// eachMinority runs a test with n clients of five nodes, two of which have had each
// fault. The test must release its locks, and that must leave nothing behind.
func eachMinority(t *testing.T, n int, test func(*testing.T, []*redlock.Client)) {
	t.Parallel()
	for _, fault := range []struct {
		title  string
		strike func(rig.Set)
		live   int
	}{
		{"healthy", func(rig.Set) {}, 5},
		{"dead", rig.Set.Kill, 3},
		{"frozen", rig.Set.Freeze, 3},
		{"restarted", rig.Set.Restart, 5},
	} {
		t.Run(fault.title, func(t *testing.T) {
			t.Parallel()
			nodes := rig.Start(t, 5)
			cs := clients(t, nodes, n)
			fault.strike(nodes[3:])
			test(t, cs)
			nodes[:fault.live].AwaitEmpty()
		})
	}
}

func client(t *testing.T, addrs []string) *redlock.Client {
	t.Helper()
	return rig.Warm(t, rig.Open(t, addrs, longTTL))
}

func clients(t *testing.T, nodes rig.Set, n int) []*redlock.Client {
	t.Helper()
	cs := make([]*redlock.Client, n)
	for i := range cs {
		cs[i] = client(t, nodes.Addrs())
	}
	return cs
}

func patient(t *testing.T) context.Context {
	ctx, cancel := context.WithTimeout(t.Context(), rig.Patience)
	t.Cleanup(cancel)
	return ctx
}

func unlock(t *testing.T, locks ...*redlock.Lock) {
	t.Helper()
	for _, lock := range locks {
		require.NoError(t, lock.Unlock(t.Context()))
	}
}

func token(t *testing.T, lock *redlock.Lock) int64 {
	t.Helper()
	token, err := lock.Fence(patient(t))
	require.NoError(t, err)
	return token
}

// ended waits for the lock's context to end, and returns the cause.
func ended(t *testing.T, lock *redlock.Lock) error {
	t.Helper()
	rig.Receive(t, "the lock's context to end", lock.Context().Done())
	return context.Cause(lock.Context())
}

func inspect(t *testing.T, c *redlock.Client) redlock.Status {
	t.Helper()
	status, err := c.Inspect(t.Context(), name)
	require.NoError(t, err)
	return status
}

// settled waits until every node has n holds of name, as a round returns at a majority.
func settled(t *testing.T, c *redlock.Client, n int) (status redlock.Status) {
	t.Helper()
	rig.Eventually(t, "every node to have the holds", func() bool {
		status = inspect(t, c)
		return len(status.Holds) == n &&
			!slices.ContainsFunc(status.Nodes, func(node redlock.NodeStatus) bool { return len(node.Holds) != n })
	})
	return status
}

// together calls f for each client at the same moment, and waits for all.
func together(cs []*redlock.Client, f func(int, *redlock.Client)) {
	var all sync.WaitGroup
	start := make(chan struct{})
	for i, c := range cs {
		all.Go(func() { <-start; f(i, c) })
	}
	close(start)
	all.Wait()
}

// race makes one attempt for each client at the same moment, and returns the
// winners' locks. The others must fail for the given reason.
func race(t *testing.T, cs []*redlock.Client, reason error, try func(int, *redlock.Client) (*redlock.Lock, error)) []*redlock.Lock {
	locks := make([]*redlock.Lock, len(cs))
	together(cs, func(i int, c *redlock.Client) {
		var err error
		if locks[i], err = try(i, c); err != nil {
			assert.ErrorIs(t, err, reason)
		}
	})
	return slices.DeleteFunc(locks, func(l *redlock.Lock) bool { return l == nil })
}

// turns takes the lock n times, and calls inside under it.
func (k kind) turns(t *testing.T, c *redlock.Client, n int, inside func()) {
	for range n {
		lock, err := k.lock(patient(t), c)
		if !assert.NoError(t, err) {
			return
		}
		inside()
		assert.NoError(t, lock.Unlock(t.Context()))
	}
}

// visit spends a moment in a room, and returns how many were there, itself included.
func visit(room *atomic.Int32) int {
	defer room.Add(-1)
	present := room.Add(1)
	time.Sleep(2 * ms)
	return int(present)
}

// scattered returns n clients, each nearest to another node, so that rivals split the vote.
func scattered(t *testing.T, nodes rig.Set, n int) []*redlock.Client {
	t.Helper()
	cs := make([]*redlock.Client, n)
	for i := range cs {
		links := nodes.Links()
		cs[i] = client(t, links.Addrs())
		links.Delay(20*ms, 0)
		links[i%len(links)].Delay(0, 0)
	}
	return cs
}
