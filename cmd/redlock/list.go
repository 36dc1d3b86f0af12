package main

import (
	"context"
	"slices"
	"strconv"
	"strings"

	"github.com/spf13/cobra"
	"golang.org/x/sync/errgroup"

	"github.com/goredlock/go-redlock/redlock"
)

const inspectionsAtOnce = 64

func newList(nodes *nodeFlags) *cobra.Command {
	return reportWith(nodes, &cobra.Command{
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
	}, listLocks)
}

type listReport struct {
	Locks []lockReport `json:"locks"`
}

func listLocks(ctx context.Context, client *redlock.Client, start []string) (report, error) {
	names, err := client.List(ctx, strings.Join(start, ""))
	if err != nil {
		return nil, err
	}
	locks := make([]lockReport, len(names))
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(inspectionsAtOnce)
	for i, name := range names {
		group.Go(func() error {
			status, err := client.Inspect(ctx, name)
			locks[i] = reportLock(status)
			return err
		})
	}
	if err := group.Wait(); err != nil {
		return nil, err
	}
	// A free one was released since the scan, or is left on a minority.
	return listReport{slices.DeleteFunc(locks, func(l lockReport) bool { return l.State == string(redlock.StateFree) })}, nil
}

func (r listReport) text() string {
	rows := [][]string{append([]string{"NAME", "STATE", "WAITING"}, holdColumns...)}
	for _, lock := range r.Locks {
		rows = append(rows, holdRows(lock.Holds, lock.Name, lock.State, strconv.Itoa(lock.Waiting))...)
	}
	return table(rows)
}
