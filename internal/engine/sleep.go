package engine

import (
	"context"
	"math/rand/v2"
	"time"
)

// sleep reports whether d passed before ctx ended or stop was closed.
func sleep(ctx context.Context, stop <-chan struct{}, d time.Duration) bool {
	select {
	case <-time.After(d):
		return true
	case <-ctx.Done():
	case <-stop:
	}
	return false
}

// jitter returns a random time about d, so that rivals fall out of step.
func jitter(d time.Duration) time.Duration { return d/2 + rand.N(d) }
