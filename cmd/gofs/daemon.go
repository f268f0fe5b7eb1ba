package main

import (
	"context"

	"github.com/spf13/cobra"
	"golang.org/x/sync/errgroup"

	"gofs/internal/localcluster"
)

func newDaemonCommand() *cobra.Command {
	return &cobra.Command{
		Use:    localcluster.DaemonCommand + " HOME PROCESS",
		Short:  `One process of the local cluster; only "gofs start" can run it`,
		Hidden: true,
		Args:   cobra.ExactArgs(2),
		RunE: func(cmd *cobra.Command, args []string) error {
			daemon, err := localcluster.Attach(args[0], args[1])
			if err != nil {
				return err
			}
			return serve(cmd.Context(), daemon)
		},
	}
}

// serve returns at once if the daemon's directory goes: an orderly end would write
// to paths that may be a new cluster's by now.
func serve(ctx context.Context, daemon *localcluster.Daemon) error {
	ended := make(chan error, 2)
	go daemon.KeepCertificate(ctx)
	go func() { ended <- daemon.WatchHome() }()
	go func() { ended <- runDaemon(ctx, daemon) }()
	return <-ended
}

// runDaemon runs the daemon's nodes until ctx ends or one fails. A namenode
// outlives the datanode beside it, which takes leave of it.
func runDaemon(ctx context.Context, daemon *localcluster.Daemon) error {
	namenode := func(ctx context.Context) error {
		if err := runNamenode(ctx, *daemon.Namenode); err != nil || ctx.Err() != nil {
			return err
		}
		return daemon.NamenodeRemoved()
	}
	if daemon.Datanode == nil {
		return namenode(ctx)
	}
	if daemon.Namenode == nil {
		return runDatanode(ctx, *daemon.Datanode)
	}
	namenodeCtx, stopNamenode := context.WithCancel(context.WithoutCancel(ctx))
	nodes, ctx := errgroup.WithContext(ctx)
	nodes.Go(func() error { return namenode(namenodeCtx) })
	nodes.Go(func() error {
		defer stopNamenode()
		return runDatanode(ctx, *daemon.Datanode)
	})
	return nodes.Wait()
}
