package main

import (
	"errors"
	"io"
	"runtime/debug"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"
)

func newRoot(stdout, stderr io.Writer) *cobra.Command {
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
	root.SetOut(stdout)
	root.SetErr(stderr)
	root.SetFlagErrorFunc(flagError)

	var set nodeSet
	set.addFlags(root.PersistentFlags())
	root.AddCommand(newRun(&set), newStatus(&set), newList(&set), newJobs(&set), newRelease(&set), newDoctor(&set), newDev())
	root.AddCommand(internalCommands()...)
	warnOfMonths(root, stderr)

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
		return usagef("unknown command %s: did you mean %s?", echo(args[0]), strings.Join(near, " or "))
	}
	return usagef("unknown command %s", echo(args[0]))
}

// flagError words pflag's errors anew, as they repeat whatever was typed.
func flagError(_ *cobra.Command, err error) error {
	if invalid, ok := errors.AsType[*pflag.InvalidValueError](err); ok {
		return usagef("--%s cannot be %s: %s", invalid.GetFlag().Name, echo(invalid.GetValue()), valueProblem(invalid))
	}
	if unknown, ok := errors.AsType[*pflag.NotExistError](err); ok {
		if unknown.GetSpecifiedShortnames() != "" {
			return usagef("unknown flag %s (long flags take two dashes)", echo("-"+unknown.GetSpecifiedName()))
		}
		return usagef("unknown flag %s", echo("--"+unknown.GetSpecifiedName()))
	}
	if bare, ok := errors.AsType[*pflag.ValueRequiredError](err); ok {
		return usagef("--%s needs a value", bare.GetFlag().Name)
	}
	return usagef("a flag is malformed: write --name or --name=value")
}

func valueProblem(invalid *pflag.InvalidValueError) string {
	switch invalid.GetFlag().Value.Type() {
	case "int":
		return "it takes a whole number"
	case "bool":
		return "it takes no value"
	default:
		return invalid.Unwrap().Error()
	}
}

func noArguments(cmd *cobra.Command, args []string) error {
	if len(args) > 0 {
		return usagef("%s takes no arguments", cmd.Name())
	}
	return nil
}
