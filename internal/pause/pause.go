// Package pause has the ways in which the other packages wait and wake each other.
package pause

import (
	"context"
	"math/rand/v2"
	"time"
)

// For reports whether d passed before ctx ended or stop had a signal.
func For(ctx context.Context, stop <-chan struct{}, d time.Duration) bool {
	select {
	case <-time.After(d):
		return true
	case <-ctx.Done():
	case <-stop:
	}
	return false
}

// About is For with a random time near d, so that rivals fall out of step.
func About(ctx context.Context, stop <-chan struct{}, d time.Duration) bool {
	return For(ctx, stop, d/2+rand.N(d))
}

// Signal leaves a value in a channel, unless it is full.
func Signal(c chan<- struct{}) {
	select {
	case c <- struct{}{}:
	default:
	}
}

// Within starts f, and reports whether it returned before limit passed or ctx ended. If not, f runs on.
func Within(ctx context.Context, limit time.Duration, f func()) (finished bool) {
	done := make(chan struct{})
	go func() {
		defer close(done)
		f()
	}()
	select {
	case <-done:
		return true
	case <-ctx.Done():
	case <-time.After(limit):
	}
	return false
}
