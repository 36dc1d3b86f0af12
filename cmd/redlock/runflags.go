package main

import (
	"cmp"
	"errors"
	"strings"
	"time"
	_ "time/tzdata" // --time-zone must mean the same on a host without a zone database

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/goredlock/go-redlock/internal/core"
	"github.com/goredlock/go-redlock/internal/cron"
	"github.com/goredlock/go-redlock/redlock"
	"github.com/goredlock/go-redlock/redlock/job"
)

const (
	defaultTTL      = 10 * time.Second
	maxDefaultGrace = 10 * time.Second
	// maxPeriod is how long the nodes remember a tick.
	maxPeriod = 7 * day
	// maxEarly is how long before its tick a start may come. Cron goes by the clock that we read, so it is never early.
	maxEarly = 2 * time.Second
)

var flockSpellings = map[string]string{"nb": "nonblock", "nonblocking": "nonblock", "timeout": "wait"}

// runFlags has the flags of run.
type runFlags struct {
	given func(flag string) bool

	ttl, wait, minHold, maxHold, grace, period    time.Duration
	nonblock, shared, exclusive, verbose, standBy bool
	permits, conflictCode, maxAttempts            int
	label, zoneName, cron                         string
	zone                                          *time.Location

	times cron.Schedule
	// longestValidity is the most that one renewal can make the lock last. The times of
	// SIGTERM and SIGKILL follow from it.
	longestValidity time.Duration
}

func (f *runFlags) add(flags *pflag.FlagSet) {
	f.given, f.ttl = flags.Changed, defaultTTL
	flags.SortFlags = false
	flags.BoolVarP(&f.nonblock, "nonblock", "n", false, "do not wait (also --nb, --nonblocking)")
	flags.VarP(seconds{(*duration)(&f.wait)}, "wait", "w", "wait at most this long; a bare number is seconds (also --timeout)")
	flags.IntVarP(&f.conflictCode, "conflict-exit-code", "E", 0, "exit `code` if the lock is taken (default 1, or 0 with --cron or --once-per)")
	flags.BoolVarP(&f.exclusive, "exclusive", "x", false, "hold the lock alone, which is the default")
	flags.BoolVarP(&f.shared, "shared", "s", false, "hold the lock together with other --shared holders")
	flags.IntVar(&f.permits, "permits", 0, "admit up to `n` holders at once, from 1 to 1000")
	flags.Var((*duration)(&f.ttl), "ttl", "how long a dead holder keeps others out; no limit on the command")
	flags.Var((*duration)(&f.minHold), "min-hold", "let no other holder start until this long after we did")
	flags.Var((*duration)(&f.maxHold), "max-hold", "stop the command after this long")
	flags.Var((*duration)(&f.grace), "grace", "time from SIGTERM to SIGKILL; if the lock is at risk, at most half of its validity (default a fifth of that)")
	flags.StringVar(&f.cron, "cron", "", "skip the command if it has succeeded for the latest time of this `schedule`")
	flags.Var((*duration)(&f.period), "once-per", "skip the command if it has succeeded in this `period`, from 1s to 7d")
	flags.BoolVar(&f.standBy, "stand-by", false, "with --cron or --once-per, stay to take over if the run fails or its host dies")
	flags.IntVar(&f.maxAttempts, "max-attempts", 0, "with --cron or --once-per, skip a tick of which `n` runs have failed or died")
	flags.StringVar(&f.zoneName, "time-zone", "UTC", "`zone` on whose clock --cron or --once-per counts, such as Europe/Paris")
	flags.StringVar(&f.label, "label", "", "`text` that tells others who holds the lock (default host:pid)")
	flags.BoolVarP(&f.verbose, "verbose", "v", false, "say what is waited for or skipped, even without a terminal")
	flags.BoolP("help", "h", false, "help for run")
	help := flags.Lookup("help")
	help.Value = helpFlag{help.Value, flags}
	flags.SetNormalizeFunc(func(_ *pflag.FlagSet, name string) pflag.NormalizedName {
		return pflag.NormalizedName(cmp.Or(flockSpellings[name], name))
	})
}

// check refuses what the library would not, and fills in what follows from the rest.
func (f *runFlags) check(nodes *nodeFlags) error {
	f.longestValidity = nodes.longestValidity(f.ttl)
	switch once, isJob := f.given("once-per"), f.isJob(); {
	case once && f.given("cron"):
		return usagef("--cron cannot go with --once-per")
	case f.conflictCode < 0 || f.conflictCode > 255:
		return usagef("--conflict-exit-code must be from 0 to 255")
	case f.exclusive && (f.shared || f.given("permits")):
		return usagef("--exclusive cannot go with --shared or --permits")
	case once && (f.period < time.Second || f.period > maxPeriod):
		return usagef("--once-per must be from 1s to 7d: for a longer period, use --cron")
	case once && f.period%time.Millisecond != 0:
		return usagef("--once-per must be a whole number of milliseconds")
	case !isJob && f.given("time-zone"):
		return usagef("--time-zone needs --cron or --once-per")
	case !isJob && (f.standBy || f.given("max-attempts")):
		return usagef("--stand-by and --max-attempts need --cron or --once-per")
	case f.standBy && !f.waits():
		return usagef("--stand-by waits, so it cannot go with --nonblock or --wait 0")
	case !isJob && !f.given("conflict-exit-code"):
		f.conflictCode = exitRefused
	}
	if !f.given("grace") {
		f.grace = min(f.longestValidity/5, maxDefaultGrace)
	}
	var err error
	name := strings.TrimSpace(f.zoneName)
	f.zone, err = time.LoadLocation(name)
	if err != nil || name == "" || name == "Local" {
		return usagef("--time-zone cannot be %s: name a zone that all hosts share, such as UTC or Europe/Paris", quoteArg(name))
	}
	if f.given("cron") {
		return f.checkCron()
	}
	return nil
}

