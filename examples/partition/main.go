// Command partition shares six tenants among the workers that are up, while one joins and one leaves.
package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/goredlock/go-redlock/examples/internal/example"
	"github.com/goredlock/go-redlock/examples/internal/locks"
	"github.com/goredlock/go-redlock/redlock"
	"github.com/goredlock/go-redlock/redlock/partition"
)

func main() { example.Main(run) }

const tenants = 6

func run(ctx context.Context, client *redlock.Client, out io.Writer) error {
	ctx, stopAll := context.WithTimeout(ctx, time.Minute)
	defer stopAll()
	workers, ctx := errgroup.WithContext(ctx)
	// start does what each process of a fleet would.
	start := func(label string) (stop func()) {
		ctx, stop := context.WithCancel(ctx)
		workers.Go(func() error {
			return partition.Run(ctx, client, string(locks.Tenants), tenants, func(ctx context.Context, _ int, _ int64) error {
				<-ctx.Done() // serve the tenant until then, and pass the term with each write
				return nil
			}, redlock.WithLabel(label))
		})
		return stop
	}
	// show waits until each of some workers has an equal share.
	show := func(event string, labels ...string) error {
		for {
			owners, err := partition.Owners(ctx, client, string(locks.Tenants), tenants)
			if err != nil {
				return err
			}
			if slices.Sort(owners); slices.Equal(owners, slices.Sorted(slices.Values(slices.Repeat(labels, tenants/len(labels))))) {
				_, err := fmt.Fprintln(out, event, owners)
				return err
			}
			time.Sleep(100 * time.Millisecond)
		}
	}

	stopA := start("a")
	err := show("a starts:", "a")
	start("b")
	err = errors.Join(err, show("b joins: ", "a", "b"))
	stopA()
	err = errors.Join(err, show("a leaves:", "b"))
	stopAll()
	return errors.Join(err, workers.Wait())
}
