package main

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"strconv"
	"strings"
	"text/tabwriter"
	"time"
	"unicode/utf16"

	"github.com/spf13/cobra"

	"github.com/goredlock/go-redlock/redlock"
)

// quoteArg quotes an argument for a message, unless it may be a misplaced node.
func quoteArg(typed string) string {
	if strings.Contains(typed, "@") || strings.Contains(typed, "://") || strings.Contains(strings.ToLower(typed), "password=") {
		return "(not shown, as it may hold a password)"
	}
	return strconv.Quote(typed)
}

// printable quotes text that a terminal would not show as it is. Names, labels and
// the nodes' errors come from others, and may hold escape sequences.
func printable(text string) string {
	if quoted := strconv.Quote(text); quoted[1:len(quoted)-1] != text || strings.TrimSpace(text) != text {
		return quoted
	}
	return text
}

// say writes one line for a person to read.
func say(w io.Writer, format string, args ...any) {
	text := strings.NewReplacer("redlock: ", "", "\n", "; ").Replace(fmt.Sprintf(format, args...))
	line := escapeUnprintable(text, func(r rune) string { return strings.Trim(strconv.QuoteRune(r), "'") })
	_, _ = io.WriteString(w, "redlock: "+line+"\n") // there is nowhere else to complain
}

func escapeUnprintable(text string, escape func(rune) string) string {
	var out strings.Builder
	for _, r := range text {
		if strconv.IsPrint(r) || r == '\n' {
			out.WriteRune(r)
		} else {
			out.WriteString(escape(r))
		}
	}
	return out.String()
}

// report is what a command prints. Its fields are its JSON form.
type report interface{ text() string }

// reportWith makes cmd open a client, and print the report that ask returns, even beside an error.
func reportWith(nodes *nodeFlags, cmd *cobra.Command, ask func(context.Context, *redlock.Client, []string) (report, error)) *cobra.Command {
	asJSON := cmd.Flags().Bool("json", false, "print JSON")
	cmd.ValidArgsFunction = cobra.NoFileCompletions
	cmd.RunE = func(_ *cobra.Command, args []string) error {
		client, err := nodes.open(cmd)
		if err != nil {
			return err
		}
		defer func() { _ = client.Close() }()
		r, err := ask(cmd.Context(), client, args)
		if r == nil {
			return err
		}
		return cmp.Or(show(cmd.OutOrStdout(), r, *asJSON), err)
	}
	return cmd
}

func show(w io.Writer, r report, asJSON bool) error {
	if !asJSON {
		_, err := io.WriteString(w, r.text())
		return err
	}
	data, err := json.MarshalIndent(r, "", "  ")
	if err != nil {
		return err
	}
	// JSON lets some control characters through, such as the one-byte CSI.
	_, err = fmt.Fprintln(w, escapeUnprintable(string(data), func(r rune) (escaped string) {
		for _, unit := range utf16.AppendRune(nil, r) {
			escaped += fmt.Sprintf(`\u%04x`, unit)
		}
		return escaped
	}))
	return err
}

// table aligns rows, and makes each cell printable.
func table(rows [][]string) string {
	var out strings.Builder
	w := tabwriter.NewWriter(&out, 0, 0, 2, ' ', 0)
	for _, row := range rows {
		cells := make([]string, len(row))
		for i, cell := range row {
			if cells[i] = printable(cell); cell == "" {
				cells[i] = "-"
			}
		}
		_, _ = fmt.Fprintln(w, strings.Join(cells, "\t")) // a Builder cannot fail
	}
	_ = w.Flush()
	return out.String()
}

func errorText(err error) string {
	if err == nil {
		return ""
	}
	return err.Error()
}

// roundDuration gives a duration to the precision that a person wants.
func roundDuration(d time.Duration) string {
	switch {
	case d >= 2*day:
		return fmt.Sprintf("%dd", d/day)
	case d >= time.Minute:
		return d.Round(time.Second).String()
	case d >= time.Second:
		return d.Round(100 * time.Millisecond).String()
	default:
		return d.Round(10 * time.Microsecond).String()
	}
}
