package main

import (
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"gofs/internal/config"
	"gofs/internal/display"
	"gofs/internal/localcluster"
	"gofs/internal/logs"
)

func newStartCommand() *cobra.Command {
	var request localcluster.Request
	var pairs []string
	var foreground bool
	cmd := &cobra.Command{
		Use:   "start",
		Short: "Start the local cluster or this host's nodes, or restart the dead ones",
		Long: `Start the local cluster in GOFS_HOME, and return when it takes writes.

By default one process runs a namenode and a datanode. With --namenodes or
--datanodes each node has its own process, and files get a replica on each
datanode, up to three. The shape and the settings are remembered. Larger
numbers grow the cluster; smaller ones are refused.

On a host that has run "gofs init" or "gofs join", this starts that host's nodes.`,
		Example: "  gofs start --namenodes 3 --datanodes 3\n  gofs start -D dfs.blocksize=16m",
		Args:    cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) (err error) {
			for flag, n := range map[string]int{"namenodes": request.Namenodes, "datanodes": request.Datanodes} {
				if cmd.Flags().Changed(flag) && n < 1 {
					return fmt.Errorf("--%s must be at least 1", flag)
				}
			}
			if request.Settings, err = settingsToRemember(pairs); err != nil {
				return err
			}
			local, err := localcluster.Find(cmd.ErrOrStderr())
			if err != nil {
				return err
			}
			if foreground {
				daemon, err := local.Foreground(cmd.Context(), request, logs.New(cmd.ErrOrStderr()))
				if err != nil {
					return err
				}
				return serve(cmd.Context(), daemon)
			}
			if err := local.Start(cmd.Context(), request); err != nil {
				return err
			}
			refreshEnv(cmd.Context(), local.Home(), cmd.ErrOrStderr())
			return printStarted(cmd, local.Home())
		},
	}
	cmd.Flags().IntVar(&request.Namenodes, "namenodes", 0, "run `N` namenodes; 3 survive the loss of one")
	cmd.Flags().IntVar(&request.Datanodes, "datanodes", 0, "run `M` datanodes")
	cmd.Flags().StringArrayVarP(&pairs, "define", "D", nil, "remember a setting, as `name=value`; an empty value forgets it")
	cmd.Flags().BoolVar(&foreground, "foreground", false, "run until SIGTERM and log to standard error, as systemd expects")
	cmd.MarkFlagsMutuallyExclusive("foreground", "namenodes")
	cmd.MarkFlagsMutuallyExclusive("foreground", "datanodes")
	return cmd
}

// settingsToRemember reads -D options, in which an empty value is allowed.
func settingsToRemember(pairs []string) (config.Config, error) {
	settings := config.Config{}
	for _, pair := range pairs {
		name, value, ok := strings.Cut(pair, "=")
		if name = strings.TrimSpace(name); !ok || name == "" {
			return nil, fmt.Errorf("-D takes name=value, not %q", pair)
		}
		settings[config.CurrentName(name)] = value
	}
	return settings, nil
}

func printStarted(cmd *cobra.Command, home config.Home) error {
	layout, err := home.ReadLayout()
	if err != nil {
		return err
	}
	cluster, err := home.Cluster(layout)
	if err != nil {
		return err
	}
	if layout.Host == nil {
		fmt.Fprintf(cmd.OutOrStdout(), "The local cluster in %s is running at hdfs://%s with %s and %s.\n",
			home, strings.Join(cluster.Addrs, ","), display.Counted(len(layout.Namenodes), "namenode"), display.Counted(len(layout.Datanodes), "datanode"))
	} else {
		nodes := slices.Concat(slices.Repeat([]string{"a namenode"}, len(layout.Namenodes)), slices.Repeat([]string{"a datanode"}, len(layout.Datanodes)))
		fmt.Fprintf(cmd.OutOrStdout(), "This host, %s, runs %s of the cluster at hdfs://%s.\n",
			layout.Host.Names[0], strings.Join(nodes, " and "), strings.Join(cluster.Addrs, ","))
	}
	warnIfElsewhere(cmd, cluster.Addrs)
	return nil
}

// warnIfElsewhere speaks up if the next command would use another cluster, to the user's surprise.
func warnIfElsewhere(cmd *cobra.Command, expected []string) {
	if settings, err := config.Load(); err == nil {
		if named, _ := config.Namenodes(settings, ""); len(named) > 0 && !config.Overlap(expected, named) {
			fmt.Fprintf(cmd.ErrOrStderr(), "gofs: commands will use %s instead, as GOFS_ADDR, HADOOP_CONF_DIR or your token says\n", named[0])
		}
	}
}
