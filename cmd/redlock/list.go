package main

import (
	"context"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/spf13/cobra"
	"golang.org/x/sync/errgroup"

	"github.com/goredlock/go-redlock/redlock"
)

const inspectionsAtOnce = 64

func newList(nodes *nodeFlags) *cobra.Command {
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
	}
	var f listFilter
	cmd.Flags().Var((*duration)(&f.olderThan), "older-than", "list only locks with a hold that has lasted longer than this")
	cmd.Flags().BoolVar(&f.waiting, "waiting", false, "list only locks that somebody waits for")
	return reportWith(nodes, cmd, f.listLocks)
}

type listFilter struct {
	olderThan time.Duration
	waiting   bool
}

// leavesOut is true of a free lock too, which was released since the scan, or is left on a minority.
// A hold of unknown age may be old.
func (f *listFilter) leavesOut(l lockReport) bool {
	old := slices.ContainsFunc(l.Holds, func(h holdReport) bool {
		return (h.Since == nil && h.Kind != string(redlock.KindReserved)) || (h.Since != nil && time.Since(*h.Since) > f.olderThan)
	})
	return l.State == string(redlock.StateFree) || (f.waiting && l.Waiting == 0) || (f.olderThan > 0 && !old)
}

type listReport struct {
	Locks []lockReport `json:"locks"`
}

func (f *listFilter) listLocks(ctx context.Context, client *redlock.Client, start []string) (report, error) {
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
	return listReport{slices.DeleteFunc(locks, f.leavesOut)}, nil
}

func (r listReport) text() string {
	rows := [][]string{append([]string{"NAME", "STATE", "WAITING"}, holdColumns...)}
	for _, lock := range r.Locks {
		rows = append(rows, holdRows(lock.Holds, lock.Name, lock.State, strconv.Itoa(lock.Waiting))...)
	}
	return table(rows)
}
