package main

import (
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"time"

	"github.com/spf13/cobra"

	"github.com/goredlock/go-redlock/redlock"
)

func newStatus(nodes *nodeFlags) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "status [flags] NAME",
		Short: "Show who holds a lock, node by node",
		Long: `Show whether a lock is free, held or split, by whom and for how long, and who
waits for it, without taking it. Split means that no majority agrees: rivals
are settling a vote, or too few of a hold's nodes answered.

Exits with 0 in each of these states, and with 69 if no majority answers.`,
		Args: oneName,
	}
	return reportWith(nodes, cmd, func(ctx context.Context, client *redlock.Client, args []string) (report, error) {
		status, err := client.Inspect(ctx, args[0])
		if err != nil && !errors.Is(err, redlock.ErrNoQuorum) {
			return nil, err
		}
		return reportStatus(status, nodes.prefix+status.Name), err
	})
}

const prefixHint = " (if the lock's users have a key prefix, give it with --prefix)"

// stateUnknown is that of a lock for which no majority answered.
const stateUnknown = "unknown"

// lockReport is what a majority says of a lock.
type lockReport struct {
	Name    string         `json:"name"`
	State   string         `json:"state"`
	Holds   []holdReport   `json:"holds"`
	Waiting int            `json:"waiting"`
	Waiters []waiterReport `json:"waiters"`
	Permits int            `json:"permits"`
}

type waiterReport struct {
	Label   string     `json:"label"`
	Since   *time.Time `json:"since"`
	Callers int        `json:"callers"`
}

type statusReport struct {
	lockReport
	Key   string             `json:"key"`
	Nodes []nodeStatusReport `json:"nodes"`
}

type nodeStatusReport struct {
	Node    string       `json:"node"`
	Error   string       `json:"error"`
	Holds   []holdReport `json:"holds"`
	Waiting int          `json:"waiting"`
}

func reportLock(s redlock.Status) lockReport {
	r := lockReport{s.Name, cmp.Or(string(s.State), stateUnknown), reportHolds(s.Holds), s.Waiting, []waiterReport{}, s.Permits}
	for _, w := range s.Waiters {
		r.Waiters = append(r.Waiters, waiterReport{w.Label, ifKnown(w.Since), w.Callers})
	}
	return r
}

func ifKnown(t time.Time) *time.Time {
	if t.IsZero() {
		return nil
	}
	return &t
}

// age returns the time since t, if that is known.
func age(t *time.Time) string {
	if t == nil {
		return ""
	}
	return roundDuration(max(time.Since(*t), 0))
}

func reportStatus(s redlock.Status, key string) statusReport {
	r := statusReport{lockReport: reportLock(s), Key: key}
	for _, n := range s.Nodes {
		r.Nodes = append(r.Nodes, nodeStatusReport{n.Node, errorText(n.Err), reportHolds(n.Holds), n.Waiting})
	}
	return r
}

func (r statusReport) text() string {
	text := printable(r.Name) + ": " + r.State
	if r.Permits > 0 {
		text += fmt.Sprintf(", %d of %s", len(r.Holds), counted(r.Permits, "permit"))
	}
	if r.State != stateUnknown {
		text += fmt.Sprintf(", %d waiting", r.Waiting)
	}
	text += "\nkey: " + printable(r.Key)
	if r.State == string(redlock.StateFree) && r.Key == r.Name {
		text += prefixHint
	}
	text += "\n\n"
	if len(r.Holds) > 0 {
		text += holdTable(r.Holds...) + "\n"
	}
	if len(r.Waiters) > 0 {
		rows := [][]string{{"IN LINE", "WAITED", "CALLERS", "LABEL"}}
		for i, w := range r.Waiters {
			rows = append(rows, []string{strconv.Itoa(i + 1), age(w.Since), strconv.Itoa(w.Callers), w.Label})
		}
		text += table(rows) + "\n"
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
	if len(rows) > 1 && len(r.Nodes) > 1 { // a single node has said it all
		text += table(rows)
	}
	return text + failures
}

// holdReport is one hold, as status, list and release print it.
type holdReport struct {
	ID          string     `json:"id"` // empty if it cannot be released
	Kind        string     `json:"kind"`
	Label       string     `json:"label"`
	RemainingMS *int64     `json:"remaining_ms"` // null if it never expires
	Since       *time.Time `json:"since"`
}

// holdID is a digest, as the library's ID is the key's value: long, hard to type,
// and for a foreign key perhaps a secret.
func holdID(h redlock.Hold) string {
	if h.ID == "" {
		return ""
	}
	sum := sha256.Sum256([]byte(h.ID))
	return hex.EncodeToString(sum[:6])
}

func reportHolds(holds []redlock.Hold) []holdReport {
	reports := make([]holdReport, len(holds))
	for i, h := range holds {
		reports[i] = holdReport{ID: holdID(h), Kind: string(h.Kind), Label: h.Label, Since: ifKnown(h.Since)}
		if h.Remaining >= 0 {
			reports[i].RemainingMS = new(h.Remaining.Milliseconds())
		}
	}
	return reports
}

var holdColumns = []string{"ID", "KIND", "HELD FOR", "REMAINING", "LABEL"}

// holdRows gives a row for each hold, after the cells of lead; without any, one row.
func holdRows(holds []holdReport, lead ...string) (rows [][]string) {
	for _, h := range holds {
		remaining := "forever"
		if h.RemainingMS != nil {
			remaining = roundDuration(time.Duration(*h.RemainingMS) * time.Millisecond)
		}
		rows = append(rows, append(slices.Clip(lead), h.ID, h.Kind, age(h.Since), remaining, h.Label))
	}
	if len(rows) == 0 {
		return [][]string{append(lead, make([]string, len(holdColumns))...)}
	}
	return rows
}

func holdTable(holds ...holdReport) string {
	return table(append([][]string{holdColumns}, holdRows(holds)...))
}
