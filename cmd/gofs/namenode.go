package main

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"path/filepath"

	"github.com/spf13/cobra"

	"gofs/client"
	"gofs/internal/config"
	"gofs/internal/durable"
	"gofs/internal/engine/scheduler"
	"gofs/internal/localcluster"
	"gofs/internal/metrics"
	"gofs/internal/trash"
	"gofs/internal/web/console"
	"gofs/internal/web/webhdfs"
	"gofs/mapreduce/jobs"
	"gofs/namenode"
)

type namenodeFlags struct {
	nodeFlags
	dir, listen, http, advertise, join string
	format                             bool
}

func newNamenodeCommand() *cobra.Command {
	var f namenodeFlags
	cmd := &cobra.Command{
		Use:   "namenode --dir DIR --secret FILE",
		Short: "Run one namenode, and the job scheduler, in the foreground",
		Long: `Run one namenode, and the job scheduler, in the foreground.

A cluster is founded once, by -format on its first namenode, which also writes
the secret file if there is none. Further namenodes start with an empty
directory and --join.`,
		Example: `  gofs namenode -format --dir nn1 --secret secret
  gofs namenode --dir nn1 --secret secret
  gofs namenode --dir nn2 --secret secret --join 127.0.0.1:8020 --listen 127.0.0.1:8021 --http 127.0.0.1:9871`,
		Args:        cobra.NoArgs,
		Annotations: map[string]string{oneDash: "yes"},
		RunE: func(cmd *cobra.Command, _ []string) error {
			if f.format {
				return f.found(cmd)
			}
			options, err := f.options(cmd)
			if err != nil {
				return err
			}
			options.Log.Info("namenode is listening", "rpc", options.RPC.Addr(), "http", options.HTTP.Addr())
			return runNamenode(cmd.Context(), options)
		},
	}
	f.register(cmd)
	cmd.Flags().StringVar(&f.dir, "dir", "", "the `DIR` that holds the namespace")
	cmd.Flags().BoolVar(&f.format, "format", false, "found a new cluster in DIR and exit; never overwrites one")
	cmd.Flags().StringVar(&f.join, "join", "", "namenodes of the cluster to join, as `host:port,...`")
	cmd.Flags().StringVar(&f.listen, "listen", onLoopback(config.NamenodeRPCPort), "the `host:port` for clients and nodes")
	cmd.Flags().StringVar(&f.http, "http", onLoopback(config.NamenodeHTTPPort), "the `host:port` for WebHDFS and health checks")
	cmd.Flags().StringVar(&f.advertise, "advertise", "", "the `host:port` by which others reach --listen")
	_ = cmd.MarkFlagRequired("dir") // fails only for a flag that is not declared
	cmd.MarkFlagsMutuallyExclusive("format", "join")
	return cmd
}

func (f *namenodeFlags) found(cmd *cobra.Command) error {
	settings, _, err := f.load(cmd)
	if err != nil {
		return err
	}
	if err := durable.MkdirAll(filepath.Dir(f.secretFile)); err != nil {
		return err
	}
	if err := localcluster.EnsureSecret(f.secretFile); err != nil {
		return err
	}
	if err := namenode.Format(f.dir, settings); errors.Is(err, fs.ErrExist) {
		return fmt.Errorf("%s already holds a namespace; remove it first if you mean to lose every file", f.dir)
	} else if err != nil {
		return err
	}
	fmt.Fprintf(cmd.OutOrStdout(), "Founded a new cluster in %s; its nodes and its owner's clients need %s.\n", f.dir, f.secretFile)
	return nil
}

func (f *namenodeFlags) options(cmd *cobra.Command) (o namenode.Options, err error) {
	o.Dir, o.Advertise = f.dir, f.advertise
	if o.Settings, o.Log, err = f.load(cmd); err != nil {
		return o, err
	}
	if f.advertise != "" {
		if _, _, err := config.SplitAdvertised(f.advertise); err != nil {
			return o, err
		}
	}
	if f.join != "" {
		if o.Join, err = config.Namenodes(o.Settings, f.join); err != nil {
			return o, fmt.Errorf("--join %w", err)
		}
	}
	if o.Keys, err = f.keyring(); err != nil {
		return o, err
	}
	if o.RPC, err = listenOnLoopback("listen", f.listen); err != nil {
		return o, err
	}
	o.HTTP, err = listenOnLoopback("http", f.http)
	return o, err
}

// runNamenode runs a namenode with WebHDFS, the console, and the two duties of whichever
// one leads: scheduling jobs and emptying the trash.
func runNamenode(ctx context.Context, o namenode.Options) error {
	server, err := namenode.Open(o)
	if err != nil {
		return err
	}
	self := []string{o.RPC.Addr().String()}
	rest := webhdfs.Add(webhdfs.Options{Server: server.HTTP(), Keys: o.Keys, Settings: o.Settings, Namenodes: func() []string { return self }})
	defer rest.Close()
	defer console.Add(console.Options{Server: server.HTTP(), Keys: o.Keys, Settings: o.Settings, Addr: self[0], Status: server.Status}).Close()
	scheduling := scheduler.New(scheduler.Options{
		IPC: server.IPC(), Addr: server.Addr(), Keys: o.Keys, Settings: o.Settings, Log: o.Log, Builtins: jobs.Names(),
	})
	metrics.Serve(server, metrics.Namenode(server.Status), metrics.Jobs(scheduling))
	server.WhileLeading(scheduling.Lead)
	server.WhileLeading(func(ctx context.Context, _ uint64) {
		if err := emptyTrash(ctx, o); err != nil && ctx.Err() == nil {
			o.Log.Error("the trash is not being emptied", "error", err)
		}
	})
	return server.Run(ctx)
}

func emptyTrash(ctx context.Context, o namenode.Options) error {
	self := config.Cluster{Addrs: []string{o.RPC.Addr().String()}, Credential: o.Keys.Credential()}
	files, err := client.Connect(ctx, client.WithCluster(self), client.WithUser(self.Credential.User()))
	if err != nil {
		return err
	}
	trash.RunEmptier(ctx, files, o.Settings, o.Log)
	return files.Close()
}
