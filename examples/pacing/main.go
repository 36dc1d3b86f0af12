// Command pacing calls an outside API at most five times a second. Copies of it on
// the same REDLOCK_NODES share that rate.
package main

import (
	"context"
	"fmt"
	"io"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/goredlock/go-redlock/examples/internal/example"
	"github.com/goredlock/go-redlock/examples/internal/locks"
	"github.com/goredlock/go-redlock/redlock"
)

func main() { example.Main(run) }

func run(ctx context.Context, client *redlock.Client, out io.Writer) error {
	began := time.Now()
	call := func(context.Context) error {
		_, err := fmt.Fprintln(out, "call at", time.Since(began).Round(time.Millisecond))
		return err
	}
	var callers errgroup.Group
	for range 5 {
		callers.Go(func() error {
			return client.Do(ctx, string(locks.Geocoder), call, redlock.WithMinHold(200*time.Millisecond))
		})
	}
	return callers.Wait()
}
