package main

import (
	"context"
	"fmt"
	"slices"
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

var remedies = map[redlock.Warning]string{
	redlock.WarnReplica:   "it is a replica, and has no vote: list its primary, or its group as one Sentinel URL",
	redlock.WarnDuplicate: "it is the same server or Cluster as an earlier node, and they have one vote: list it once",
	redlock.WarnEviction:  "it evicts keys when its memory is full, and grants no new lock while it does: set maxmemory-policy noeviction",
	redlock.WarnFull:      "it is out of memory, and refuses new locks: raise maxmemory, or move other data off it",
	redlock.WarnNoInfo:    "INFO is denied or does not show when it forgets a lock, so it votes only with --restart-rule off or --best-effort: allow +info if you can",
}

var verdictErrors = map[string]error{verdictUnsafe: &exitError{code: exitUnsafe}, verdictNoQuorum: &exitError{code: exitNoQuorum}}

func newDoctor(nodes *nodeFlags) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "doctor [flags]",
		Short: "Check that the nodes are reachable and safe to lock on",
		Long: `Ask every node what it is, and take, renew and release a lock of its own there,
on each shard of a Cluster. A node is young during its grace: it may have
forgotten a lock in a restart, a failover or an eviction, and grants no new one.

Exits with 69 if there is no quorum, and with 78 if a node is a replica, is
listed twice, may evict keys or denies INFO. A minority that cannot vote is
shown, but is no failure. Advice does not change the exit code.`,
		Args: noArguments,
	}
	cmd.Flags().Var((*duration)(&nodes.doctorTTL), "ttl", "TTL by which to judge whether a node is young, with --restart-rule strict")
	return reportWith(nodes, cmd, func(ctx context.Context, client *redlock.Client, _ []string) (report, error) {
		r := reportHealth(client.Health(ctx))
		return r, verdictErrors[r.Verdict]
	})
}

type healthReport struct {
	Verdict  string             `json:"verdict"`
	Majority int                `json:"majority"`
	Voters   int                `json:"voters"`
	Spare    int                `json:"spare"`
	Nodes    []nodeHealthReport `json:"nodes"`
	Advice   []string           `json:"advice"`
}

type nodeHealthReport struct {
	Node        string             `json:"node"`
	Reachable   bool               `json:"reachable"`
	Error       string             `json:"error"`
	RoundTripMS float64            `json:"round_trip_ms"`
	Version     string             `json:"version"`
	UptimeMS    int64              `json:"uptime_ms"`
	Young       bool               `json:"young"`
	Warnings    []redlock.Warning  `json:"warnings"`
	Refusal     string             `json:"refusal"`
	Kind        redlock.NodeKind   `json:"kind"`
	Replicas    int                `json:"replicas"`
	Shards      []nodeHealthReport `json:"shards"`
}

func reportHealth(h redlock.Health) healthReport {
	r := healthReport{Verdict: verdictOK, Majority: h.Majority, Voters: h.Voters, Spare: h.Spare, Advice: append([]string{}, h.Advice...)}
	for _, n := range h.Nodes {
		r.Nodes = append(r.Nodes, reportNodeHealth(n))
		if len(n.Warnings) > 0 {
			r.Verdict = verdictUnsafe
		}
	}
	if h.Spare < 0 {
		r.Verdict = verdictNoQuorum
	}
	return r
}

func reportNodeHealth(n redlock.NodeHealth) nodeHealthReport {
	r := nodeHealthReport{
		Node: n.Node, Reachable: n.Reachable, Error: errorText(n.Err),
		RoundTripMS: float64(n.RoundTrip.Microseconds()) / 1000,
		Version:     n.Version, UptimeMS: n.Age.Milliseconds(), Young: n.Young, Warnings: append([]redlock.Warning{}, n.Warnings...),
		Refusal: errorText(n.Refusal), Kind: n.Kind, Replicas: n.Replicas, Shards: []nodeHealthReport{},
	}
	for _, shard := range n.Shards {
		r.Shards = append(r.Shards, reportNodeHealth(shard))
	}
	return r
}

func (r healthReport) text() string {
	rows := [][]string{{"NODE", "STATE", "ROUND TRIP", "VERSION", "UPTIME", "WARNINGS", "KIND"}}
	var notes []string
	for _, n := range r.Nodes {
		rows = append(rows, n.row(n.Node))
		for _, shard := range n.Shards {
			rows = append(rows, shard.row("shard "+shard.Node))
		}
		notes = append(notes, n.notes()...)
	}
	for _, sentence := range r.Advice {
		notes = append(notes, printable("advice: "+sentence))
	}
	summary := fmt.Sprintf("%s: %d of %d nodes can vote, and a lock needs %d\n", r.Verdict, r.Voters, len(r.Nodes), r.Majority)
	return table(rows) + "\n" + strings.Join(append(notes, summary), "\n")
}

func (n nodeHealthReport) row(name string) []string {
	state := "up"
	switch {
	case !n.Reachable:
		return []string{name, "down", "", "", "", "", ""}
	case n.Young:
		state = "young"
	case n.Refusal != "":
		state = "no-vote"
	}
	kind := string(n.Kind)
	if n.Kind == redlock.NodeGroup {
		kind += ", " + counted(n.Replicas, "replica")
	} else if len(n.Shards) > 0 {
		kind += ", " + counted(len(n.Shards), "shard")
	}
	var warnings []string
	for _, warning := range n.Warnings {
		warnings = append(warnings, string(warning))
	}
	return []string{
		name, state, fmt.Sprintf("%.2fms", n.RoundTripMS), n.Version,
		roundDuration(time.Duration(n.UptimeMS) * time.Millisecond), strings.Join(warnings, ","), kind,
	}
}

// notes says why the node has no vote, and explains each warning, for the shards that it is about.
func (n nodeHealthReport) notes() (notes []string) {
	name := printable(n.Node) + ": "
	if !n.Reachable {
		return []string{name + printable(n.Error)}
	}
	if n.Refusal != "" {
		notes = append(notes, name+"no vote: "+printable(n.Refusal))
	}
	for _, warning := range n.Warnings {
		before := len(notes)
		for _, shard := range n.Shards {
			if slices.Contains(shard.Warnings, warning) {
				notes = append(notes, name+"shard "+printable(shard.Node)+": "+remedies[warning])
			}
		}
		if len(notes) == before {
			notes = append(notes, name+remedies[warning])
		}
	}
	return notes
}

func counted(n int, noun string) string {
	if n != 1 {
		noun += "s"
	}
	return fmt.Sprintf("%d %s", n, noun)
}
