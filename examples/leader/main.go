// Command leader has three candidates lead in turn, each with a greater term.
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
	"github.com/goredlock/go-redlock/redlock/election"
)

func main() { example.Main(run) }

func run(ctx context.Context, client *redlock.Client, out io.Writer) error {
	const name = string(locks.Scheduler)
	lead := func(ctx context.Context, term int64) error {
		leader, err := election.Leader(ctx, client, name) // any process can ask
		if err != nil {
			return err
		}
		_, _ = fmt.Fprintln(out, leader, "leads in term", term)
		select {
		case <-ctx.Done():
			return context.Cause(ctx) // after a loss, Run campaigns again
		case <-time.After(100 * time.Millisecond):
			return nil // resigns; a service would lead until ctx ends
		}
	}
	var candidates errgroup.Group
	for _, label := range []string{"web-1", "web-2", "web-3"} {
		candidates.Go(func() error { return election.Run(ctx, client, name, lead, redlock.WithLabel(label)) })
	}
	return candidates.Wait()
}
