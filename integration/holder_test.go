package integration_test

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"log"
	"os"
	"strings"
	"time"

	"github.com/redis/go-redis/v9"

	"github.com/goredlock/go-redlock/integration/internal/rig"
	"github.com/goredlock/go-redlock/redlock"
)

// holderEnv makes the test binary a lock holder on the nodes that it lists, so
// that a test can pause a whole client process.
const holderEnv = "REDLOCK_TEST_HOLDER"

const pausedTTL = time.Second

// runHolder takes the lock, and then reports on it for each line of input.
func runHolder(addrs string) {
	var clients []redis.UniversalClient
	for addr := range strings.SplitSeq(addrs, ",") {
		clients = append(clients, redis.NewClient(&redis.Options{Addr: addr}))
	}
	c, err := redlock.New(clients)
	if err != nil {
		log.Fatal(err)
	}
	lock, err := c.Lock(context.Background(), name, redlock.WithTTL(pausedTTL), redlock.WithMaxWait(rig.Patience))
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println("held")
	for input := bufio.NewScanner(os.Stdin); input.Scan(); {
		extend := lock.Extend(context.Background())
		fmt.Printf("extend lost: %t, context lost: %t\n",
			errors.Is(extend, redlock.ErrLost), errors.Is(context.Cause(lock.Context()), redlock.ErrLost))
	}
}
