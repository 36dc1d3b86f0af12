package main

import (
	"context"
	"strconv"
	"strings"

	"github.com/spf13/cobra"
	"golang.org/x/sync/errgroup"

	"github.com/goredlock/go-redlock/redlock"
)

const inspectionsAtOnce = 64

func newList(set *nodeSet) *cobra.Command {
	var asJSON bool
	cmd := &cobra.Command{
		Use:   "list [flags] [START]",
		Short: "List the locks that are held",
		Long: `List the locks that are not free, or those whose names begin with START, which
is plain text and not a pattern. Other libraries' locks are not listed.

It uses SCAN, which does not block a server but visits all of its keys.`,
		Args: func(cmd *cobra.Command, args []string) error {
			if len(args) == 0 {
				return nil
			}
			// A name can have a space where its start ends.
			return oneName(cmd, append([]string{strings.TrimRight(args[0], " ")}, args[1:]...))
		},
		ValidArgsFunction: cobra.NoFileCompletions,
		RunE: action(func(cmd *cobra.Command, args []string) error {
			client, err := set.open(cmd)
			if err != nil {
				return err
			}
			defer func() { _ = client.Close() }()
			var start string
			if len(args) > 0 {
				start = args[0]
			}
			r, err := listLocks(cmd.Context(), client, start)
			if err != nil {
				return err
			}
			return show(cmd.OutOrStdout(), r, asJSON)
		}),
	}
	cmd.Flags().BoolVar(&asJSON, "json", false, "print JSON")
	return cmd
}

type listReport struct {
	Locks []lockReport `json:"locks"`
}

func listLocks(ctx context.Context, client *redlock.Client, start string) (listReport, error) {
	names, err := client.List(ctx, start)
	if err != nil {
		return listReport{}, err
	}
	found := make([]redlock.Status, len(names))
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(inspectionsAtOnce)
	for i, name := range names {
		group.Go(func() (err error) {
			found[i], err = client.Inspect(ctx, name)
			return err
		})
	}
	err = group.Wait()
	r := listReport{Locks: []lockReport{}}
	for _, status := range found {
		if status.State != redlock.StateFree { // released since the scan, or left on a minority
			r.Locks = append(r.Locks, reportLock(status))
		}
	}
	return r, err
}

func (r listReport) text() string {
	rows := [][]string{append([]string{"NAME", "STATE", "WAITING"}, holdColumns...)}
	for _, lock := range r.Locks {
		rows = append(rows, holdRows(lock.Holds, lock.Name, lock.State, strconv.Itoa(lock.Waiting))...)
	}
	return table(rows)
}
