package main

import (
	"cmp"
	"context"
	"errors"
	"net"
	"path/filepath"

	"github.com/spf13/cobra"
	"golang.org/x/sync/errgroup"

	"gofs/datanode"
	"gofs/internal/config"
	"gofs/internal/engine/worker"
	"gofs/internal/metrics"
	"gofs/internal/web/webhdfs"
)

// scratchDir is where, in the first data directory, tasks keep their files.
const scratchDir = "scratch"

type datanodeFlags struct {
	nodeFlags
	dirs                                   []string
	namenodes, listen, ipc, http           string
	advertise, advertiseIPC, advertiseHTTP string
}

func newDatanodeCommand() *cobra.Command {
	var f datanodeFlags
	cmd := &cobra.Command{
		Use:     "datanode --dir DIR... --secret FILE --namenodes HOST:PORT,...",
		Short:   "Run one datanode, and its job worker, in the foreground",
		Example: "  gofs datanode --dir /disk1/gofs --dir /disk2/gofs --secret secret --namenodes 127.0.0.1:8020",
		Args:    cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			options, err := f.options(cmd)
			if err != nil {
				return err
			}
			options.Log.Info("datanode is listening", "transfer", options.Transfer.Addr(), "ipc", options.IPC.Addr(), "http", options.HTTP.Addr())
			return runDatanode(cmd.Context(), options)
		},
	}
	f.register(cmd)
	cmd.Flags().StringArrayVar(&f.dirs, "dir", nil, "a `DIR` that holds blocks; give one for each disk")
	cmd.Flags().StringVar(&f.namenodes, "namenodes", "", "the cluster's namenodes, as `host:port,...` (default: GOFS_ADDR or fs.defaultFS)")
	cmd.Flags().StringVar(&f.listen, "listen", onLoopback(config.DatanodeTransferPort), "the `host:port` for block data")
	cmd.Flags().StringVar(&f.ipc, "ipc", onLoopback(config.DatanodeIPCPort), "the `host:port` for calls and map output")
	cmd.Flags().StringVar(&f.http, "http", "", "the `host:port` for WebHDFS and health checks (default "+
		onLoopback(config.DatanodeHTTPPort)+", or a free port if --listen is not on "+config.DatanodeTransferPort+")")
	cmd.Flags().StringVar(&f.advertise, "advertise", "", "the `host:port` by which others reach --listen")
	cmd.Flags().StringVar(&f.advertiseIPC, "advertise-ipc", "", "the `host:port` by which others reach --ipc")
	cmd.Flags().StringVar(&f.advertiseHTTP, "advertise-http", "", "the `host:port` by which others reach --http")
	_ = cmd.MarkFlagRequired("dir") // fails only for a flag that is not declared
	return cmd
}

func (f *datanodeFlags) options(cmd *cobra.Command) (o datanode.Options, err error) {
	o.AdvertiseTransfer, o.AdvertiseIPC, o.AdvertiseHTTP = f.advertise, f.advertiseIPC, f.advertiseHTTP
	for _, dir := range f.dirs {
		// Tasks run in directories of their own.
		if dir, err = filepath.Abs(dir); err != nil {
			return o, err
		}
		o.Dirs = append(o.Dirs, dir)
	}
	if o.Settings, o.Log, err = f.load(cmd); err != nil {
		return o, err
	}
	namenodes, err := config.Namenodes(o.Settings, f.namenodes)
	if err != nil {
		return o, err
	}
	if len(namenodes) == 0 {
		return o, errors.New("name the cluster with --namenodes, GOFS_ADDR or fs.defaultFS")
	}
	o.Namenodes = func() []string { return namenodes }
	if o.Keys, err = f.keyring(); err != nil {
		return o, err
	}
	if o.Transfer, err = listenOnLoopback("listen", f.listen); err != nil {
		return o, err
	}
	if o.IPC, err = listenOnLoopback("ipc", f.ipc); err != nil {
		return o, err
	}
	o.HTTP, err = listenOnLoopback("http", cmp.Or(f.http, httpBeside(o.Transfer)))
	return o, err
}

// httpBeside gives Hadoop's HTTP port to the datanode that has its transfer port.
// For another any will do, since clients learn it from a redirect.
func httpBeside(transfer net.Listener) string {
	host, port, _ := net.SplitHostPort(transfer.Addr().String())
	if port == config.DatanodeTransferPort {
		return net.JoinHostPort(host, config.DatanodeHTTPPort)
	}
	return net.JoinHostPort(host, "0")
}

// runDatanode runs a datanode with WebHDFS, and the worker that runs tasks beside it.
func runDatanode(ctx context.Context, o datanode.Options) error {
	server, err := datanode.Open(o)
	if err != nil {
		return err
	}
	tasks, err := worker.New(worker.Options{
		IPC: server.IPC(), Node: server.Node(), Dir: filepath.Join(o.Dirs[0], scratchDir),
		Namenodes: o.Namenodes, Keys: o.Keys, Settings: o.Settings, Log: o.Log,
	})
	if err != nil {
		return err
	}
	rest := webhdfs.Add(webhdfs.Options{
		Server: server.HTTP(), Keys: o.Keys, Settings: o.Settings, Namenodes: server.Namenodes, Datanode: server.Node(),
	})
	defer rest.Close()
	metrics.Serve(server, metrics.Datanode(server.Heartbeat))
	both, ctx := errgroup.WithContext(ctx)
	both.Go(func() error { return server.Run(ctx) })
	both.Go(func() error { return tasks.Run(ctx) })
	return both.Wait()
}
