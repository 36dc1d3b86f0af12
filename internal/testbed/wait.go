package testbed

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"time"
)

const (
	// Patience outlasts several elections that fail and are held again.
	Patience = time.Minute
	// tryTimeout bounds the time that is spent on a frozen server, if its client obeys deadlines.
	tryTimeout = 2 * time.Second
	// Redis announces few of its changes of state, so they have to be asked for.
	pollPeriod = 20 * time.Millisecond
)

// Await repeats try until it returns nil, for Patience at most. Its error has try's last one.
func Await(ctx context.Context, what string, try func(context.Context) error) error {
	began := time.Now()
	for {
		tryCtx, cancel := context.WithTimeout(ctx, tryTimeout)
		err := try(tryCtx)
		cancel()
		if err == nil {
			return nil
		}
		stopped := Sleep(ctx, pollPeriod)
		if stopped != nil || time.Since(began) > Patience {
			return fmt.Errorf("waited %v for %s: %w", time.Since(began).Round(time.Millisecond), what, errors.Join(err, stopped))
		}
	}
}

// Sleep waits for d, unless ctx ends first.
func Sleep(ctx context.Context, d time.Duration) error {
	select {
	case <-time.After(d):
	case <-ctx.Done():
	}
	return context.Cause(ctx)
}

// Together runs f(0) to f(n-1) at once, and returns all of their errors.
func Together(n int, f func(int) error) error {
	errs := make([]error, n)
	var group sync.WaitGroup
	for i := range n {
		group.Go(func() { errs[i] = f(i) })
	}
	group.Wait()
	return errors.Join(errs...)
}
