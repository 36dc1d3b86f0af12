package main

import (
	"errors"
	"fmt"
	"strconv"

	"github.com/spf13/cobra"

	"github.com/goredlock/go-redlock/redlock"
)

func newStatus(set *nodeSet) *cobra.Command {
	var asJSON bool
	cmd := &cobra.Command{
		Use:   "status [flags] NAME",
		Short: "Show who holds a lock, node by node",
		Long: `Show whether a lock is free, held or split, by whom, for how much longer and
how many wait, without taking it. Split means that no majority agrees: rivals
are settling a vote, or too few of a hold's nodes answered.

Exits with 0 in each of these states, and with 69 if no majority answers.`,
		Args:              oneName,
		ValidArgsFunction: cobra.NoFileCompletions,
		RunE: action(func(cmd *cobra.Command, args []string) error {
			client, err := set.open(cmd)
			if err != nil {
				return err
			}
			defer func() { _ = client.Close() }()
			status, err := client.Inspect(cmd.Context(), args[0])
			if err != nil && !errors.Is(err, redlock.ErrNoQuorum) {
				return err
			}
			return errors.Join(err, show(cmd.OutOrStdout(), reportStatus(status), asJSON))
		}),
	}
	cmd.Flags().BoolVar(&asJSON, "json", false, "print JSON")
	return cmd
}

// stateUnknown is that of a lock for which no majority answered.
const stateUnknown = "unknown"

// lockReport is what a majority says of a lock.
type lockReport struct {
	Name    string       `json:"name"`
	State   string       `json:"state"`
	Holds   []holdReport `json:"holds"`
	Waiting int          `json:"waiting"`
}

type statusReport struct {
	lockReport
	Nodes []nodeStatusReport `json:"nodes"`
}

type nodeStatusReport struct {
	Node    string       `json:"node"`
	Error   string       `json:"error"`
	Holds   []holdReport `json:"holds"`
	Waiting int          `json:"waiting"`
}

func reportLock(s redlock.Status) lockReport {
	r := lockReport{Name: s.Name, State: string(s.State), Holds: reportHolds(s.Holds), Waiting: s.Waiting}
	if r.State == "" {
		r.State = stateUnknown
	}
	return r
}

func reportStatus(s redlock.Status) statusReport {
	r := statusReport{lockReport: reportLock(s)}
	for _, n := range s.Nodes {
		r.Nodes = append(r.Nodes, nodeStatusReport{n.Node, errorText(n.Err), reportHolds(n.Holds), n.Waiting})
	}
	return r
}

func (r statusReport) text() string {
	text := printable(r.Name) + ": " + r.State
	if r.State != stateUnknown {
		text += fmt.Sprintf(", %d waiting", r.Waiting)
	}
	text += "\n\n"
	if len(r.Holds) > 0 {
		text += table(append([][]string{holdColumns}, holdRows(r.Holds)...)) + "\n"
	}
	rows := [][]string{append([]string{"NODE", "WAITING"}, holdColumns...)}
	var failures string
	for _, n := range r.Nodes {
		if n.Error != "" {
			failures += printable(n.Node) + ": " + printable(n.Error) + "\n"
			continue
		}
		rows = append(rows, holdRows(n.Holds, n.Node, strconv.Itoa(n.Waiting))...)
	}
	if len(rows) > 1 {
		text += table(rows)
	}
	return text + failures
}
