package main

import (
	"cmp"
	"encoding/json"
	"fmt"
	"io"
	"maps"
	"slices"
	"strconv"
	"text/tabwriter"

	"github.com/spf13/cobra"

	"gofs/internal/localcluster"
)

func newStatusCommand() *cobra.Command {
	var asJSON bool
	cmd := &cobra.Command{
		Use:   "status",
		Short: "Show the nodes of the local cluster or of this host, without starting them",
		Args:  cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			local, err := localcluster.Find(cmd.ErrOrStderr())
			if err != nil {
				return err
			}
			status, err := local.Status(cmd.Context())
			if err != nil {
				return err
			}
			if asJSON {
				encoder := json.NewEncoder(cmd.OutOrStdout())
				encoder.SetIndent("", "  ")
				return encoder.Encode(status)
			}
			if status.Host == nil && len(status.Namenodes) == 0 {
				defer warnIfElsewhere(cmd, nil)
			}
			return printStatus(cmd.OutOrStdout(), status)
		},
	}
	cmd.Flags().BoolVar(&asJSON, "json", false, "print JSON, in which a dead node has pid 0")
	return cmd
}

func printStatus(out io.Writer, status *localcluster.Status) error {
	if len(status.Namenodes)+len(status.Datanodes) == 0 {
		_, err := fmt.Fprintf(out, "There is no local cluster in %s yet; `gofs start` makes one.\n", status.Home)
		return err
	}
	if status.Host == nil {
		fmt.Fprintf(out, "The local cluster in %s\n\n", status.Home)
	} else {
		fmt.Fprintf(out, "This host's nodes, in %s; `gofs admin hosts` lists the others\n\n", status.Home)
	}
	table := tabwriter.NewWriter(out, 0, 0, 2, ' ', 0)
	fmt.Fprintln(table, "NODE\tSTATE\tPID\tADDRESS\tID")
	for _, node := range slices.Concat(status.Namenodes, status.Datanodes) {
		state, pid := "running", strconv.Itoa(node.PID)
		if node.PID == 0 {
			state, pid = "stopped", "-"
		} else if node.Leader != nil && *node.Leader {
			state = "leader"
		}
		fmt.Fprintf(table, "%s\t%s\t%s\t%s\t%s\n", node.Name, state, pid, cmp.Or(node.Transfer, node.RPC), node.ID)
	}
	if len(status.Settings) > 0 {
		fmt.Fprintln(table)
	}
	for _, name := range slices.Sorted(maps.Keys(status.Settings)) {
		fmt.Fprintf(table, "-D %s=%s\n", name, status.Settings[name])
	}
	return table.Flush()
}
