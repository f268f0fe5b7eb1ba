package main

import (
	"fmt"

	"github.com/spf13/cobra"

	"gofs/internal/localcluster"
)

func newStopCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "stop",
		Short: "Stop the local cluster or this host's nodes, and keep the data",
		Args:  cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			local, err := localcluster.Find(cmd.ErrOrStderr())
			if err != nil {
				return err
			}
			wasRunning, err := local.Stop(cmd.Context())
			layout, _ := local.Home().ReadLayout() // a damaged one is no reason not to stop
			switch {
			case err != nil:
				return err
			case wasRunning:
				fmt.Fprintf(cmd.OutOrStdout(), "Stopped %s; its data stays in %s.\n", localcluster.Subject(layout), local.Home())
			case layout != nil && layout.Host != nil:
				fmt.Fprintf(cmd.OutOrStdout(), "No node of this host is running in %s.\n", local.Home())
			default:
				fmt.Fprintf(cmd.OutOrStdout(), "No local cluster is running in %s.\n", local.Home())
			}
			return nil
		},
	}
}
