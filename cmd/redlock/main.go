// Command redlock is flock(1) for a fleet: it runs a command under a lock that a
// majority of independent Redis servers keep, and shows and frees such locks.
// docs/cli.md is its manual.
package main

import (
	"context"
	"io"
	"os"
	"runtime/debug"
	"strings"

	"github.com/redis/go-redis/v9/logging"
	"github.com/spf13/cobra"

	"github.com/goredlock/go-redlock/internal/proc"
)

func main() {
	proc.GuardMain()
	logging.Disable() // stderr belongs to the command that we run
	os.Exit(execute(context.Background(), os.Args[1:], os.Stdout, os.Stderr))
}

// execute runs one command line, and returns its exit code.
func execute(ctx context.Context, args []string, stdout, stderr io.Writer) int {
	root := newRoot()
	root.SetArgs(args)
	root.SetOut(stdout)
	root.SetErr(stderr)
	var parsed bool
	root.PersistentPreRun = func(*cobra.Command, []string) { parsed = true }
	cmd, err := root.ExecuteContextC(ctx)
	if err == nil {
		return 0
	}
	exit := exitFor(err, parsed)
	if exit.reason != nil {
		say(stderr, "%v", exit.reason)
	}
	if exit.code == exitUsage && exit.reason != nil {
		say(stderr, "see '%s --help'", cmd.CommandPath())
	}
	if exit.signal != nil {
		proc.EndBy(exit.signal)
	}
	return exit.code
}

func newRoot() *cobra.Command {
	root := &cobra.Command{
		Use:   "redlock",
		Short: "flock(1) for a fleet, on a majority of Redis servers",
		Long: `redlock is flock(1) for a fleet. A lock is kept by a majority of independent
Redis servers, which --nodes or REDLOCK_NODES lists. To try it without any,
start with 'redlock dev'.

A Sentinel group or a Cluster is one node. Quote its URL:

  'redis://s1:26379?master_name=NAME&addr=s2:26379&password=PASSWORD'
  'redis://user:PASSWORD@a:6379?addr=b:6379&addr=c:6379'`,
		Args:                       knownCommand,
		RunE:                       func(cmd *cobra.Command, _ []string) error { return cmd.Help() },
		SuggestionsMinimumDistance: 2,
		SilenceErrors:              true,
		SilenceUsage:               true,
	}
	if build, ok := debug.ReadBuildInfo(); ok {
		root.Version = build.Main.Version
	}
	root.SetFlagErrorFunc(flagError)

	nodes := newNodeFlags(root.PersistentFlags())
	root.AddCommand(newRun(nodes), newStatus(nodes), newList(nodes), newJobs(nodes), newRerun(nodes), newRelease(nodes), newDoctor(nodes), newDev())

	// Left alone, help repeats an unknown topic as it was typed, and succeeds.
	root.InitDefaultHelpCmd()
	help, _, _ := root.Find([]string{"help"})
	help.Args = func(_ *cobra.Command, args []string) error {
		if topic, _, _ := root.Find(args); topic == root {
			return knownCommand(root, args)
		}
		return nil
	}
	return root
}

func knownCommand(root *cobra.Command, args []string) error {
	if len(args) == 0 {
		return nil
	}
	if near := root.SuggestionsFor(args[0]); len(near) > 0 {
		return usagef("unknown command %s: did you mean %s?", quoteArg(args[0]), strings.Join(near, " or "))
	}
	return usagef("unknown command %s", quoteArg(args[0]))
}
