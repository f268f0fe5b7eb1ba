// Package testcluster runs real namenodes and datanodes inside a test's own
// process, on loopback. As in the local cluster, files get as many replicas as
// there are datanodes, up to three, unless the settings say otherwise.
package testcluster

import (
	"context"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"os"
	"slices"
	"sync"
	"testing"
	"time"

	"gofs/datanode"
	"gofs/internal/config"
	"gofs/internal/logs"
	"gofs/internal/ready"
	"gofs/internal/wire/auth"
	"gofs/namenode"
)

const (
	startTimeout = time.Minute
	pollInterval = 5 * time.Millisecond
)

// Options describes a cluster. The zero value is one node of each kind.
type Options struct {
	Namenodes, Datanodes int
	// Settings go on top of a short heartbeat interval.
	Settings config.Config
	// OnNamenode and OnDatanode are called at each start of a node, between its
	// Open and its Run.
	OnNamenode func(*Cluster, *namenode.Server)
	OnDatanode func(*Cluster, *datanode.Server)
}

// Cluster is a running cluster. Its nodes count from 0 and keep their addresses
// across restarts. It is safe for concurrent use.
type Cluster struct {
	options  Options
	dir      string
	settings config.Config
	keys     *auth.Keyring
	log      *slog.Logger
	fail     func(error)

	namenodes, datanodes []*node
	ports                []*port
	lifecycle            sync.Mutex // held to start or stop a node
}

// Start returns a cluster that takes writes, and stops it when the test ends.
func Start(t testing.TB, o Options) *Cluster {
	t.Helper()
	c, err := start(t.TempDir(), o, t.Output(), func(err error) { t.Fatal(err) })
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() {
		if err := c.Close(); err != nil {
			t.Error(err)
		}
	})
	return c
}

// New is [Start] for TestMain and examples, which must call Close. Where a method
// would fail the test, it panics.
func New(dir string, o Options) (*Cluster, error) {
	return start(dir, o, os.Stderr, func(err error) { panic(err) })
}

func start(dir string, o Options, log io.Writer, fail func(error)) (*Cluster, error) {
	settings, err := config.Config{config.HeartbeatInterval.Name: "50ms"}.Merge(o.Settings)
	if err != nil {
		return nil, err
	}
	c := &Cluster{
		options: o, dir: dir, settings: settings, keys: auth.NewKeyring(auth.NewSecret()), fail: fail,
		log: slog.New(logs.Damped(slog.NewTextHandler(log, &slog.HandlerOptions{Level: slog.LevelWarn}))),
	}
	if err = c.create(); err == nil {
		err = c.startNodes(slices.Concat(c.namenodes, c.datanodes)...)
	}
	if err != nil {
		return nil, errors.Join(err, c.Close())
	}
	return c, nil
}

func (c *Cluster) create() error {
	for i := range max(c.options.Namenodes, 1) {
		n, err := c.newNode("namenode", i, 2)
		if err != nil {
			return err
		}
		n.open, c.namenodes = c.openNamenode, append(c.namenodes, n)
		if n.id, err = namenode.Identity(n.dir); err != nil {
			return err
		}
	}
	for i := range max(c.options.Datanodes, 1) {
		n, err := c.newNode("datanode", i, 3)
		if err != nil {
			return err
		}
		n.open, c.datanodes = c.openDatanode, append(c.datanodes, n)
		if n.id, err = datanode.Identity(n.dir); err != nil {
			return err
		}
	}
	return namenode.Format(c.namenodes[0].dir, c.settings)
}

// Close stops every node, and returns the errors that any of them ended with.
func (c *Cluster) Close() error {
	c.lifecycle.Lock()
	defer c.lifecycle.Unlock()
	var errs []error
	for _, n := range slices.Concat(c.datanodes, c.namenodes) {
		errs = append(errs, n.stop())
	}
	for _, p := range c.ports {
		errs = append(errs, p.close())
	}
	c.ports = nil
	return errors.Join(errs...)
}

