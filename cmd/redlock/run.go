package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"strconv"
	"sync/atomic"
	"time"

	"github.com/spf13/cobra"

	"github.com/goredlock/go-redlock/redlock"
	"github.com/goredlock/go-redlock/redlock/job"
)

func newRun(set *nodeSet) *cobra.Command {
	var flags runFlags
	cmd := &cobra.Command{
		Use:   "run [flags] NAME -- COMMAND [ARG...]",
		Short: "Run a command under a lock",
		Long: `Wait for a lock, run a command while renewing it, and release it when the command
and all that it started have ended. No shell is involved. The command gets our
stdin, our signals, and the fencing token in REDLOCK_FENCE.

If the lock is about to be lost, they all get SIGTERM, and SIGKILL
before the lock can expire.

With --once-per, a host that finds the command running, or done for this period,
does not wait and exits with 0, so that cron reports only real failures. A run
that fails does not count as done. With --stand-by the host stays, for one period
or for --wait, and takes over if the run fails or its host dies. 'redlock jobs'
shows the runs.

Exit codes:
  the command's own, or 128 plus the signal that ended it or the wait
  1    the lock is taken (see -E)    75   the lock was lost, or --max-hold passed
  64   wrong usage                   126  the command cannot be run
  69   no quorum                     127  the command was not found
  71   an error of the system`,
		Example: `  redlock run migrate -- ./migrate up
  redlock run -w 30 --permits 3 render -- make frames
  redlock run --once-per 1d --stand-by --time-zone Europe/Paris report -- ./send-report`,
		Args: runArguments,
		RunE: action(func(cmd *cobra.Command, args []string) error {
			if err := readEnvironment(cmd.Flags()); err != nil {
				return err
			}
			if err := flags.check(set); err != nil {
				return err
			}
			r := runner{name: args[0], flags: &flags, stderr: cmd.ErrOrStderr()}
			client, err := set.open(cmd, redlock.WithHooks(redlock.Hooks{Renewal: r.noteRenewal}))
			if err != nil {
				return err
			}
			defer func() { _ = client.Close() }() // also sends the notice that we left the line
			program, err := findProgram(args[1:])
			if err != nil {
				return err
			}
			r.client, r.program, r.chatty = client, program, flags.verbose || isTerminal(r.stderr)
			return r.run(cmd.Context())
		}),
	}
	flags.add(cmd.Flags())
	cmd.SetFlagErrorFunc(runFlagError)
	return cmd
}

// runner is one call of run.
type runner struct {
	client  *redlock.Client
	name    string
	program program
	flags   *runFlags
	stderr  io.Writer
	chatty  bool
	// renewal is the nodes' answers to the last renewal, if it failed.
	renewal atomic.Pointer[redlock.QuorumError]
}

func (r *runner) noteRenewal(_ []string, err error) {
	answers, _ := errors.AsType[*redlock.QuorumError](err)
	r.renewal.Store(answers)
}

func (r *runner) run(ctx context.Context) error {
	signals := catchSignals()
	ctx, endWait := interruptible(ctx, signals)
	hush := r.explainWait(ctx)
	var started bool
	err := r.underLock(ctx, func(ctx context.Context) error {
		hush()
		lock, _ := redlock.FromContext(ctx, r.name)
		token, err := lock.Fence(ctx)
		if endWait() != nil || err != nil {
			return errors.Join(err, ctx.Err())
		}
		started = true
		return r.supervise(lock, append(os.Environ(), "REDLOCK_FENCE="+strconv.FormatInt(token, 10)), signals)
	})
	hush()

	switch interrupt := endWait(); {
	case interrupt != nil:
		return &exitError{code: signalCode(interrupt)}
	case started || errors.Is(err, redlock.ErrLost):
		return err
	case errors.Is(err, redlock.ErrTaken), errors.Is(err, redlock.ErrTooManyWaiters):
		return r.skip("%q is taken", r.name)
	default:
		return err
	}
}

func (r *runner) underLock(ctx context.Context, work func(context.Context) error) error {
	if r.flags.period == 0 {
		return r.client.Do(ctx, r.name, work, r.flags.lockOptions()...)
	}
	tick := job.Tick(time.Now(), time.Duration(r.flags.period), r.flags.zone)
	outcome, err := job.Once(ctx, r.client, r.name, tick, work, r.flags.jobOptions()...)
	switch outcome {
	case job.AlreadyDone:
		return r.skip("%q is already done for the period from %s", r.name, tick.Format(time.RFC3339))
	case job.GaveUp:
		return r.skip("%q has used up its attempts for the period from %s", r.name, tick.Format(time.RFC3339))
	case job.Busy:
		return r.skip("%q is busy", r.name)
	default:
		return err
	}
}

// skip is silent where nobody watches, as cron mails whatever is printed.
func (r *runner) skip(format string, args ...any) error {
	if r.chatty {
		say(r.stderr, format, args...)
	}
	return &exitError{code: r.flags.conflictCode}
}

func (r *runner) supervise(lock *redlock.Lock, env []string, signals <-chan os.Signal) error {
	if lock.Context().Err() != nil {
		return context.Cause(lock.Context())
	}
	// In the background, as a stalled terminal must not hold up a signal.
	note := func(text string) {
		if r.chatty {
			go say(r.stderr, "%s", text)
		}
	}
	s := supervisor{lock: lock, note: note, grace: time.Duration(r.flags.grace), margin: killMargin(time.Duration(r.flags.longestValidity))}
	s.deadline = lock.Until().Add(-s.margin)
	group, err := startGroup(r.program, env, s.deadline, note)
	if err == nil {
		defer group.close()
		s.group = group
		err = s.run(signals)
	}
	if !errors.Is(err, errCutShort) {
		return err
	}
	if answers := r.renewal.Load(); answers != nil {
		err = fmt.Errorf("%w (%w)", err, answers)
	}
	return fmt.Errorf("%w: %q: %w", redlock.ErrLost, r.name, err)
}
