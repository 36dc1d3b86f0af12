// Command redlock is flock(1) for a fleet: it runs a command under a lock that a
// majority of independent Redis servers keep, and shows and frees such locks.
// docs/cli.md is its manual.
package main

import (
	"context"
	"io"
	"os"

	"github.com/redis/go-redis/v9/logging"
)

func main() {
	logging.Disable() // stderr belongs to the command that we run
	os.Exit(execute(context.Background(), os.Args[1:], os.Stdout, os.Stderr))
}

// execute runs one command line, and returns its exit code.
func execute(ctx context.Context, args []string, stdout, stderr io.Writer) int {
	root := newRoot(stdout, stderr)
	root.SetArgs(args)
	cmd, err := root.ExecuteContextC(ctx)
	if err == nil {
		return 0
	}
	exit := exitFor(err)
	if exit.reason != nil {
		say(stderr, "%v", exit.reason)
	}
	if exit.code == exitUsage && exit.reason != nil {
		say(stderr, "see '%s --help'", cmd.CommandPath())
	}
	return exit.code
}
