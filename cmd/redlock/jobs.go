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
		Use:   "jobs [flags] [NAME...]",
		Short: "Show the recent runs of scheduled jobs",
		Long: `Show the recent runs of scheduled jobs, newest first. A run has succeeded, has
failed, is running, or died with its holder. With no name, show the last run of
every job. That uses SCAN, which visits all of a server's keys.

With --missed-for, exit with 1 if a tick of a job's schedule has been due for that
long and has not succeeded. The nodes know the schedule from job.Schedule or from
'run --cron'. A job that is named must have one.
With --succeeded-within, exit with 1 if any of the jobs has not succeeded in
that time, or has no success on record. Exits with 69 if no majority answers.`,
		Example: `  redlock jobs
  redlock jobs report
  redlock jobs --missed-for 30m >/dev/null`,
		Args: jobNames,
	}
	last := cmd.Flags().Int("last", 100, "show at most `n` runs of each job; with no name, the default is 1")
	retire := cmd.Flags().Bool("retire", false, "forget the named jobs' schedules, so that their ticks no longer count as missed")
	var within, missedFor time.Duration
	cmd.Flags().Var((*duration)(&missedFor), "missed-for", "exit with 1 if a job's tick has been due for this long and has not succeeded")
	cmd.Flags().Var((*duration)(&within), "succeeded-within", "exit with 1 unless each job has succeeded within this time")
	cmd.PreRunE = func(_ *cobra.Command, names []string) error {
		switch {
		case *retire && len(names) == 0:
			return usagef("--retire needs a job's name")
		case *last < 0:
			return usagef("--last cannot be negative")
		case within == 0 && cmd.Flags().Changed("succeeded-within"):
			return usagef("--succeeded-within must be more than 0")
		}
		return nil
	}
	return reportWith(nodes, cmd, func(ctx context.Context, client *redlock.Client, names []string) (report, error) {
		named, r := len(names) > 0, jobsReport{Jobs: []jobReport{}, checksMissed: cmd.Flags().Changed("missed-for")}
		if !named {
			var err error
			if names, err = job.Names(ctx, client); err != nil {
				return nil, err
			}
			if !cmd.Flags().Changed("last") {
				*last = 1
			}
		}
		for _, name := range names {
			if *retire {
				if err := job.Retire(ctx, client, name); err != nil {
					return nil, err
				}
				say(cmd.ErrOrStderr(), "%q is retired: its ticks no longer count as missed", name)
			}
			runs, err := job.History(ctx, client, name)
			j := reportJob(name, runs, *last, within)
			if err != nil {
				return nil, err
			}
			status, err := job.StatusOf(ctx, client, name, missedFor)
			if err != nil {
				return nil, err
			}
			j.Schedule, j.Next = status.Schedule, ifKnown(status.Next)
			if r.checksMissed {
				j.checkSchedule(status, named)
			}
			r.Jobs = append(r.Jobs, j)
		}
		if len(names) == 0 && (within > 0 || r.checksMissed) { // a wrong prefix must not look healthy
			return r, exitf(exitRefused, "no job is on record")
		}
		return r, r.overdue()
	})
}

func jobNames(_ *cobra.Command, names []string) error {
	for _, name := range names {
		if err := checkName(name); err != nil {
			return err
		}
	}
	return nil
}

type jobsReport struct {
	Jobs []jobReport `json:"jobs"`

	checksMissed bool
}

type jobReport struct {
	Name        string      `json:"name"`
	LastSuccess *time.Time  `json:"last_success"`
	Overdue     bool        `json:"overdue"`
	Schedule    string      `json:"schedule"`
	Next        *time.Time  `json:"next"`
	Missed      *time.Time  `json:"missed"`
	Runs        []runReport `json:"runs"`

	alarm error // why it is overdue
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
	switch {
	case within == 0:
	case r.LastSuccess == nil:
		r.raise("has no success on record")
	case time.Since(*r.LastSuccess) > within:
		r.raise("last succeeded " + roundDuration(time.Since(*r.LastSuccess)) + " ago")
	}
	return r
}

func (r *jobReport) raise(problem string) {
	r.Overdue, r.alarm = true, fmt.Errorf("%q %s", r.Name, problem)
}

func (r *jobReport) checkSchedule(status job.Status, needsOne bool) {
	if r.Missed = ifKnown(status.Missed); r.Missed != nil {
		r.raise("has missed its tick of " + status.Missed.Format(time.RFC3339Nano))
	} else if status.Schedule == "" && needsOne {
		r.raise("has no schedule on record")
	}
}

// overdue names the jobs that are overdue, if any.
func (r jobsReport) overdue() error {
	var overdue []error
	for _, j := range r.Jobs {
		if j.Overdue {
			overdue = append(overdue, j.alarm)
		}
	}
	if overdue == nil {
		return nil
	}
	return &exitError{code: exitRefused, reason: errors.Join(overdue...)}
}

func (r jobsReport) text() string {
	rows := [][]string{{"JOB", "TICK", "STATE", "WHO", "STARTED", "TOOK", "ERROR"}}
	schedules := [][]string{{"JOB", "SCHEDULE", "NEXT", "MISSED"}}
	for _, j := range r.Jobs {
		if j.Next != nil {
			var missed string
			if j.Missed != nil {
				missed = j.Missed.Format(time.RFC3339Nano)
			}
			schedules = append(schedules, []string{j.Name, j.Schedule, j.Next.Format(time.RFC3339Nano), missed})
		}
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
	if !r.checksMissed { // an empty column would say that nothing was missed
		for i, row := range schedules {
			schedules[i] = row[:len(row)-1]
		}
	}
	if len(schedules) > 1 {
		return table(rows) + "\n" + table(schedules)
	}
	return table(rows)
}
