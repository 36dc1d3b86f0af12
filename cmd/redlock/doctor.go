package main

import (
	"fmt"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/goredlock/go-redlock/redlock"
)

const (
	verdictOK       = "ok"
	verdictUnsafe   = "unsafe"
	verdictNoQuorum = "no-quorum"
)

var advice = map[redlock.Warning]string{
	redlock.WarnReplica:   "it is a replica, and has no vote: list only independent masters",
	redlock.WarnDuplicate: "it is the same server as an earlier node, and they have one vote: list it once",
	redlock.WarnEviction:  "it may drop a lock when its memory is full: set maxmemory-policy noeviction",
	redlock.WarnFull:      "is out of memory, and refuses new locks: raise maxmemory, or move other data off it",
	redlock.WarnNoInfo:    "it denies INFO, so a restart that forgets a lock goes unnoticed: allow +info",
}

func newDoctor(set *nodeSet) *cobra.Command {
	var asJSON bool
	ttl := duration(defaultTTL)
	cmd := &cobra.Command{
		Use:   "doctor [flags]",
		Short: "Check that the nodes are reachable and safe to lock on",
		Long: `Ask every node about itself. A node is young while it may have forgotten a lock
in a restart.

Exits with 69 if there is no quorum, and with 78 if a node is a replica, is
listed twice, may evict keys or denies INFO. A minority that is down is shown,
but is no failure.`,
		Args:              noArguments,
		ValidArgsFunction: cobra.NoFileCompletions,
		RunE: action(func(cmd *cobra.Command, _ []string) error {
			client, err := set.open(cmd, redlock.WithDefaults(redlock.WithTTL(time.Duration(ttl))))
			if err != nil {
				return err
			}
			defer func() { _ = client.Close() }()
			r := reportHealth(client.Health(cmd.Context()))
			if err := show(cmd.OutOrStdout(), r, asJSON); err != nil {
				return err
			}
			switch r.Verdict {
			case verdictNoQuorum:
				return &exitError{code: exitNoQuorum}
			case verdictUnsafe:
				return &exitError{code: exitUnsafe}
			default:
				return nil
			}
		}),
	}
	cmd.Flags().Var(&ttl, "ttl", "TTL by which to judge whether a node is young")
	cmd.Flags().BoolVar(&asJSON, "json", false, "print JSON")
	return cmd
}

type healthReport struct {
	Verdict  string             `json:"verdict"`
	Majority int                `json:"majority"`
	Voters   int                `json:"voters"`
	Spare    int                `json:"spare"`
	Nodes    []nodeHealthReport `json:"nodes"`
}

type nodeHealthReport struct {
	Node        string   `json:"node"`
	Reachable   bool     `json:"reachable"`
	Error       string   `json:"error"`
	RoundTripMS float64  `json:"round_trip_ms"`
	Version     string   `json:"version"`
	UptimeMS    int64    `json:"uptime_ms"`
	Young       bool     `json:"young"`
	Warnings    []string `json:"warnings"`
}

func reportHealth(h redlock.Health) healthReport {
	r := healthReport{Verdict: verdictOK, Majority: h.Majority, Voters: h.Voters, Spare: h.Spare}
	for _, n := range h.Nodes {
		warnings := []string{}
		for _, warning := range n.Warnings {
			warnings, r.Verdict = append(warnings, string(warning)), verdictUnsafe
		}
		r.Nodes = append(r.Nodes, nodeHealthReport{
			Node: n.Node, Reachable: n.Reachable, Error: errorText(n.Err),
			RoundTripMS: float64(n.RoundTrip.Microseconds()) / 1000,
			Version:     n.Version, UptimeMS: n.Age.Milliseconds(), Young: n.Young, Warnings: warnings,
		})
	}
	if h.Spare < 0 {
		r.Verdict = verdictNoQuorum
	}
	return r
}

func (r healthReport) text() string {
	rows := [][]string{{"NODE", "STATE", "ROUND TRIP", "VERSION", "UPTIME", "WARNINGS"}}
	var notes string
	for _, n := range r.Nodes {
		if !n.Reachable {
			rows = append(rows, []string{n.Node, "down", "", "", "", ""})
			notes += printable(n.Node) + ": " + printable(n.Error) + "\n"
			continue
		}
		state := "up"
		if n.Young {
			state = "young"
		}
		rows = append(rows, []string{
			n.Node, state, fmt.Sprintf("%.2fms", n.RoundTripMS), n.Version,
			roughly(time.Duration(n.UptimeMS) * time.Millisecond), strings.Join(n.Warnings, ","),
		})
		for _, warning := range n.Warnings {
			notes += printable(n.Node) + ": " + advice[redlock.Warning(warning)] + "\n"
		}
	}
	summary := fmt.Sprintf("%s: %d of %d nodes can vote, and a lock needs %d\n", r.Verdict, r.Voters, len(r.Nodes), r.Majority)
	return table(rows) + "\n" + notes + summary
}
