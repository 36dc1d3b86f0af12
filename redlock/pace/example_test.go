package pace_test

import (
	"context"
	"errors"
	"fmt"
	"log"
	"time"

	"github.com/goredlock/go-redlock/redlock"
	"github.com/goredlock/go-redlock/redlock/pace"
	"github.com/goredlock/go-redlock/redlock/redlocktest"
)

func ExampleTry() {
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

	resets := pace.Limit{Events: 1, Per: time.Hour, Burst: 2}
	for range 3 {
		switch retryAfter, err := pace.Try(context.Background(), client, "password-reset/ann", resets); {
		case err == nil:
			fmt.Println("mail sent")
		case errors.Is(err, pace.ErrLimited):
			fmt.Println("try again in", retryAfter.Round(time.Minute))
		default:
			log.Panic(err)
		}
	}
	// Output:
	// mail sent
	// mail sent
	// try again in 1h0m0s
}
