package main

import (
	"cmp"
	"errors"

	"github.com/spf13/cobra"

	"gofs/client"
	"gofs/internal/admin"
)

func newFsckCommand() *cobra.Command {
	var generic genericFlags
	var o admin.FsckOptions
	var listCorrupt bool
	cmd := &cobra.Command{
		Use:   "fsck [PATH]",
		Short: "Check that every block under a path has its replicas",
		Long: `Check that every block under a path, by default /, has its replicas.
Flags may have one dash, as in Hadoop.

Exit status: 0 if all data can be read, 1 if some is missing or corrupt (255
with -list-corruptfileblocks), and 255 if the check itself failed.`,
		Example:     "  gofs fsck /\n  gofs fsck /input -files -blocks -locations",
		Args:        cobra.MaximumNArgs(1),
		Annotations: map[string]string{oneDash: "yes", hadoopExit: "yes"},
		RunE: func(cmd *cobra.Command, args []string) error {
			path := append(args, "/")[0]
			if path == "" {
				return errors.New("the path is empty")
			}
			if namesCluster(path) {
				generic.url = path
			}
			return generic.administer(cmd, func(cluster *admin.Cluster, files *client.Client) error {
				if listCorrupt {
					healthy, err := cluster.ListCorruptBlocks(cmd.Context(), files.Abs(path))
					return cmp.Or(err, unless(healthy, exitHadoopFailure))
				}
				healthy, err := cluster.Fsck(cmd.Context(), files.Abs(path), o)
				return cmp.Or(err, unless(healthy, exitFailure))
			})
		},
	}
	generic.register(cmd)
	cmd.Flags().BoolVar(&o.Files, "files", false, "print every file")
	cmd.Flags().BoolVar(&o.Blocks, "blocks", false, "print every block")
	cmd.Flags().BoolVar(&o.Locations, "locations", false, "print the datanodes of every block")
	cmd.Flags().BoolVar(&o.Racks, "racks", false, "print those datanodes with their racks")
	cmd.Flags().BoolVar(&o.OpenForWrite, "openforwrite", false, "include the files that are being written, and print them")
	cmd.Flags().BoolVar(&listCorrupt, "list-corruptfileblocks", false, "only list the blocks that cannot be read, with their files")
	return cmd
}

func unless(healthy bool, status exitStatus) error {
	if healthy {
		return nil
	}
	return status
}
