// Package example connects the small examples to their nodes.
package example

import (
	"context"
	"io"
	"log"
	"os"
	"time"

	"github.com/goredlock/go-redlock/redlock"
	"github.com/goredlock/go-redlock/redlock/redlocktest"
)

// Program is the body of an example.
type Program func(ctx context.Context, client *redlock.Client, out io.Writer) error

// Main runs a program on the nodes that REDLOCK_NODES lists, or on five in this
// process, and exits if it fails.
func Main(program Program) {
	if err := Run(context.Background(), os.Getenv("REDLOCK_NODES"), os.Stdout, program); err != nil {
		log.Fatal(err)
	}
}

// Run runs a program on a list of nodes, or on five in this process if it is empty.
func Run(ctx context.Context, list string, out io.Writer, program Program) error {
	addrs := []string{list}
	if list == "" {
		nodes, err := redlocktest.Listen(5)
		if err != nil {
			return err
		}
		defer nodes.Close()
		addrs = nodes.Addrs()
	}
	client, err := redlock.Open(addrs, redlock.WithDefaults(redlock.WithMaxWait(10*time.Second)))
	if err != nil {
		return err
	}
	defer func() { _ = client.Close() }()
	return program(ctx, client, out)
}
