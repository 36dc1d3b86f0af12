package main

import (
	"errors"
	"fmt"
	"regexp"
	"strings"
	"time"
	"unicode"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/goredlock/go-redlock/redlock/job"
)

// flagError words pflag's errors anew, as they repeat whatever was typed.
func flagError(_ *cobra.Command, err error) error {
	if invalid, ok := errors.AsType[*pflag.InvalidValueError](err); ok {
		return usagef("--%s cannot be %s: %s", invalid.GetFlag().Name, quoteArg(invalid.GetValue()), valueProblem(invalid))
	}
	if unknown, ok := errors.AsType[*pflag.NotExistError](err); ok {
		if unknown.GetSpecifiedShortnames() != "" {
			return usagef("unknown flag %s (long flags take two dashes)", quoteArg("-"+unknown.GetSpecifiedName()))
		}
		return usagef("unknown flag %s", quoteArg("--"+unknown.GetSpecifiedName()))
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

// oneName accepts the arguments of a command that takes a lock's name.
func oneName(_ *cobra.Command, args []string) error {
	switch {
	case len(args) == 0:
		return usagef("the lock's name is missing")
	case len(args) > 1:
		return usagef("there are %d arguments, and only the lock's name is expected", len(args))
	}
	return checkName(args[0])
}

func checkName(name string) error {
	// "--nodes A B" would make B a name, and so print its password and store it on A.
	if nodeWithPassword.MatchString(name) {
		return usagef("the name looks like a node's URL: put commas between nodes, not spaces")
	}
	return checkKeyPart("the name", name)
}

var nodeWithPassword = regexp.MustCompile(`(?is)^\W*((redis|valkey)s?|unix)://.*(@|password=)`)

// checkKeyPart refuses a name or a prefix that looks like another, as one that was read from
// a file often does. To trim it would not be safe: other programs may use it as it is.
func checkKeyPart(what, text string) error {
	if strings.ContainsAny(text, "\r\n\ufeff") || strings.TrimFunc(text, isInvisible) != text {
		return usagef("%s cannot be %s: remove the line break, byte-order mark or blank at its edge, which would make it another lock",
			what, quoteArg(text))
	}
	return nil
}

func isInvisible(r rune) bool { return r == ' ' || !unicode.IsPrint(r) }

const day = 24 * time.Hour

// duration is a flag's value, which is written as in a job's policy.
type duration time.Duration

func (d *duration) Set(text string) error {
	switch err := (*job.Duration)(d).UnmarshalText([]byte(text)); {
	case err != nil:
		return fmt.Errorf("it %w", errors.Unwrap(err)) // without the text, which may be a misplaced password
	case strings.TrimSpace(text) == "":
		return errors.New("write a duration like 30s")
	case time.Duration(*d) > 366*day: // the library's limit
		return errors.New("the limit is a year")
	default:
		return nil
	}
}

func (d *duration) String() string {
	if *d == 0 {
		return "0" // which --help does not show as a default
	}
	return time.Duration(*d).String()
}

func (*duration) Type() string { return "duration" }

// seconds is a duration in which a bare number means seconds, as in flock's -w.
type seconds struct{ *duration }

func (s seconds) Set(text string) error {
	if text = strings.TrimSpace(text); text != "" && strings.Trim(text, "0123456789.") == "" {
		text += "s"
	}
	return s.duration.Set(text)
}
