// Package rig holds the fixtures of the integration tests: sets of real Redis
// servers, clients for them, and a TCP proxy that injects network faults.
// Everything listens on loopback and is cleaned up when its test ends.
package rig

import (
	"context"
	"fmt"
	"os"
	"testing"
	"time"

	"github.com/redis/go-redis/v9/logging"
	"github.com/stretchr/testify/require"
	"go.uber.org/goleak"

	"github.com/goredlock/go-redlock/internal/testbed"
)

// Patience is how long a test waits for something that must happen. A test that
// waits for a key to be removed gives the key a much longer TTL.
const Patience = 10 * time.Second

// Main is a TestMain that fails if a goroutine outlives the tests.
func Main(m *testing.M) {
	logging.Disable() // go-redis reports each failed dial on stderr
	code := m.Run()
	if code != 0 {
		os.Exit(code)
	}
	// After Close, go-redis's redial loop sleeps on for up to a second, which is
	// longer than goleak waits.
	var leak error
	if !poll(3*time.Second, func() bool { leak = goleak.Find(); return leak == nil }) {
		fmt.Fprintln(os.Stderr, leak)
		os.Exit(1)
	}
}

// Eventually waits until done returns true. Unlike testify's, it calls done on
// the test's goroutine, so done may use require.
func Eventually(t testing.TB, what string, done func() bool) {
	t.Helper()
	require.True(t, poll(Patience, done), "waited %v for: %s", Patience, what)
}

func poll(limit time.Duration, done func() bool) bool {
	for deadline := time.Now().Add(limit); !done(); time.Sleep(10 * time.Millisecond) {
		if time.Now().After(deadline) {
			return false
		}
	}
	return true
}

// await waits for what can take several elections, such as a failover.
func await(t testing.TB, what string, try func(context.Context) error) {
	t.Helper()
	require.NoError(t, testbed.Await(context.Background(), what, try))
}

// Receive waits for a value from ch, or for its closing.
func Receive[T any](t testing.TB, what string, ch <-chan T) (value T) {
	t.Helper()
	select {
	case value = <-ch:
	case <-time.After(Patience):
		t.Fatalf("waited %v for: %s", Patience, what)
	}
	return value
}

// Go runs f in the background and delivers its result.
func Go[T any](f func() T) <-chan T {
	result := make(chan T, 1)
	go func() { result <- f() }()
	return result
}

// Timed returns how long f takes.
func Timed(f func()) time.Duration {
	start := time.Now()
	f()
	return time.Since(start)
}