// isJob reports whether the command is run for a tick.
func (f *runFlags) isJob() bool { return f.given("once-per") || f.given("cron") }

func (f *runFlags) checkCron() (err error) {
	if f.given("time-zone") {
		if strings.Contains(f.cron, "=") {
			return usagef("give the zone either with --time-zone or in --cron")
		}
		f.cron = "CRON_TZ=" + f.zone.String() + " " + f.cron
	}
	f.times, err = cron.Parse(f.cron, func(text string) (time.Duration, error) {
		var d duration
		err := d.Set(text)
		return time.Duration(d), err
	})
	if err != nil {
		return usagef("--cron: %v", err)
	}
	return nil
}

// tick returns the one that a start at a time is for, and the time until the one after it.
func (f *runFlags) tick(now time.Time) (tick time.Time, period time.Duration) {
	if f.given("cron") {
		tick = f.times.Latest(now)
		if next := f.times.Next(tick); next.Sub(now) <= min(next.Sub(tick)/10, maxEarly) {
			tick = next
		}
		return tick, f.times.Next(tick).Sub(tick)
	}
	// job.Tick allows for 30 s, which would take a late start at 23:59 for the next day's.
	return job.Tick(now.Add(min(f.period/10, maxEarly)-min(f.period/10, 30*time.Second)), f.period, f.zone), f.period
}

func (f *runFlags) lockOptions() []redlock.LockOption {
	opts := []redlock.LockOption{redlock.WithTTL(f.ttl), redlock.WithMinHold(f.minHold), redlock.WithMaxHold(f.maxHold)}
	if !f.waits() {
		opts = append(opts, redlock.WithMaxWait(0))
	} else if f.given("wait") {
		opts = append(opts, redlock.WithMaxWait(f.wait))
	}
	if f.shared {
		opts = append(opts, redlock.WithShared())
	}
	if f.given("permits") {
		opts = append(opts, redlock.WithPermits(f.permits))
	}
	if f.given("label") {
		opts = append(opts, redlock.WithLabel(f.label))
	}
	return opts
}

func (f *runFlags) waits() bool {
	if f.given("wait") {
		return !f.nonblock && f.wait > 0
	}
	return !f.nonblock && (!f.isJob() || f.standBy)
}

func (f *runFlags) jobOptions(period time.Duration) []job.Option {
	opts := []job.Option{job.WithLockOptions(f.lockOptions()...), job.WithMaxAttempts(f.maxAttempts)}
	if f.standBy { // by then the next period has its own stand-by. --wait overrides this
		opts = append(opts, job.WithStandBy(min(period, core.MaxDuration)))
	}
	if f.given("cron") {
		opts = append(opts, job.WithSchedule(f.cron))
	}
	return opts
}

var errNoDashes = usagef("put -- between the lock's name and the command: redlock run [flags] NAME -- COMMAND [ARG...]")

func runArguments(cmd *cobra.Command, args []string) error {
	switch dash := cmd.ArgsLenAtDash(); {
	case dash < 0 && len(args) > 1:
		return errNoDashes
	case dash < 0 && len(args) == 1, dash == 1 && len(args) == 1:
		return usagef("the command is missing: redlock run [flags] NAME -- COMMAND [ARG...]")
	default:
		return oneName(cmd, args[:max(dash, 0)])
	}
}

// runFlagError knows a flag after the second argument for the command's own.
func runFlagError(cmd *cobra.Command, err error) error {
	if cmd.Flags().NArg() > 1 {
		return errNoDashes
	}
	if unknown, ok := errors.AsType[*pflag.NotExistError](err); ok {
		if name := unknown.GetSpecifiedName(); name == "c" || name == "command" {
			return usagef("no shell is involved, so there is no -c: write NAME -- sh -c 'COMMAND'")
		}
	}
	return flagError(cmd, err)
}

// helpFlag keeps "redlock run NAME df -h" from printing our help and succeeding.
type helpFlag struct {
	pflag.Value
	flags *pflag.FlagSet
}

func (h helpFlag) Set(text string) error {
	if h.flags.NArg() > 1 {
		return errNoDashes
	}
	return h.Value.Set(text)
}
