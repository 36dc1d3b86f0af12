// Command reentry calls a function that takes a lock, first alone and then from code
// that holds that lock already.
package main

import (
	"context"
	"fmt"
	"io"

	"github.com/goredlock/go-redlock/examples/internal/example"
	"github.com/goredlock/go-redlock/examples/internal/locks"
	"github.com/goredlock/go-redlock/redlock"
)

func main() { example.Main(run) }

func run(ctx context.Context, client *redlock.Client, out io.Writer) error {
	post := func(ctx context.Context, entry string, opts ...redlock.LockOption) error {
		return client.Do(ctx, string(locks.Ledger), func(context.Context) error {
			_, err := fmt.Fprintln(out, "posted", entry)
			return err
		}, opts...)
	}
	if err := post(ctx, "alone", redlock.WithReentry()); err != nil {
		return err
	}
	return client.Do(ctx, string(locks.Ledger), func(ctx context.Context) error {
		if err := post(ctx, "under the outer hold", redlock.WithReentry()); err != nil {
			return err
		}
		_, err := fmt.Fprintln(out, "without the option:", post(ctx, "by mistake"))
		return err
	})
}
