package redlocktest_test

import (
	"context"
	"errors"
	"fmt"
	"log"

	"github.com/goredlock/go-redlock/redlock"
	"github.com/goredlock/go-redlock/redlock/redlocktest"
)

// In a test, the first lines are nodes := redlocktest.New(t, 3) and client := nodes.Client(t).
func Example() {
	nodes, err := redlocktest.Listen(3)
	if err != nil {
		log.Panic(err)
	}
	defer nodes.Close()
	client, err := redlock.Open(nodes.Addrs())
	if err != nil {
		log.Panic(err)
	}
	defer func() { _ = client.Close() }()
	ctx := context.Background()

	err = client.Do(ctx, "invoice", func(ctx context.Context) error {
		if err := redlocktest.Lose(ctx, client, "invoice"); err != nil {
			return err
		}
		fmt.Println("told to stop:", ctx.Err() != nil)
		return nil
	})
	fmt.Println("lost:", errors.Is(err, redlock.ErrLost))

	end := nodes.Outage()
	_, err = client.TryLock(ctx, "report")
	fmt.Println("no quorum:", errors.Is(err, redlock.ErrNoQuorum))
	end()
	fmt.Println("afterwards:", client.Do(ctx, "report", func(context.Context) error { return nil }))
	// Output:
	// told to stop: true
	// lost: true
	// no quorum: true
	// afterwards: <nil>
}

// A holder keeps its lock through a failover, although the new primary had never heard of it.
func ExampleNodes_Failover() {
	nodes, err := redlocktest.Listen(1)
	if err != nil {
		log.Panic(err)
	}
	defer nodes.Close()
	reclaimed := make(chan []string, 1)
	client, err := redlock.Open(nodes.Addrs(), redlock.WithHooks(redlock.Hooks{
		Reclaim: func(names []string, _ string) { reclaimed <- names },
	}))
	if err != nil {
		log.Panic(err)
	}
	defer func() { _ = client.Close() }()

	err = client.Do(context.Background(), "invoice", func(ctx context.Context) error {
		nodes.Failover(0)
		select {
		case names := <-reclaimed:
			fmt.Println("reclaimed:", names)
		case <-ctx.Done():
			return context.Cause(ctx)
		}
		_, err := client.TryLock(ctx, "report")
		fmt.Println("no new lock during the grace:", errors.Is(err, redlock.ErrNoQuorum))
		return nil
	})
	fmt.Println("the holder's outcome:", err)
	// Output:
	// reclaimed: [invoice]
	// no new lock during the grace: true
	// the holder's outcome: <nil>
}
