// Command pacing calls an outside API five times a second, after a burst of two.
// Copies of it on the same REDLOCK_NODES share that rate.
package main

import (
	"context"
	"fmt"
	"io"
	"time"

	"github.com/goredlock/go-redlock/examples/internal/example"
	"github.com/goredlock/go-redlock/examples/internal/locks"
	"github.com/goredlock/go-redlock/redlock"
	"github.com/goredlock/go-redlock/redlock/pace"
)

func main() { example.Main(run) }

func run(ctx context.Context, client *redlock.Client, out io.Writer) error {
	began := time.Now()
	limit := pace.Limit{Events: 5, Per: time.Second, Burst: 2}
	for range 5 {
		if err := pace.Wait(ctx, client, string(locks.Geocoder), limit); err != nil {
			return err
		}
		if _, err := fmt.Fprintln(out, "call at", time.Since(began).Round(time.Millisecond)); err != nil {
			return err
		}
	}
	return nil
}
