// Demo takes locks on five nodes while it kills them one by one. It checks each
// claim that it prints, and exits with status 1 if one is false.
//
// The nodes are redis-server processes ($REDIS_SERVER, or the one on PATH), or
// run inside this process where there is no such program.
package main

import (
	"context"
	"fmt"
	"os"
	"os/signal"
	"syscall"

	"github.com/redis/go-redis/v9/logging"
)

func main() {
	logging.Disable() // go-redis would log each failed dial to a killed node
	if err := run(); err != nil {
		fmt.Fprintln(os.Stderr, "\ndemo failed:", err)
		os.Exit(1)
	}
}

func run() error {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	defer stop()
	nodes, err := startNodes()
	if err != nil {
		return err
	}
	defer nodes.close()
	return play(ctx, os.Stdout, nodes)
}
