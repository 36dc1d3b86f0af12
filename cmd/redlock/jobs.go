package main

import (
	"errors"
	"fmt"
	"time"

	"github.com/spf13/cobra"

	"github.com/goredlock/go-redlock/redlock"
	"github.com/goredlock/go-redlock/redlock/job"
)

func newJobs(set *nodeSet) *cobra.Command {
	var (
		asJSON bool
		last   int
		within duration
	)
	cmd := &cobra.Command{
		Use:   "jobs [flags] NAME...",
		Short: "Show the recent runs of scheduled jobs",
		Long: `Show the recent runs of jobs that 'run --once-per' or job.Once runs, newest first.
A run has succeeded, has failed, is running, or died with its holder.

With --succeeded-within, exit with 1 if any of the jobs has not succeeded in
that time, or has no success on record. Exits with 69 if no majority answers.`,
		Example: `  redlock jobs report
  redlock jobs --succeeded-within 25h report backup >/dev/null`,
		Args:              jobNames,
		ValidArgsFunction: cobra.NoFileCompletions,
		RunE: action(func(cmd *cobra.Command, names []string) error {
			switch {
			case last < 0:
				return usagef("--last cannot be negative")
			case within == 0 && cmd.Flags().Changed("succeeded-within"):
				return usagef("--succeeded-within must be more than 0")
			}
			client, err := set.open(cmd)
			if err != nil {
				return err
			}
			defer func() { _ = client.Close() }()
			var r jobsReport
			for _, name := range names {
				runs, err := job.History(cmd.Context(), client, name)
				if err != nil {
					return err
				}
				r.Jobs = append(r.Jobs, reportJob(name, runs, last, time.Duration(within)))
			}
			if err := show(cmd.OutOrStdout(), r, asJSON); err != nil {
				return err
			}
			return r.alarm()
		}),
	}
	cmd.Flags().BoolVar(&asJSON, "json", false, "print JSON")
	cmd.Flags().IntVar(&last, "last", 100, "show at most `n` runs of each job")
	cmd.Flags().Var(&within, "succeeded-within", "exit with 1 unless each job has succeeded within this time")
	return cmd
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
	for _, run := range runs[:min(last, len(runs))] {
		r.Runs = append(r.Runs, reportRun(run))
	}
	for _, run := range runs {
		ended := run.Started.Add(run.Took)
		if run.Started.IsZero() {
			ended = run.Tick // all that is known of it
		}
		if run.State == redlock.RunSucceeded && (r.LastSuccess == nil || ended.After(*r.LastSuccess)) {
			r.LastSuccess = &ended
		}
	}
	r.Overdue = within > 0 && (r.LastSuccess == nil || time.Since(*r.LastSuccess) > within)
	return r
}

func reportRun(run job.Run) runReport {
	r := runReport{Tick: run.Tick, State: string(run.State), Label: run.Label, Error: run.Error}
	if run.Started.IsZero() {
		return r
	}
	r.Started = &run.Started
	if run.State == redlock.RunSucceeded || run.State == redlock.RunFailed {
		r.TookMS = new(run.Took.Milliseconds())
	}
	return r
}

// alarm names the jobs that are overdue, if any.
func (r jobsReport) alarm() error {
	var overdue []error
	for _, j := range r.Jobs {
		switch {
		case !j.Overdue:
		case j.LastSuccess == nil:
			overdue = append(overdue, fmt.Errorf("%q has no success on record", j.Name))
		default:
			overdue = append(overdue, fmt.Errorf("%q last succeeded %s ago", j.Name, roughly(time.Since(*j.LastSuccess))))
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
				took = roughly(time.Duration(*run.TookMS) * time.Millisecond)
			}
			rows = append(rows, []string{j.Name, run.Tick.Format(time.RFC3339Nano), run.State, run.Label, started, took, run.Error})
		}
	}
	return table(rows)
}
