package redlock_test

import (
	"context"
	"fmt"
	"log"
	"time"

	"github.com/goredlock/go-redlock/redlock"
	"github.com/goredlock/go-redlock/redlock/redlocktest"
)

// migrate is a recipe of one's own. It runs steps in one process at a time, however
// long that takes, and whatever defaults the client has.
func migrate(ctx context.Context, c *redlock.Client, steps func(context.Context) error, opts ...redlock.LockOption) error {
	// These undo the client's defaults. The caller's options come later, and so win.
	opts = append([]redlock.LockOption{redlock.WithExclusive(), redlock.WithRenewal(), redlock.WithoutMaxWait()}, opts...)
	settings, err := c.Settings("schema", opts...)
	if err != nil {
		return fmt.Errorf("migrate: %w", err)
	}
	if settings.Kind != redlock.KindExclusive {
		return fmt.Errorf("migrate: %w: the lock must be exclusive, not %s", redlock.ErrInvalid, settings.Kind)
	}
	return c.Do(ctx, "schema", steps, opts...)
}

func ExampleClient_Settings() {
	nodes, err := redlocktest.Listen(3)
	if err != nil {
		log.Panic(err)
	}
	defer nodes.Close()

	// This service takes most of its locks for short reads.
	client, err := redlock.Open(nodes.Addrs(),
		redlock.WithDefaults(redlock.WithShared(), redlock.WithoutRenewal(), redlock.WithMaxWait(time.Second)))
	if err != nil {
		log.Panic(err)
	}
	defer func() { _ = client.Close() }()

	steps := func(ctx context.Context) error {
		status, err := client.Inspect(ctx, "schema")
		for _, hold := range status.Holds {
			fmt.Println("migrating under a lock that is", hold.Kind)
		}
		return err
	}
	if err := migrate(context.Background(), client, steps); err != nil {
		log.Panic(err)
	}
	fmt.Println(migrate(context.Background(), client, steps, redlock.WithShared()))
	// Output:
	// migrating under a lock that is exclusive
	// migrate: invalid argument: the lock must be exclusive, not shared
}
