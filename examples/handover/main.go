// Command handover takes a lock where a request comes in, and releases it where the
// work is done. The lock is never free in between.
package main

import (
	"context"
	"errors"
	"fmt"
	"io"

	"github.com/goredlock/go-redlock/examples/internal/example"
	"github.com/goredlock/go-redlock/examples/internal/locks"
	"github.com/goredlock/go-redlock/redlock"
)

func main() { example.Main(run) }

func run(ctx context.Context, client *redlock.Client, out io.Writer) error {
	lock, err := client.Lock(ctx, string(locks.Upload))
	if err != nil {
		return err
	}
	handle, err := lock.Detach()
	if err != nil {
		return err
	}
	_, _ = fmt.Fprintln(out, "detached:", errors.Is(context.Cause(lock.Context()), redlock.ErrDetached))
	return work(ctx, client, handle, out)
}

// work could be another process, which got the handle from a queue within the TTL.
func work(ctx context.Context, client *redlock.Client, handle string, out io.Writer) error {
	lock, err := client.Resume(ctx, handle)
	if err != nil {
		return err
	}
	_, _ = fmt.Fprintln(out, "resumed")

	_, err = client.Resume(ctx, handle) // as if the queue had delivered it twice
	_, _ = fmt.Fprintln(out, "a second resume is refused:", errors.Is(err, redlock.ErrLost))
	return lock.Unlock(ctx)
}
