package redlock_test

import (
	"context"
	"errors"
	"fmt"
	"log"
	"time"

	"github.com/goredlock/go-redlock/redlock"
	"github.com/goredlock/go-redlock/redlock/redlocktest"
)

// exampleClient returns a client on three in-process nodes.
func exampleClient() (client *redlock.Client, stop func()) {
	nodes, err := redlocktest.Listen(3)
	if err != nil {
		log.Panic(err)
	}
	client, err = redlock.Open(nodes.Addrs())
	if err != nil {
		log.Panic(err)
	}
	return client, func() {
		_ = client.Close()
		nodes.Close()
	}
}

func ExampleOpen() {
	nodes, err := redlocktest.Listen(5) // in place of five Redis masters
	if err != nil {
		log.Panic(err)
	}
	defer nodes.Close()

	client, err := redlock.Open(nodes.Addrs(), redlock.WithKeyPrefix("billing:"))
	if err != nil {
		log.Panic(err)
	}
	defer func() { _ = client.Close() }()

	nodes.Stop(0)
	nodes.Stop(1)
	err = client.Do(context.Background(), "invoice:42", func(context.Context) error {
		fmt.Println("locked with two of five nodes down")
		return nil
	})
	if err != nil {
		log.Panic(err)
	}
	// Output: locked with two of five nodes down
}

func ExampleClient_Do() {
	client, stop := exampleClient()
	defer stop()

	err := client.Do(context.Background(), "invoice:42", func(ctx context.Context) error {
		fmt.Println("sending the invoice")
		return ctx.Err() // pass ctx on: it ends if the lock is lost
	}, redlock.WithMaxWait(time.Minute))
	switch {
	case errors.Is(err, redlock.ErrNotAcquired):
		fmt.Println("never started")
	case errors.Is(err, redlock.ErrLost):
		fmt.Println("started, but lost the lock")
	case err != nil:
		fmt.Println("failed:", err)
	default:
		fmt.Println("done")
	}
	// Output:
	// sending the invoice
	// done
}

func ExampleClient_Lock() {
	client, stop := exampleClient()
	defer stop()

	wait, cancel := context.WithTimeout(context.Background(), time.Minute)
	lock, err := client.Lock(wait, "invoice:42")
	cancel() // it bounds only the wait
	if err != nil {
		log.Panic(err)
	}
	fmt.Println("held:", lock.Context().Err() == nil)

	if err := lock.Unlock(context.Background()); err != nil {
		log.Panic(err)
	}
	fmt.Println("held:", lock.Context().Err() == nil)
	// Output:
	// held: true
	// held: false
}

func ExampleClient_TryLock() {
	client, stop := exampleClient()
	defer stop()
	ctx := context.Background()

	lock, err := client.TryLock(ctx, "reindex")
	if err != nil {
		log.Panic(err)
	}
	defer func() { _ = lock.Unlock(ctx) }()

	if _, err := client.TryLock(ctx, "reindex"); errors.Is(err, redlock.ErrTaken) {
		fmt.Println("a reindex is under way")
	}
	// Output: a reindex is under way
}

func ExampleClient_LockAll() {
	client, stop := exampleClient()
	defer stop()
	ctx := context.Background()

	transfer, err := client.LockAll(ctx, []string{"account:7", "account:3"})
	if err != nil {
		log.Panic(err)
	}
	defer func() { _ = transfer.Unlock(ctx) }()

	_, err = client.TryLock(ctx, "account:3")
	fmt.Println("account:3 is taken:", errors.Is(err, redlock.ErrTaken))
	// Output: account:3 is taken: true
}

func ExampleLock_Fence() {
	client, stop := exampleClient()
	defer stop()

	// The resource makes this check, in one step with the write.
	var greatest int64
	write := func(token int64) string {
		if token < greatest {
			return "refused"
		}
		greatest = token
		return "written"
	}

	var tokens [2]int64
	for i := range tokens {
		err := client.Do(context.Background(), "ledger", func(ctx context.Context) (err error) {
			lock, _ := redlock.FromContext(ctx, "ledger")
			tokens[i], err = lock.Fence(ctx)
			return err
		})
		if err != nil {
			log.Panic(err)
		}
	}
	fmt.Println("second holder:", write(tokens[1]))
	fmt.Println("first holder, late:", write(tokens[0]))
	// Output:
	// second holder: written
	// first holder, late: refused
}

func ExampleWithShared() {
	client, stop := exampleClient()
	defer stop()
	ctx := context.Background()

	for i := range 2 {
		reader, err := client.Lock(ctx, "catalog", redlock.WithShared())
		if err != nil {
			log.Panic(err)
		}
		defer func() { _ = reader.Unlock(ctx) }()
		fmt.Println("reader", i, "is in")
	}
	_, err := client.TryLock(ctx, "catalog")
	fmt.Println("a writer must wait:", errors.Is(err, redlock.ErrTaken))
	// Output:
	// reader 0 is in
	// reader 1 is in
	// a writer must wait: true
}

func ExampleWithPermits() {
	client, stop := exampleClient()
	defer stop()
	ctx := context.Background()

	for i := range 3 {
		permit, err := client.TryLock(ctx, "exports", redlock.WithPermits(2))
		if errors.Is(err, redlock.ErrTaken) {
			fmt.Println("export", i, "must wait")
			continue
		}
		if err != nil {
			log.Panic(err)
		}
		defer func() { _ = permit.Unlock(ctx) }()
		fmt.Println("export", i, "runs")
	}
	// Output:
	// export 0 runs
	// export 1 runs
	// export 2 must wait
}

func ExampleWithMinHold() {
	client, stop := exampleClient()
	defer stop()

	send := func(context.Context) error {
		fmt.Println("alert sent")
		return nil
	}
	for range 2 {
		err := client.Do(context.Background(), "alert", send, redlock.WithMinHold(time.Minute), redlock.WithMaxWait(0))
		if errors.Is(err, redlock.ErrTaken) {
			fmt.Println("one a minute is enough")
		}
	}
	// Output:
	// alert sent
	// one a minute is enough
}

func ExampleClient_Health() {
	client, stop := exampleClient()
	defer stop()

	health := client.Health(context.Background())
	fmt.Printf("%d nodes vote, %d must agree, %d more may fail\n", health.Voters, health.Majority, health.Spare)
	// Output: 3 nodes vote, 2 must agree, 1 more may fail
}
