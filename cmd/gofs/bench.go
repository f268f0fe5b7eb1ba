package main

import (
	"errors"
	"fmt"
	"time"

	"github.com/spf13/cobra"

	"gofs/internal/workload"
)

func newBenchCommand() *cobra.Command {
	var generic genericFlags
	var survey workload.Survey
	var megabytes int64
	cmd := &cobra.Command{
		Use:   "bench [DIR]",
		Short: "Measure the speed of the cluster",
		Long: `Measure the speed of the cluster as this host sees it: calls to the namenode,
small files, a large file and a job. Every answer is checked.

The files go in a new directory below DIR, by default your home directory. It is
removed at the end, also after Ctrl-C. Other users will feel the load.`,
		Example: "  gofs bench\n  gofs bench --time 10s --size 4096 /scratch\n  gofs bench --fs hdfs://old-cluster --no-job",
		Args:    cobra.MaximumNArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			const mostCallers, mostMegabytes = 4096, 1 << 20
			switch {
			case survey.Limit <= 0:
				return errors.New("--time must be more than 0")
			case survey.Callers < 1 || survey.Callers > mostCallers:
				return fmt.Errorf("--callers must be from 1 to %d", mostCallers)
			case megabytes < 1 || megabytes > mostMegabytes:
				return fmt.Errorf("--size must be from 1 to %d", mostMegabytes)
			}
			settings, err := generic.settings()
			if err != nil {
				return err
			}
			parent := append(args, ".")[0]
			if namesCluster(parent) {
				generic.url = parent
			}
			files, cluster, err := reach(cmd.Context(), settings, generic.url)
			if err != nil {
				return err
			}
			defer func() { _ = files.Close() }()
			survey.Client, survey.Cluster, survey.Settings, survey.Size = files, cluster, settings, megabytes<<20
			return survey.Run(cmd.Context(), parent, cmd.OutOrStdout())
		},
	}
	generic.register(cmd)
	flags := cmd.Flags()
	flags.DurationVar(&survey.Limit, "time", time.Second, "how long to make each kind of call")
	flags.IntVar(&survey.Callers, "callers", 64, "calls under way at once")
	flags.Int64Var(&megabytes, "size", 256, "`MiB` in the large file; the job reads a quarter of that, up to 256")
	flags.BoolVar(&survey.NoJob, "no-job", false, "leave out the job, which HDFS cannot run")
	return cmd
}
