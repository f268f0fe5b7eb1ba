package main

import (
	"context"
	"fmt"

	"github.com/spf13/cobra"

	"gofs/client"
	"gofs/internal/admin"
)

func newAdminCommand() *cobra.Command {
	generic := new(genericFlags)
	cmd := &cobra.Command{
		Use:   "admin",
		Short: "Say who gets in, take nodes out, and back up and restore the namespace",
		Long: `Say who gets in, take nodes out, and back up and restore the namespace.

A NODE is an ID, a host:port, or a name that "gofs status" shows. To add nodes,
use "gofs invite", or for the local cluster "gofs start --namenodes N --datanodes M".`,
		Args:        cobra.NoArgs,
		Annotations: map[string]string{oneDash: "yes"},
		RunE:        func(cmd *cobra.Command, _ []string) error { return cmd.Help() },
	}
	generic.register(cmd)
	cmd.AddCommand(newAccessCommands(generic)...)
	cmd.AddCommand(
		newBackupCommand(generic), newRestoreCommand(generic), newRecoverCommand(generic),
		newForgetCommand(generic), newBalanceCommand(generic),
		&cobra.Command{
			Use: "namenodes", Short: "List the namenodes, and say which leads", Args: cobra.NoArgs,
			RunE: generic.run(func(ctx context.Context, c *admin.Cluster, _ []string) error { return c.ListNamenodes(ctx) }),
		},
		&cobra.Command{
			Use: "remove-namenode NODE", Short: "Take a namenode, live or dead, out of the group", Args: cobra.ExactArgs(1),
			RunE: generic.run(func(ctx context.Context, c *admin.Cluster, args []string) error {
				return c.RemoveNamenode(ctx, args[0])
			}),
		},
		&cobra.Command{
			Use: "decommission NODE...", Short: "Copy the blocks of datanodes elsewhere, and wait for that", Args: cobra.MinimumNArgs(1),
			RunE: generic.run(func(ctx context.Context, c *admin.Cluster, args []string) error { return c.Decommission(ctx, args) }),
		},
		&cobra.Command{
			Use: "recommission NODE...", Short: "Put decommissioned datanodes back in service", Args: cobra.MinimumNArgs(1),
			RunE: generic.run(func(ctx context.Context, c *admin.Cluster, args []string) error { return c.Recommission(ctx, args) }),
		},
	)
	return cmd
}

// run adapts a task to cobra.
func (f *genericFlags) run(task func(context.Context, *admin.Cluster, []string) error) func(*cobra.Command, []string) error {
	return func(cmd *cobra.Command, args []string) error {
		return f.administer(cmd, func(c *admin.Cluster, _ *client.Client) error { return task(cmd.Context(), c, args) })
	}
}

func newBackupCommand(generic *genericFlags) *cobra.Command {
	var force bool
	cmd := &cobra.Command{
		Use:   "backup FILE",
		Short: "Write the namespace, but not the files' contents, to a local file",
		Args:  cobra.ExactArgs(1),
	}
	cmd.RunE = generic.run(func(ctx context.Context, c *admin.Cluster, args []string) error {
		if err := c.Backup(ctx, args[0], force); err != nil {
			return err
		}
		fmt.Fprintf(cmd.ErrOrStderr(), "gofs: wrote the namespace to %s; the files' contents are on the datanodes only\n", args[0])
		return nil
	})
	cmd.Flags().BoolVar(&force, "force", false, "replace FILE if it exists")
	return cmd
}

func newForgetCommand(generic *genericFlags) *cobra.Command {
	var force bool
	cmd := &cobra.Command{
		Use:   "forget NODE",
		Short: "Strike a dead datanode from the list",
		Args:  cobra.ExactArgs(1),
		RunE:  generic.run(func(ctx context.Context, c *admin.Cluster, args []string) error { return c.Forget(ctx, args[0], force) }),
	}
	cmd.Flags().BoolVar(&force, "force", false, "even if it holds the last replica of a block")
	return cmd
}

func newBalanceCommand(generic *genericFlags) *cobra.Command {
	var threshold float64
	cmd := &cobra.Command{
		Use:   "balance",
		Short: "Move replicas from the fullest datanodes to the emptiest",
		Args:  cobra.NoArgs,
		RunE:  generic.run(func(ctx context.Context, c *admin.Cluster, _ []string) error { return c.Balance(ctx, threshold) }),
	}
	cmd.Flags().Float64Var(&threshold, "threshold", 10, "how far a datanode may be from its share of the data, in `PERCENT` of that share")
	return cmd
}
