// Command leader has three candidates lead in turn, while a follower watches.
package main

import (
	"context"
	"fmt"
	"io"

	"golang.org/x/sync/errgroup"

	"github.com/goredlock/go-redlock/examples/internal/example"
	"github.com/goredlock/go-redlock/examples/internal/locks"
	"github.com/goredlock/go-redlock/redlock"
	"github.com/goredlock/go-redlock/redlock/election"
)

func main() { example.Main(run) }

func run(ctx context.Context, client *redlock.Client, out io.Writer) error {
	const name = string(locks.Scheduler)
	seen := make(chan int64)
	lead := func(ctx context.Context, term int64) error {
		// A service would lead until ctx ends. This one resigns once the follower has seen it.
		for {
			select {
			case <-ctx.Done():
				return context.Cause(ctx) // after a loss, Run campaigns again
			case latest := <-seen:
				if latest == term {
					return nil
				}
			}
		}
	}
	candidates, ctx := errgroup.WithContext(ctx) // ends when all have resigned
	for _, label := range []string{"web-1", "web-2", "web-3"} {
		candidates.Go(func() error { return election.Run(ctx, client, name, lead, redlock.WithLabel(label)) })
	}
	result := make(chan error, 1)
	go func() { result <- candidates.Wait() }()

	for state := range election.Watch(ctx, client, name) { // any process can watch
		if state.Term == 0 {
			continue // between leaders
		}
		_, _ = fmt.Fprintln(out, state.Label, "leads in term", state.Term)
		select {
		case seen <- state.Term:
		case <-ctx.Done():
		}
	}
	return <-result
}
