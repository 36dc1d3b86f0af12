package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"os/signal"
	"strconv"
	"sync/atomic"
	"time"

	"github.com/spf13/cobra"
	"golang.org/x/term"

	"github.com/goredlock/go-redlock/internal/core"
	"github.com/goredlock/go-redlock/internal/pause"
	"github.com/goredlock/go-redlock/internal/proc"
	"github.com/goredlock/go-redlock/redlock"
	"github.com/goredlock/go-redlock/redlock/job"
)

func newRun(nodes *nodeFlags) *cobra.Command {
	var r runner
	cmd := &cobra.Command{
		Use:   "run [flags] NAME -- COMMAND [ARG...]",
		Short: "Run a command under a lock",
		Long: `Wait for a lock, run a command while renewing it, and release it when the command
and all that it started have ended. No shell is involved. The command gets our
stdin, our signals, and the fencing token in REDLOCK_FENCE.

The lock is renewed while they drain after a signal. If it is about to be lost,
they all get SIGTERM, and SIGKILL before it can expire.

With --cron, the command is run for a tick: the latest time of that schedule, which
it finds in REDLOCK_TICK. With --once-per, the tick is the start of the period.
redlock starts nothing by itself, so put it in a crontab or a timer. A host that
finds the command running, or done for this tick, does not wait and exits with 0,
so that cron reports only real failures. A run that fails does not count as done.
With --stand-by the host stays, for one period or for --wait, and takes over if
the run fails or its host dies. 'redlock jobs' shows the runs.

Exit codes:
  the command's own; a signal that ends it or the wait shows as 128 plus its number
  1    the lock is taken (see -E)    75   the lock was lost, or --max-hold passed
  64   wrong usage                   126  the command cannot be run
  69   no quorum                     127  the command was not found
  71   an error of the system`,
		Example: `  redlock run migrate -- ./migrate up
  redlock run -w 30 --permits 3 render -- make frames
  redlock run --cron '0 3 * * 1-5' --stand-by --time-zone Europe/Paris report -- ./send-report`,
		Args: runArguments,
		RunE: func(cmd *cobra.Command, args []string) error {
			if err := readEnvironment(cmd.Flags()); err != nil {
				return err
			}
			if err := r.check(nodes); err != nil {
				return err
			}
			client, err := nodes.open(cmd, redlock.WithHooks(redlock.Hooks{Renewal: r.keepAnswers}))
			if err != nil {
				return err
			}
			defer func() { _ = client.Close() }() // also sends the notice that we left the line
			// Before the wait, so that a typing error costs no turn.
			path, err := exec.LookPath(args[1])
			if err != nil && !errors.Is(err, exec.ErrDot) { // the user's PATH is obeyed, as by a shell
				return cannotRun(args[1], err)
			}
			r.client, r.name, r.stderr = client, args[0], cmd.ErrOrStderr()
			r.verbose = r.verbose || term.IsTerminal(int(os.Stderr.Fd()))
			return r.run(cmd.Context(), &exec.Cmd{Path: path, Args: args[1:], Stdin: os.Stdin, Stdout: os.Stdout, Stderr: os.Stderr})
		},
	}
	r.add(cmd.Flags())
	cmd.SetFlagErrorFunc(runFlagError)
	return cmd
}

// runner is one call of run.
type runner struct {
	runFlags
	client *redlock.Client
	name   string
	stderr io.Writer
	// runsFor is the tick, if the command is a job.
	runsFor time.Time
	// renewal is the nodes' answers to the last renewal, if it failed.
	renewal atomic.Pointer[redlock.QuorumError]
}

func (r *runner) keepAnswers(_ []string, err error) {
	answers, _ := errors.AsType[*redlock.QuorumError](err)
	r.renewal.Store(answers)
}

