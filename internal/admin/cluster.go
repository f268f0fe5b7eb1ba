// Package admin is the operator's side of a cluster: checking files, reporting
// on nodes, taking nodes out, and backing up and restoring the namespace.
//
// [Cluster] works on a running cluster, through the calls in package rpc. The
// functions in restore.go work on the directories of stopped namenodes.
package admin

import (
	"context"
	"fmt"
	"io"
	"time"

	"gofs/internal/config"
	"gofs/internal/wire/ipc"
	"gofs/internal/wire/rpc"
	"gofs/proto/gofspb"
	"gofs/proto/hadooppb"
)

// pollInterval is the least time between two looks at something that is awaited.
const pollInterval = 200 * time.Millisecond

// Local is the cluster on this machine, which may or may not be the one in hand.
type Local interface {
	// Names returns the names of its nodes by ID.
	Names() (map[string]string, error)
	// Drop ends a node for good.
	Drop(ctx context.Context, id string) error
}

// Options say which cluster to work on.
type Options struct {
	Cluster  config.Cluster
	Settings config.Config
	User     string
	Local    Local // nil if the user can have none
	// Out gets reports and progress.
	Out io.Writer
}

// Cluster is an operator's connection to a running cluster.
type Cluster struct {
	options  Options
	namenode *ipc.Client
}

// New returns a cluster that connects when it is first used.
func New(options Options) *Cluster {
	return &Cluster{options: options, namenode: ipc.NewClient(ipc.ClientConfig{
		Addrs: options.Cluster.Addrs, Credential: options.Cluster.Credential, User: options.User,
		Patience: config.FailoverPatience.Get(options.Settings),
	})}
}

// Close ends the connection.
func (c *Cluster) Close() { c.namenode.Close() }

func (c *Cluster) printf(format string, args ...any) { fmt.Fprintf(c.options.Out, format, args...) }

// status returns the leader's view of the cluster.
func (c *Cluster) status(ctx context.Context) (*gofspb.ClusterStatus, error) {
	if err := c.needSecret(); err != nil {
		return nil, err
	}
	return rpc.LeaderStatus.Call(ctx, c.namenode, &hadooppb.Empty{})
}

func (c *Cluster) needSecret() error {
	if c.options.Cluster.Credential == nil {
		return fmt.Errorf("this needs the cluster's secret; run it on a host of the cluster, or name the file with -D %s=FILE", config.SecretFile.Name)
	}
	return nil
}

// await calls look until it is done or fails. A look that is slow is repeated
// less often, so that waiting takes little of the namenode's time.
func await(ctx context.Context, look func() (done bool, err error)) error {
	const dutyCycle = 5
	for {
		began := time.Now()
		if done, err := look(); done || err != nil {
			return err
		}
		select {
		case <-time.After(max(pollInterval, dutyCycle*time.Since(began))):
		case <-ctx.Done():
			return context.Cause(ctx)
		}
	}
}

// hadoopTime writes a time as Java does.
func hadoopTime(t time.Time) string { return t.Format("Mon Jan 02 15:04:05 MST 2006") }

func percent(part, whole int64) float64 { return 100 * float64(part) / float64(max(whole, 1)) }
