//go:build unix

package integration_test

import (
	"bufio"
	"context"
	"fmt"
	"os"
	"os/exec"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/goredlock/go-redlock/integration/internal/rig"
	"github.com/goredlock/go-redlock/redlock"
)

// childEnv lists the nodes for a test that runs as its own child, in order to be paused.
const childEnv = "REDLOCK_TEST_CHILD"

// child is a second run of the current test, in a process of its own.
type child struct {
	t      *testing.T
	cmd    *exec.Cmd
	output *bufio.Scanner
}

func startChild(t *testing.T, addrs []string) *child {
	t.Helper()
	cmd := exec.CommandContext(within(t, 3*rig.Patience), os.Args[0], "-test.run=^"+t.Name()+"$")
	// With one thread, the goroutine that was paused goes on before any timer has run.
	cmd.Env = append(os.Environ(), childEnv+"="+strings.Join(addrs, ","), "GOMAXPROCS=1")
	cmd.Stderr = os.Stderr
	stdout, err := cmd.StdoutPipe()
	require.NoError(t, err)
	require.NoError(t, cmd.Start())
	t.Cleanup(func() { _ = cmd.Wait() }) // the context kills it
	return &child{t, cmd, bufio.NewScanner(stdout)}
}

func (c *child) signal(sig syscall.Signal) {
	c.t.Helper()
	require.NoError(c.t, c.cmd.Process.Signal(sig))
}

// await requires the child's next line to be this one.
func (c *child) await(line string) {
	c.t.Helper()
	require.True(c.t, c.output.Scan())
	if got := c.output.Text(); got != line {
		c.t.Fatalf("the child did not say %q:\n%s\n%s", line, got, c.rest())
	}
}

func (c *child) requirePass() {
	c.t.Helper()
	output := c.rest()
	require.NoError(c.t, c.cmd.Wait(), output)
}

func (c *child) rest() string {
	var text strings.Builder
	for c.output.Scan() {
		fmt.Fprintln(&text, c.output.Text())
	}
	return text.String()
}

// detachedEntry returns the context of a lock that re-enters ctx's through
// context.WithoutCancel, by Do or by Lock. The lock lasts as long as the test.
func detachedEntry(ctx context.Context, t *testing.T, c *redlock.Client, name, call string) context.Context {
	t.Helper()
	ctx = context.WithoutCancel(ctx)
	if call == "Lock" {
		lock, err := c.Lock(ctx, name, redlock.WithReentry())
		require.NoError(t, err)
		return lock.Context()
	}
	entered := make(chan context.Context, 1)
	go func() {
		_ = c.Do(ctx, name, func(ctx context.Context) error { // entered shows a failure
			entered <- ctx
			<-t.Context().Done()
			return nil
		}, redlock.WithReentry())
	}()
	return rig.Receive(t, "Do to re-enter", entered)
}

// nestings are the calls by which a lock is re-entered, from the outside in.
var nestings = []string{"Do", "Lock", "Do Do", "Do Lock", "Lock Do", "Lock Lock"}

// looks are the ways to see that a context has ended.
var looks = map[string]func(context.Context) bool{
	"Err":   func(ctx context.Context) bool { return ctx.Err() != nil },
	"Cause": func(ctx context.Context) bool { return context.Cause(ctx) != nil },
	"Done": func(ctx context.Context) bool {
		select {
		case <-ctx.Done():
			return true
		default:
			return false
		}
	},
}

// reentry is a lock of its own for one nesting and one look, as only the first look counts.
type reentry struct {
	title string
	outer *redlock.Lock
	inner context.Context
	ended func(context.Context) bool
}

func reenterInEveryWay(t *testing.T, c *redlock.Client, opts ...redlock.LockOption) (all []reentry) {
	t.Helper()
	for _, nesting := range nestings {
		for look, ended := range looks {
			title := look + " inside " + nesting
			outer, err := c.Lock(within(t, rig.Patience), title, opts...)
			require.NoError(t, err)
			ctx := outer.Context()
			for call := range strings.FieldsSeq(nesting) {
				ctx = detachedEntry(ctx, t, c, title, call)
			}
			all = append(all, reentry{title, outer, ctx, ended})
		}
	}
	return all
}

func TestReentryWithoutCancelSeesAPausePastTheTTLAtTheFirstLook(t *testing.T) {
	t.Parallel()
	if addrs := os.Getenv(childEnv); addrs != "" {
		c := rig.Open(t, []string{addrs}, redlock.WithDefaults(redlock.WithTTL(2*time.Second)))
		all := reenterInEveryWay(t, c)
		last := mustLock(t, c, redlock.WithoutRenewal()) // its keys go after all the others'
		var missed []string
		fmt.Println("held")
		require.NoError(t, syscall.Kill(os.Getpid(), syscall.SIGSTOP))
		for time.Now().Before(last.Until()) { // the signal may take a moment, and a sleep would run the timers
		}
		for _, r := range all {
			if !r.ended(r.inner) {
				missed = append(missed, r.title)
			}
		}
		assert.Empty(t, missed)
		for _, r := range all {
			rig.Receive(t, r.title, r.inner.Done())
			assert.ErrorIs(t, context.Cause(r.inner), redlock.ErrLost, r.title)
		}
		return
	}
	nodes := rig.Start(t, 3)
	holder := startChild(t, nodes.Addrs())
	holder.await("held")
	nodes.AwaitEmpty()
	mustLock(t, rig.Locker(t, nodes.Addrs()))
	holder.signal(syscall.SIGCONT)
	holder.requirePass()
}

// Detach does no I/O, so nothing else gets to run between it and the look.
func TestReentryWithoutCancelHasEndedWhenDetachReturns(t *testing.T) {
	t.Parallel()
	c := rig.Locker(t, rig.Start(t, 3).Addrs())
	var missed []string
	for _, r := range reenterInEveryWay(t, c) {
		_, err := r.outer.Detach()
		if !r.ended(r.inner) {
			missed = append(missed, r.title)
		}
		require.NoError(t, err)
	}
	assert.Empty(t, missed)
}

// The nodes answer in time, but the client is not running to read it.
func TestAClientThatIsPausedInARoundBlamesNoNode(t *testing.T) {
	t.Parallel()
	const nodeTimeout = time.Second
	if addrs := os.Getenv(childEnv); addrs != "" {
		var blame rig.Blame
		c := rig.Warm(t, rig.Open(t, []string{addrs}, blame.Option(), redlock.WithNodeTimeout(nodeTimeout)))
		fmt.Println("connected")
		require.NoError(t, mustLock(t, c, longTTL).Unlock(t.Context()))
		blame.AssertNone(t)
		return
	}
	nodes := rig.Start(t, 3)
	links := nodes.Links()
	traps := links.Trap(name, rig.HoldRequest)
	client := startChild(t, links.Addrs())
	client.await("connected")
	for _, trap := range traps {
		trap.Await()
	}
	client.signal(syscall.SIGSTOP)
	time.Sleep(100 * ms) // for the signal to take effect
	for _, trap := range traps {
		trap.Release()
	}
	time.Sleep(nodeTimeout * 3 / 2)
	client.signal(syscall.SIGCONT)
	client.requirePass()
}
