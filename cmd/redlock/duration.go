package main

import (
	"errors"
	"fmt"
	"io"
	"regexp"
	"strings"
	"time"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/goredlock/go-redlock/redlock/job"
)

const (
	day  = 24 * time.Hour
	week = 7 * day
	// longestDuration is the library's limit.
	longestDuration = 366 * day
)

var bareNumber = regexp.MustCompile(`^(\d+\.?\d*|\.\d+)$`)

// duration is a flag's value. It is written as in a job's policy, but M is always minutes.
type duration time.Duration

func (d *duration) Set(text string) error {
	var parsed job.Duration
	switch err := parsed.UnmarshalText([]byte(strings.ToLower(text))); {
	case err != nil:
		return fmt.Errorf("it %w", errors.Unwrap(err)) // without the text, which may be a misplaced password
	case strings.TrimSpace(text) == "":
		return errors.New("write a duration like 30s")
	case time.Duration(parsed) > longestDuration:
		return errors.New("the limit is a year")
	}
	*d = duration(parsed)
	return nil
}

func (d *duration) String() string {
	if *d == 0 {
		return "0" // which --help does not show as a default
	}
	return time.Duration(*d).String()
}

func (*duration) Type() string { return "duration" }

// seconds is a duration in which a bare number means seconds, as in flock's -w.
type seconds struct{ duration }

func (s *seconds) Set(text string) error {
	if text = strings.TrimSpace(text); bareNumber.MatchString(text) {
		text += "s"
	}
	return s.duration.Set(text)
}

// warnOfMonths has every duration flag of a command, and of those below it, warn of "1M".
func warnOfMonths(cmd *cobra.Command, stderr io.Writer) {
	watch := func(flag *pflag.Flag) {
		if flag.Value.Type() == "duration" {
			flag.Value = monthWarner{flag.Value, flag.Name, stderr}
		}
	}
	cmd.Flags().VisitAll(watch)
	cmd.PersistentFlags().VisitAll(watch)
	for _, sub := range cmd.Commands() {
		warnOfMonths(sub, stderr)
	}
}

type monthWarner struct {
	pflag.Value
	flag   string
	stderr io.Writer
}

func (w monthWarner) Set(text string) error {
	if err := w.Value.Set(text); err != nil {
		return err
	}
	// An M that may mean months is the only unit that a flag reads and a policy does not.
	if strings.Contains(text, "M") && new(job.Duration).UnmarshalText([]byte(text)) != nil {
		say(w.stderr, "warning: --%s %s is read as %v: M means minutes, not months. Write m to say so", w.flag, text, w.Value)
	}
	return nil
}
