//go:build load

package load

import (
	"context"
	"sync"
	"testing"
	"time"

	"github.com/goredlock/go-redlock/integration/internal/rig"
	"github.com/goredlock/go-redlock/redlock"
)

const (
	name = "the-lock"
	ms   = time.Millisecond
)

// These outlast every test. A lock that has both is never due for a renewal.
var (
	longTTL     = redlock.WithTTL(time.Hour)
	longHorizon = redlock.WithHorizon(30 * time.Minute)
)

func TestMain(m *testing.M) { rig.Main(m) }

func client(t *testing.T, nodes rig.Set, opts ...redlock.Option) *redlock.Client {
	t.Helper()
	return rig.Warm(t, rig.Open(t, nodes.Addrs(), opts...))
}

// within returns a context with a deadline.
func within(t *testing.T, d time.Duration) context.Context {
	ctx, cancel := context.WithTimeout(t.Context(), d)
	t.Cleanup(cancel)
	return ctx
}

// together calls f on n goroutines at the same moment, and waits for all.
func together(n int, f func(int)) {
	var all sync.WaitGroup
	start := make(chan struct{})
	for i := range n {
		all.Go(func() { <-start; f(i) })
	}
	close(start)
	all.Wait()
}
