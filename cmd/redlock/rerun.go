package main

import (
	"context"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/goredlock/go-redlock/redlock"
	"github.com/goredlock/go-redlock/redlock/job"
)

func newRerun(nodes *nodeFlags) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "rerun [flags] NAME",
		Short: "Have a job run again for a tick that is done",
		Long: `Take a tick's success off the record, so that the job runs for it again. Without
--tick, that is the tick of the job's last run.

Instances that are in job.Schedule run it within about 10 s. Otherwise start the
job's 'redlock run' again before the next tick is due, or call job.Once.

Exits with 1 if the job has no run of that tick, and with 69 if no majority answers.`,
		Example: `  redlock rerun report
  redlock rerun --tick 2026-05-06T03:00:00Z report`,
		Args: oneName,
	}
	text := cmd.Flags().String("tick", "", "the `time` of the tick, as 'redlock jobs' shows it")
	var tick time.Time
	cmd.PreRunE = func(*cobra.Command, []string) (err error) {
		if cmd.Flags().Changed("tick") {
			if tick, err = time.Parse(time.RFC3339, strings.TrimSpace(*text)); err != nil {
				return usagef("--tick cannot be %s: write it like 2026-05-06T03:00:00Z", quoteArg(*text))
			}
		}
		return nil
	}
	return reportWith(nodes, cmd, func(ctx context.Context, client *redlock.Client, args []string) (report, error) {
		runs, err := job.History(ctx, client, args[0])
		if err != nil {
			return nil, err
		}
		// A slip in the name or the time would otherwise look like a success.
		i := slices.IndexFunc(runs, func(r job.Run) bool { return tick.IsZero() || r.Tick.Equal(tick) })
		if i < 0 {
			return nil, exitf(exitRefused, "%q has no such run in its history: see 'redlock jobs'", args[0])
		}
		if err := job.Rerun(ctx, client, args[0], runs[i].Tick); err != nil {
			return nil, err
		}
		return rerunReport{args[0], runs[i].Tick}, nil
	})
}

type rerunReport struct {
	Name string    `json:"name"`
	Tick time.Time `json:"tick"`
}

func (r rerunReport) text() string {
	return printable(r.Name) + ": the tick " + r.Tick.Format(time.RFC3339Nano) + " is to be run again\n"
}
