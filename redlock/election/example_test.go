package election_test

import (
	"context"
	"fmt"
	"log"

	"github.com/goredlock/go-redlock/redlock"
	"github.com/goredlock/go-redlock/redlock/election"
	"github.com/goredlock/go-redlock/redlock/redlocktest"
)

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

	err = election.Run(context.Background(), client, "scheduler", func(ctx context.Context, term int64) error {
		// A real leader works until ctx ends, and sends term with each write.
		leader, err := election.Leader(ctx, client, "scheduler")
		fmt.Println(leader, "leads, and has a term:", term > 0)
		return err
	}, redlock.WithLabel("web-1"))
	fmt.Println("resigned:", err)
	// Output:
	// web-1 leads, and has a term: true
	// resigned: <nil>
}

func ExampleWatch() {
	nodes, err := redlocktest.Listen(1)
	if err != nil {
		log.Panic(err)
	}
	defer nodes.Close()
	client, err := redlock.Open(nodes.Addrs(), redlock.WithDefaults(redlock.WithLabel("web-1")))
	if err != nil {
		log.Panic(err)
	}
	defer func() { _ = client.Close() }()

	_ = election.Run(context.Background(), client, "scheduler", func(ctx context.Context, term int64) error {
		// A real follower runs in another process, and loops until its context ends.
		for state := range election.Watch(ctx, client, "scheduler") {
			fmt.Println(state.Label, "leads in this term:", state.Term == term)
			break
		}
		return nil
	})
	// Output: web-1 leads in this term: true
}
