package main

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/goredlock/go-redlock/redlock"
)

func newRelease(nodes *nodeFlags) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "release --force [flags] NAME",
		Short: "Take a lock away from its holder",
		Long: `Look at a lock, and free the hold that is seen. Whoever has taken the name since
is left alone. With --id, as 'redlock status' shows it, only that hold is freed.

The old holder is told at its next renewal, and then has to stop its work. So the
name stays closed until it has let go, or for the horizon (10 s by default) if
it is dead or cut off.

A minimum hold is cancelled, whether its holder still has the lock or has let go.

--id is needed if there are several holds, if the nodes disagree, or if the key
was written by another program, in which case it may be no lock at all.

Exits with 1 if nothing was released, and with 69 if no majority answers.`,
		Args: oneName,
	}
	force := cmd.Flags().Bool("force", false, "cut the holder's work short (required)")
	id := cmd.Flags().String("id", "", "free only the hold with this `ID`")
	cmd.PreRunE = func(*cobra.Command, []string) error {
		*id = strings.ToLower(strings.TrimSpace(*id))
		switch {
		case !*force:
			return usagef("release needs --force, as it cuts the holder's work short")
		case *id == "" && cmd.Flags().Changed("id"): // an unset variable must not mean any hold
			return usagef("--id is empty")
		}
		return nil
	}
	return reportWith(nodes, cmd, func(ctx context.Context, client *redlock.Client, args []string) (report, error) {
		status, err := client.Inspect(ctx, args[0])
		if err != nil {
			return nil, err
		}
		hold, err := pickHold(status, *id)
		if err != nil && status.State == redlock.StateFree && nodes.prefix == "" {
			return nil, exitf(exitRefused, "%v%s", err, prefixHint)
		}
		if err != nil {
			return nil, err
		}
		if err := client.ForceRelease(ctx, hold); err != nil {
			return nil, err
		}
		return releaseReport{status.Name, reportHolds([]redlock.Hold{hold})[0]}, nil
	})
}

func pickHold(s redlock.Status, id string) (redlock.Hold, error) {
	var problem string
	switch {
	case id != "":
		seen := slices.Clone(s.Holds)
		for _, n := range s.Nodes {
			seen = append(seen, n.Holds...)
		}
		if i := slices.IndexFunc(seen, func(h redlock.Hold) bool { return holdID(h) == id }); i >= 0 {
			return seen[i], nil
		}
		problem = "has no hold with the ID " + quoteArg(id)
	case s.State == redlock.StateFree:
		problem = "is free"
	case s.State == redlock.StateSplit:
		problem = "is split between nodes: pick a hold from 'redlock status' with --id"
	case len(s.Holds) > 1:
		problem = fmt.Sprintf("has %d holds: pick one from 'redlock status' with --id", len(s.Holds))
	case s.Holds[0].Kind == redlock.KindReserved && s.Holds[0].ID == "":
		problem = "has no holder: it is reserved for the next in line or a holder that was forced out, which ends by itself"
	case s.Holds[0].ID == "":
		problem = "is a key that is not a string, and so no lock"
	case s.Holds[0].Kind == redlock.KindForeign:
		problem = "is another program's key: to delete it, add --id " + holdID(s.Holds[0])
	default:
		return s.Holds[0], nil
	}
	return redlock.Hold{}, exitf(exitRefused, "nothing released: %q %s", s.Name, problem)
}

type releaseReport struct {
	Name     string     `json:"name"`
	Released holdReport `json:"released"`
}

func (r releaseReport) text() string {
	text := printable(r.Name) + ": released\n\n" + holdTable(r.Released)
	if kind := redlock.Kind(r.Released.Kind); kind != redlock.KindForeign && kind != redlock.KindReserved {
		text += "\nThe name stays reserved until that holder has let go, or can no longer think that it holds it.\n"
	}
	return text
}
