package main

import (
	"fmt"
	"os/signal"
	"strings"

	"github.com/spf13/cobra"

	"github.com/goredlock/go-redlock/internal/proc"
	"github.com/goredlock/go-redlock/redlock/redlocktest"
)

const devNodes = 5

func newDev() *cobra.Command {
	return &cobra.Command{
		Use:   "dev",
		Short: "Serve five throwaway nodes, to try things without Redis",
		Long: `Serve five in-memory nodes on loopback until interrupted, and print the line
that points another shell at them. They have no password, and share one process,
so they are for trying things only.`,
		Args:              noArguments,
		ValidArgsFunction: cobra.NoFileCompletions,
		RunE: func(cmd *cobra.Command, _ []string) error {
			ctx, stop := signal.NotifyContext(cmd.Context(), proc.StopSignals()...)
			defer stop()
			nodes, err := redlocktest.Listen(devNodes)
			if err != nil {
				return err
			}
			defer nodes.Close()
			if _, err := fmt.Fprintf(cmd.OutOrStdout(), "export REDLOCK_NODES=%s\n", strings.Join(nodes.Addrs(), ",")); err != nil {
				return err
			}
			say(cmd.ErrOrStderr(), "paste that line into another shell; Ctrl-C stops the nodes")
			<-ctx.Done()
			return nil
		},
	}
}