// Config returns what a client needs to get in as the owner.
func (c *Cluster) Config() config.Cluster {
	return config.Cluster{Addrs: c.Addrs(), Credential: c.keys.Credential()}
}

// Addrs returns the namenodes' RPC addresses.
func (c *Cluster) Addrs() []string {
	var addrs []string
	for _, n := range c.namenodes {
		addrs = append(addrs, n.rpcAddr())
	}
	return addrs
}

// NamenodeHTTP returns the HTTP address of namenode i.
func (c *Cluster) NamenodeHTTP(i int) string { return c.namenodes[i].httpAddr() }

// DatanodeHTTP returns the HTTP address of datanode i.
func (c *Cluster) DatanodeHTTP(i int) string { return c.datanodes[i].httpAddr() }

// Secret returns the cluster's secret.
func (c *Cluster) Secret() *auth.Secret { return c.keys.Secret() }

// Keys returns the keyring that the nodes share.
func (c *Cluster) Keys() *auth.Keyring { return c.keys }

// Settings returns the settings that the nodes run with.
func (c *Cluster) Settings() config.Config { return c.settings }

// DatanodeID returns the ID of datanode i.
func (c *Cluster) DatanodeID(i int) string { return c.datanodes[i].id }

// DatanodeDir returns the data directory of datanode i.
func (c *Cluster) DatanodeDir(i int) string { return c.datanodes[i].dir }

// NamenodeDir returns the directory of namenode i.
func (c *Cluster) NamenodeDir(i int) string { return c.namenodes[i].dir }

// Leader waits until a namenode serves, and returns its number.
func (c *Cluster) Leader() (i int) {
	c.check(poll(func() error {
		leader := ready.Nodes{Credential: c.keys.Credential(), Namenodes: c.Addrs()}.Leader(context.Background())
		if i = slices.IndexFunc(c.namenodes, func(n *node) bool { return n.id == leader.GetSelf() }); i < 0 {
			return errors.New("no namenode leads")
		}
		return nil
	}))
	return i
}

// StopDatanode stops datanode i in good order.
func (c *Cluster) StopDatanode(i int) { c.check(c.stopNode(c.datanodes[i])) }

// StopNamenode stops namenode i in good order.
func (c *Cluster) StopNamenode(i int) { c.check(c.stopNode(c.namenodes[i])) }

// StartDatanode restarts datanode i. If most namenodes are running, it waits
// until the running nodes take writes.
func (c *Cluster) StartDatanode(i int) { c.check(c.startNodes(c.datanodes[i])) }

// StartNamenode restarts namenode i, and waits as StartDatanode does.
func (c *Cluster) StartNamenode(i int) { c.check(c.startNodes(c.namenodes[i])) }

func (c *Cluster) check(err error) {
	if err != nil {
		c.fail(err)
	}
}

func (c *Cluster) stopNode(n *node) error {
	c.lifecycle.Lock()
	defer c.lifecycle.Unlock()
	return n.stop()
}

func (c *Cluster) startNodes(nodes ...*node) error {
	c.lifecycle.Lock()
	defer c.lifecycle.Unlock()
	for _, n := range nodes {
		if err := n.start(); err != nil {
			return err
		}
	}
	running := ready.Nodes{Credential: c.keys.Credential(), Datanodes: map[string]string{}}
	for _, n := range c.namenodes {
		if n.running() {
			running.Namenodes = append(running.Namenodes, n.rpcAddr())
		}
	}
	for _, n := range c.datanodes {
		if n.running() {
			running.Datanodes[n.id] = n.rpcAddr()
		}
	}
	if 2*len(running.Namenodes) <= len(c.namenodes) {
		return nil
	}
	return poll(func() error { return running.Check(context.Background()) })
}

func poll(check func() error) error {
	for deadline := time.Now().Add(startTimeout); ; time.Sleep(pollInterval) {
		err := check()
		if err == nil {
			return nil
		}
		if time.Now().After(deadline) {
			return fmt.Errorf("after %s: %w", startTimeout, err)
		}
	}
}
