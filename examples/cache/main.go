// Command cache fills an entry of a shared cache once, however many callers miss it together.
package main

import (
	"context"
	"fmt"
	"io"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/goredlock/go-redlock/examples/internal/example"
	"github.com/goredlock/go-redlock/examples/internal/locks"
	"github.com/goredlock/go-redlock/redlock"
)

func main() { example.Main(run) }

// cache stands for one that all processes share.
type cache struct {
	client  *redlock.Client
	entries sync.Map
	fills   atomic.Int32
}

func (c *cache) get(ctx context.Context, key string) (string, error) {
	if value, found := c.entries.Load(key); found { // a hit takes no lock
		return value.(string), nil
	}
	var value string
	err := c.client.Do(ctx, string(locks.Cached(key)), func(ctx context.Context) error {
		// Look again, or every caller that waited would fill it in turn.
		if filled, found := c.entries.Load(key); found {
			value = filled.(string)
			return nil
		}
		// The others wait for this fill, so it goes on even if its own caller hangs up.
		ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), 30*time.Second)
		defer cancel()
		select {
		case <-time.After(100 * time.Millisecond): // the slow query
		case <-ctx.Done():
			return ctx.Err()
		}
		value = fmt.Sprint("version ", c.fills.Add(1))
		c.entries.Store(key, value) // before the lock is released
		return nil
	}, redlock.WithBestEffort()) // a second fill would only waste work, so it need not wait out a grace
	return value, err
}

func run(ctx context.Context, client *redlock.Client, out io.Writer) error {
	c, values := &cache{client: client}, make([]string, 20)
	var callers errgroup.Group
	for i := range values {
		callers.Go(func() (err error) {
			values[i], err = c.get(ctx, "prices")
			return err
		})
	}
	if err := callers.Wait(); err != nil {
		return err
	}
	_, err := fmt.Fprintf(out, "%d callers got %q, from %d fill\n", len(values), slices.Compact(values), c.fills.Load())
	return err
}
