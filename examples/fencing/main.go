//go:build unix

// Fencing shows a store refusing the write of a holder that was paused.
//
// Process A takes a lock and is stopped with SIGSTOP past its TTL. Process B takes
// the lock over, and A then wakes and writes. The program starts its own servers
// on loopback, so it needs redis-server on PATH. The pattern to copy is in bank.go
// and store.go.
package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"time"

	"github.com/goredlock/go-redlock/internal/redisproc"
)

func main() {
	ctx, cancel := context.WithTimeout(context.Background(), 30*time.Second)
	var err error
	switch args := os.Args[1:]; {
	case len(args) == 0:
		err = run(ctx)
	case len(args) > 2 && args[0] == holderArg:
		err = runHolder(ctx, args[1], args[2:])
	default:
		err = errors.New("takes no arguments")
	}
	cancel()
	if err != nil {
		fmt.Fprintln(os.Stderr, "fencing:", err)
		os.Exit(1)
	}
}

func run(ctx context.Context) (err error) {
	servers, err := redisproc.StartYoungN(4) // the store, and three nodes
	if err != nil {
		return err
	}
	var addrs []string
	for _, server := range servers {
		defer server.Close()
		addrs = append(addrs, server.Addr())
	}
	b, err := openBank("B", addrs)
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, b.close()) }()

	fmt.Println("The stale write comes after the successor's write")
	if err := takeOver(ctx, b, "account:1", addrs, false); err != nil {
		return err
	}
	// Here only the stamp refuses it. Otherwise A would be told that its deposit was
	// made, and B would then write over it.
	fmt.Println("The stale write comes between the successor's read and its write")
	return takeOver(ctx, b, "account:2", addrs, true)
}

// takeOver deposits while another holder is stopped, and wakes that one between
// the read and the write, or after both.
func takeOver(ctx context.Context, b *bank, account string, addrs []string, between bool) error {
	a, err := stoppedHolder(ctx, account, addrs)
	if err != nil {
		return err
	}
	defer func() { _ = a.cmd.Process.Kill() }() // after a failure it would stay stopped
	meanwhile, afterwards := func() error { return nil }, a.wake
	if between {
		meanwhile, afterwards = afterwards, meanwhile
	}
	if err := b.deposit(ctx, account, 25, meanwhile); err != nil {
		return err
	}
	if err := afterwards(); err != nil {
		return err
	}
	balance, err := b.store.HGet(ctx, account, "balance").Int()
	if err != nil {
		return err
	}
	fmt.Println("  the balance is", balance)
	return nil
}
