// Command operator finds the lock of a stuck worker, and frees it by force.
package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"time"

	"github.com/goredlock/go-redlock/examples/internal/example"
	"github.com/goredlock/go-redlock/examples/internal/locks"
	"github.com/goredlock/go-redlock/redlock"
)

func main() { example.Main(run) }

func run(ctx context.Context, client *redlock.Client, out io.Writer) error {
	stuck, err := client.Lock(ctx, string(locks.Import), redlock.WithLabel("worker-7"), redlock.WithTTL(2*time.Second))
	if err != nil {
		return err
	}

	names, err := client.List(ctx, string(locks.Import))
	if err != nil {
		return err
	}
	for _, name := range names {
		status, err := client.Inspect(ctx, name)
		if err != nil {
			return err
		}
		for _, hold := range status.Holds {
			_, _ = fmt.Fprintf(out, "%s is %s by %s\n", name, status.State, hold.Label)
			if err := client.ForceRelease(ctx, hold); err != nil {
				return err
			}
		}
	}

	// Until its next renewal, the worker believes that it still has the lock.
	select {
	case <-stuck.Context().Done():
	case <-time.After(5 * time.Second):
	}
	_, err = fmt.Fprintln(out, "the worker was told:", errors.Is(context.Cause(stuck.Context()), redlock.ErrForced))
	return err
}
