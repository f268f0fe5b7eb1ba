package main

import (
	"errors"
	"fmt"

	"github.com/spf13/cobra"

	"gofs/internal/admin"
	"gofs/internal/config"
	"gofs/internal/localcluster"
)

const (
	refoundHelp = `
Every namenode must be stopped. The old metadata is set aside, never deleted.
Without --dir this is for the local cluster, or the one that this host is in.
Every token and join secret stops working.`

	restoreLoss = `The namespace is as it was at the backup. Files made since are gone from it,
though their blocks stay on the datanodes. Files deleted since are back without
their data; "gofs fsck /" names them. A backup holds no contents, so a file that
was appended to or truncated since has its last block as it is now.`

	recoverLoss = `The namespace is as the surviving namenode knew it. Changes that only the lost
namenodes had are LOST, even if they were acknowledged: the last moment's if the
survivor ran to the end, and otherwise all since it stopped. A last change that
was reported as failed may have taken effect. Check with "gofs fsck /".`
)

func newRestoreCommand(generic *genericFlags) *cobra.Command {
	return refounding(generic, restoreLoss, func(_ *cobra.Command, args []string) admin.Source { return admin.FromBackup(args[0]) },
		&cobra.Command{Use: "restore FILE", Short: "Go back to the namespace in a backup", Args: cobra.ExactArgs(1)})
}

func newRecoverCommand(generic *genericFlags) *cobra.Command {
	return refounding(generic, recoverLoss, func(cmd *cobra.Command, _ []string) admin.Source { return admin.FromSurvivor(cmd.ErrOrStderr()) },
		&cobra.Command{Use: "recover", Short: "Carry on from one namenode when most are lost for good", Args: cobra.NoArgs})
}

// refounding completes a command that founds the group of namenodes anew.
func refounding(generic *genericFlags, loss string, source func(*cobra.Command, []string) admin.Source, cmd *cobra.Command) *cobra.Command {
	var dir string
	cmd.Long = cmd.Short + ".\n" + refoundHelp + " Afterwards:\n\n" + loss
	cmd.Flags().StringVar(&dir, "dir", "", "the `DIR` of the namenode that is to found the new group")
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		if dir == "" && cmd.Flags().Changed("dir") {
			return errors.New("--dir is empty")
		}
		next, err := refound(cmd, generic, dir, source(cmd, args))
		if err == nil {
			fmt.Fprintf(cmd.OutOrStdout(), "%s\n\n%s\n", loss, next)
		}
		return err
	}
	return cmd
}

// refound returns what the user is to do next.
func refound(cmd *cobra.Command, generic *genericFlags, dir string, source admin.Source) (next string, err error) {
	named, err := generic.namedCluster()
	if err != nil {
		return "", err
	}
	if dir != "" {
		if err := admin.CheckStopped(cmd.Context(), named); err != nil {
			return "", err
		}
		aside, err := admin.Refound(dir, source)
		if aside != "" {
			fmt.Fprintf(cmd.ErrOrStderr(), "gofs: the old data is kept in %s\n", aside)
		}
		return "Start this namenode, then the others with empty directories and --join, and restart the datanodes.", err
	}
	local, err := localcluster.Find(cmd.ErrOrStderr())
	if err != nil {
		return "", err
	}
	next = `Run "gofs start".`
	if len(named.Addrs) > 0 {
		joined, err := local.Way()
		if err != nil || joined.Local || !config.Overlap(joined.Addrs, named.Addrs) {
			return "", fmt.Errorf("commands use the cluster at %s, not the local one; name a namenode's directory with --dir", named.Addrs[0])
		}
		if err := admin.CheckStopped(cmd.Context(), joined); err != nil {
			return "", err
		}
		next = `Run "gofs start" here and restart the datanodes. Then run "gofs invite", and "gofs join --namenode" on the other namenodes' hosts.`
	}
	return next, local.Refound(cmd.Context(), source)
}

// namedCluster has no addresses if commands would use the local cluster.
func (f *genericFlags) namedCluster() (config.Cluster, error) {
	settings, err := f.settings()
	if err != nil {
		return config.Cluster{}, err
	}
	if named, err := config.Namenodes(settings, f.url); err != nil || len(named) == 0 {
		return config.Cluster{}, err
	}
	return config.Locate(settings, f.url)
}
