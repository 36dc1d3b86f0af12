// Package pause sleeps between tries.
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