func (r *runner) run(ctx context.Context, command *exec.Cmd) error {
	signals := make(chan os.Signal, 8)
	signal.Notify(signals, proc.StopSignals()...) // until we exit, so that none cuts the release short
	ctx, endWait := interruptible(ctx, signals)
	explaining, stopExplaining := context.WithCancel(ctx)
	go r.explainWait(explaining)
	var started bool
	err := r.underLock(ctx, func(ctx context.Context) error {
		stopExplaining()
		lock, _ := redlock.FromContext(ctx, r.name)
		token, err := lock.Fence(ctx)
		interrupt := endWait()
		if interrupt != nil || err != nil {
			return errors.Join(err, ctx.Err())
		}
		started = true
		command.Env = append(os.Environ(), "REDLOCK_FENCE="+strconv.FormatInt(token, 10))
		if r.isJob() {
			command.Env = append(command.Env, "REDLOCK_TICK="+r.runsFor.Format(time.RFC3339Nano))
		}
		core.HoldOf(ctx).StartWork() // or the token's round would come off a minimum hold
		return r.supervise(command, lock, signals)
	})
	stopExplaining()

	switch interrupt := endWait(); {
	case interrupt != nil:
		return &exitError{code: proc.SignalCode(interrupt), signal: interrupt}
	case started || errors.Is(err, redlock.ErrLost):
		return err
	case errors.Is(err, redlock.ErrTaken), errors.Is(err, redlock.ErrTooManyWaiters):
		return r.skip("%q is taken%s", r.name, r.byWhom(ctx))
	default:
		return err
	}
}

func (r *runner) underLock(ctx context.Context, work func(context.Context) error) error {
	if !r.isJob() {
		return r.client.Do(ctx, r.name, work, r.lockOptions()...)
	}
	tick, period := r.tick(time.Now())
	r.runsFor = tick
	outcome, err := job.Once(ctx, r.client, r.name, tick, work, r.jobOptions(period)...)
	switch outcome {
	case job.AlreadyDone:
		return r.skip("%q is already done for its tick of %s", r.name, tick.Format(time.RFC3339))
	case job.GaveUp:
		return r.skip("%q has used up its attempts for its tick of %s", r.name, tick.Format(time.RFC3339))
	case job.Busy:
		return r.skip("%q is busy", r.name)
	default:
		return err
	}
}

// byWhom names the holders, for a message that somebody will read.
func (r *runner) byWhom(ctx context.Context) string {
	if !r.verbose {
		return ""
	}
	status, _ := r.client.Inspect(ctx, r.name) // the message does without
	switch {
	case len(status.Holds) == 0:
		return ""
	case status.Permits > 0:
		return fmt.Sprintf(" as %s, by %s", counted(status.Permits, "permit"), holders(status.Holds))
	default:
		return " by " + holders(status.Holds)
	}
}

// skip is silent where nobody watches, as cron mails whatever is printed.
func (r *runner) skip(format string, args ...any) error {
	if r.verbose {
		say(r.stderr, format, args...)
	}
	return &exitError{code: r.conflictCode}
}

// renewOften makes up for the grace. The command must get SIGTERM that much before the lock runs out,
// so at the usual pace of renewals a much shorter stall of the nodes would stop it.
func (r *runner) renewOften(ctx context.Context, lock *redlock.Lock) {
	for pause.For(ctx, nil, r.longestValidity/10) {
		_ = lock.Extend(ctx) // the watchdog goes on too, and the supervisor sees what comes of both
	}
}

func (r *runner) supervise(command *exec.Cmd, lock *redlock.Lock, signals <-chan os.Signal) error {
	note := func(text string) {
		if r.verbose {
			go say(r.stderr, "%s", text) // a stalled terminal must not hold up a signal
		}
	}
	renewing, stop := context.WithCancel(lock.Context())
	defer stop()
	go r.renewOften(renewing, lock)
	end, err := proc.Run(command, lock, proc.Config{Grace: r.grace, Drains: !r.given("grace"), LongestValidity: r.longestValidity, Signals: signals, Note: note})
	switch _, notStarted := errors.AsType[proc.StartError](err); {
	case errors.Is(err, proc.ErrNotRenewed):
		if answers := r.renewal.Load(); answers != nil {
			err = fmt.Errorf("%w (%w)", err, answers)
		}
		return fmt.Errorf("%w: %q: %w", redlock.ErrLost, r.name, err)
	case notStarted:
		return cannotRun(command.Args[0], err)
	case err == nil && end.Code != 0:
		return &exitError{code: end.Code, signal: end.Signal}
	default:
		return err
	}
}
