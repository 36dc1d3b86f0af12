package scripts_test

import (
	"context"
	"fmt"
	"log"
	"time"

	"github.com/redis/go-redis/v9"

	"github.com/goredlock/go-redlock/redlock/redlocktest"
	"github.com/goredlock/go-redlock/scripts"
)

// A node renews a key only for the value that it holds.
func ExampleRenew() {
	nodes, err := redlocktest.Listen(1)
	if err != nil {
		log.Panic(err)
	}
	defer nodes.Close()
	node := redis.NewClient(&redis.Options{Addr: nodes.Addrs()[0]})
	defer func() { _ = node.Close() }()
	ctx := context.Background()

	if err := node.Set(ctx, "report", "ours", time.Minute).Err(); err != nil {
		log.Panic(err)
	}
	for _, value := range []string{"ours", "theirs"} {
		call := scripts.Renew{{Claim: scripts.Claim{Key: "report", Value: value}, TTL: time.Hour}}
		raw, err := node.Do(ctx, call.Command(true)...).Result()
		if err != nil {
			log.Panic(err)
		}
		reply, err := scripts.Parse(raw)
		if err != nil {
			log.Panic(err)
		}
		fmt.Println(value, reply.Status == scripts.Granted)
	}
	// Output:
	// ours true
	// theirs false
}
