// Command permits runs six exports, at most two at a time. Copies of it on the same
// REDLOCK_NODES share that limit.
package main

import (
	"context"
	"fmt"
	"io"
	"slices"
	"sync/atomic"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/goredlock/go-redlock/examples/internal/example"
	"github.com/goredlock/go-redlock/examples/internal/locks"
	"github.com/goredlock/go-redlock/redlock"
)

func main() { example.Main(run) }

func run(ctx context.Context, client *redlock.Client, out io.Writer) error {
	var running atomic.Int32
	seen := make([]int32, 6)
	var exports errgroup.Group
	for i := range seen {
		exports.Go(func() error {
			return client.Do(ctx, string(locks.Exports), func(context.Context) error {
				seen[i] = running.Add(1)
				defer running.Add(-1)
				time.Sleep(300 * time.Millisecond) // exporting
				return nil
			}, redlock.WithPermits(2))
		})
	}
	if err := exports.Wait(); err != nil {
		return err
	}
	_, err := fmt.Fprintf(out, "%d exports, at most %d at once\n", len(seen), slices.Max(seen))
	return err
}
