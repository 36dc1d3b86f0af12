package deploy

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"time"
)

const (
	// patience outlasts several elections that fail and are held again.
	patience = 45 * time.Second
	// tryTimeout bounds the time that is spent on a frozen server.
	tryTimeout = 2 * time.Second
	pollPeriod = 25 * time.Millisecond
)

// await repeats try until it returns nil. Its error has try's last one.
func await(ctx context.Context, what string, try func(context.Context) error) error {
	began := time.Now()
	for {
		tryCtx, cancel := context.WithTimeout(ctx, tryTimeout)
		err := try(tryCtx)
		cancel()
		if err == nil {
			return nil
		}
		if stopped := sleep(ctx, pollPeriod); stopped != nil || time.Since(began) > patience {
			return fmt.Errorf("waited %v for %s: %w", time.Since(began).Round(time.Millisecond), what, errors.Join(err, stopped))
		}
	}
}

func sleep(ctx context.Context, d time.Duration) error {
	select {
	case <-time.After(d):
		return nil
	case <-ctx.Done():
		return ctx.Err()
	}
}

// together runs f(0) to f(n-1) at once, and returns all of their errors.
func together(n int, f func(int) error) error {
	errs := make([]error, n)
	var group sync.WaitGroup
	for i := range n {
		group.Go(func() { errs[i] = f(i) })
	}
	group.Wait()
	return errors.Join(errs...)
}
