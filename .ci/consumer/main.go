// Command consumer is a user's program, for install-check. It takes a lock on the
// node that it is given, and checks that a second client is kept out.
package main

import (
	"context"
	"errors"
	"fmt"
	"log"
	"os"
	"time"

	"github.com/goredlock/go-redlock/redlock"
)

func main() {
	ours, rival := open(), open()
	err := ours.Do(context.Background(), "install-check", func(context.Context) error {
		if _, err := rival.TryLock(context.Background(), "install-check"); !errors.Is(err, redlock.ErrTaken) {
			return fmt.Errorf("a second client got %v, not ErrTaken", err)
		}
		return nil
	}, redlock.WithMaxWait(30*time.Second))
	if err := errors.Join(err, ours.Close(), rival.Close()); err != nil {
		log.Fatal(err)
	}
}

func open() *redlock.Client {
	client, err := redlock.Open(os.Args[1:], redlock.WithNodeTimeout(5*time.Second))
	if err != nil {
		log.Fatal(err)
	}
	return client
}
