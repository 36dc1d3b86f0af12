// Command readers lets two readers hold a lock together, while a writer must wait.
package main

import (
	"context"
	"errors"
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
	const name = string(locks.Catalog)
	first, err := client.Lock(ctx, name, redlock.WithShared())
	if err != nil {
		return err
	}
	second, err := client.Lock(ctx, name, redlock.WithShared())
	if err != nil {
		return errors.Join(err, first.Unlock(ctx))
	}
	_, _ = fmt.Fprintln(out, "two readers hold the catalog")

	var writer errgroup.Group
	writer.Go(func() error {
		return client.Do(ctx, name, func(context.Context) error {
			_, err := fmt.Fprintln(out, "the writer has it alone")
			return err
		})
	})
	time.Sleep(100 * time.Millisecond) // reading
	_, _ = fmt.Fprintln(out, "the readers are done")
	return errors.Join(first.Unlock(ctx), second.Unlock(ctx), writer.Wait())
}
