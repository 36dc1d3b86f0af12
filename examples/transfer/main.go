// Command transfer moves money both ways between two accounts at once. Taking their
// locks one after the other could deadlock; LockAll cannot.
package main

import (
	"context"
	"fmt"
	"io"
	"sync/atomic"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/goredlock/go-redlock/examples/internal/example"
	"github.com/goredlock/go-redlock/examples/internal/locks"
	"github.com/goredlock/go-redlock/redlock"
)

func main() { example.Main(run) }

func run(ctx context.Context, client *redlock.Client, out io.Writer) error {
	accounts := map[string]*atomic.Int64{"a": {}, "b": {}} // stands for a store without transactions
	accounts["a"].Store(100)
	accounts["b"].Store(100)

	transfer := func(from, to string, amount int64) error {
		lock, err := client.LockAll(ctx, []string{string(locks.Account(from)), string(locks.Account(to))})
		if err != nil {
			return err
		}
		payer, payee := accounts[from].Load(), accounts[to].Load()
		time.Sleep(time.Millisecond) // without the lock, an update would be lost here
		accounts[from].Store(payer - amount)
		accounts[to].Store(payee + amount)
		return lock.Unlock(ctx)
	}
	var transfers errgroup.Group
	for range 5 {
		transfers.Go(func() error { return transfer("a", "b", 10) })
		transfers.Go(func() error { return transfer("b", "a", 3) })
	}
	if err := transfers.Wait(); err != nil {
		return err
	}
	_, err := fmt.Fprintf(out, "a has %d, b has %d\n", accounts["a"].Load(), accounts["b"].Load())
	return err
}
