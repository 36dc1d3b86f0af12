package main

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/spf13/cobra"

	"github.com/goredlock/go-redlock/redlock"
	"github.com/goredlock/go-redlock/redlock/job"
)

func newJobs(nodes *nodeFlags) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "jobs [flags] NAME...",
		Short: "Show the recent runs of scheduled jobs",
		Long: `Show the recent runs of jobs that 'run --once-per' or job.Once runs, newest first.
A run has succeeded, has failed, is running, or died with its holder.

With --succeeded-within, exit with 1 if any of the jobs has not succeeded in
that time, or has no success on record. Exits with 69 if no majority answers.`,
		Example: `  redlock jobs report
  redlock jobs --succeeded-within 25h report backup >/dev/null`,
		Args: jobNames,
	}
	last := cmd.Flags().Int("last", 100, "show at most `n` runs of each job")
	var within time.Duration
	cmd.Flags().Var((*duration)(&within), "succeeded-within", "exit with 1 unless each job has succeeded within this time")
	cmd.PreRunE = func(*cobra.Command, []string) error {
		switch {
		case *last < 0:
			return usagef("--last cannot be negative")
		case within == 0 && cmd.Flags().Changed("succeeded-within"):
			return usagef("--succeeded-within must be more than 0")
		}
		return nil
	}
	return reportWith(nodes, cmd, func(ctx context.Context, client *redlock.Client, names []string) (report, error) {
		var r jobsReport
		for _, name := range names {
			runs, err := job.History(ctx, client, name)
			if err != nil {
				return nil, err
			}
			r.Jobs = append(r.Jobs, reportJob(name, runs, *last, within))
		}
		return r, r.overdue()
	})
}

func jobNames(_ *cobra.Command, names []string) error {
	if len(names) == 0 {
		return usagef("the job's name is missing: redlock jobs NAME...")
	}
	for _, name := range names {
		if err := checkName(name); err != nil {
			return err
		}
	}
	return nil
}

type jobsReport struct {
	Jobs []jobReport `json:"jobs"`
}

type jobReport struct {
	Name        string      `json:"name"`
	LastSuccess *time.Time  `json:"last_success"`
	Overdue     bool        `json:"overdue"`
	Runs        []runReport `json:"runs"`
}

// runReport has nil for what is not known.
type runReport struct {
	Tick    time.Time  `json:"tick"`
	State   string     `json:"state"`
	Label   string     `json:"label"`
	Started *time.Time `json:"started"`
	TookMS  *int64     `json:"took_ms"`
	Error   string     `json:"error"`
}

// reportJob shows the last runs, and judges by all. A job is never overdue if within is 0.
func reportJob(name string, runs []job.Run, last int, within time.Duration) jobReport {
	r := jobReport{Name: name, Runs: []runReport{}}
	for i, run := range runs {
		shown := runReport{Tick: run.Tick, State: string(run.State), Label: run.Label, Error: run.Error}
		ended := run.Tick // the nodes may have kept only that
		if !run.Started.IsZero() {
			shown.Started, ended = &run.Started, run.Started.Add(run.Took)
			if run.State == redlock.RunSucceeded || run.State == redlock.RunFailed {
				shown.TookMS = new(run.Took.Milliseconds())
			}
		}
		if i < last {
			r.Runs = append(r.Runs, shown)
		}
		if run.State == redlock.RunSucceeded && (r.LastSuccess == nil || ended.After(*r.LastSuccess)) {
			r.LastSuccess = &ended
		}
	}
	r.Overdue = within > 0 && (r.LastSuccess == nil || time.Since(*r.LastSuccess) > within)
	return r
}

// overdue names the jobs that are overdue, if any.
func (r jobsReport) overdue() error {
	var overdue []error
	for _, j := range r.Jobs {
		switch {
		case !j.Overdue:
		case j.LastSuccess == nil:
			overdue = append(overdue, fmt.Errorf("%q has no success on record", j.Name))
		default:
			overdue = append(overdue, fmt.Errorf("%q last succeeded %s ago", j.Name, roundDuration(time.Since(*j.LastSuccess))))
		}
	}
	if overdue == nil {
		return nil
	}
	return &exitError{exitRefused, errors.Join(overdue...)}
}

func (r jobsReport) text() string {
	rows := [][]string{{"JOB", "TICK", "STATE", "WHO", "STARTED", "TOOK", "ERROR"}}
	for _, j := range r.Jobs {
		if len(j.Runs) == 0 {
			rows = append(rows, []string{j.Name, "", "", "", "", "", ""})
		}
		for _, run := range j.Runs {
			var started, took string
			if run.Started != nil {
				started = run.Started.Format(time.RFC3339)
			}
			if run.TookMS != nil {
				took = roundDuration(time.Duration(*run.TookMS) * time.Millisecond)
			}
			rows = append(rows, []string{j.Name, run.Tick.Format(time.RFC3339Nano), run.State, run.Label, started, took, run.Error})
		}
	}
	return table(rows)
}
