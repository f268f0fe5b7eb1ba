package client_test

import (
	"bytes"
	"context"
	"io/fs"
	"log/slog"
	"net"
	"os"
	"path/filepath"
	"sync"
	"sync/atomic"
	"testing"

	"gofs/client"
	"gofs/datanode"
	"gofs/internal/config"
	"gofs/internal/testcluster"
	"gofs/internal/testcluster/wait"
)

// faultyCluster has real datanodes whose transfer ports a test can break. They
// go on sending heartbeats, so the namenode keeps offering them, as it does for
// some seconds after a real death.
type faultyCluster struct {
	*testcluster.Cluster
	client *client.Client
	nodes  map[string]*faultyNode // by ID
}

// startFaulty makes the test parallel. The settings hold for nodes and client alike.
func startFaulty(t *testing.T, datanodes int, settings config.Config) *faultyCluster {
	t.Helper()
	t.Parallel()
	f := &faultyCluster{Cluster: testcluster.Start(t, testcluster.Options{Settings: settings}), nodes: map[string]*faultyNode{}}
	f.client = connect(t, f.Config(), client.WithSettings(settings))
	f.StopDatanode(0)
	wait.Until(t, "the ordinary datanode has left", func() bool { return must(f.client.LiveDatanodes(t.Context()))(t) == 0 })
	for range datanodes {
		f.addNode(t)
	}
	wait.Until(t, "the datanodes have joined", func() bool { return must(f.client.LiveDatanodes(t.Context()))(t) == datanodes })
	return f
}

func (f *faultyCluster) addNode(t *testing.T) {
	t.Helper()
	n := &faultyNode{Listener: must(net.Listen("tcp", "127.0.0.1:0"))(t), dir: t.TempDir()}
	server := must(datanode.Open(datanode.Options{
		Dirs: []string{n.dir}, Settings: f.Settings(), Keys: f.Keys(), Log: slog.New(slog.DiscardHandler),
		Transfer: n, IPC: must(net.Listen("tcp", "127.0.0.1:0"))(t), Namenodes: f.Addrs,
	}))(t)
	f.nodes[server.Node().Id] = n
	result := make(chan error)
	ctx, stop := context.WithCancel(context.Background())
	go func() { result <- server.Run(ctx) }()
	t.Cleanup(func() {
		stop()
		check(t, <-result)
	})
}

// holders returns the nodes that the namenode names for the first block of /f.
func (f *faultyCluster) holders(t *testing.T) (ids []string) {
	t.Helper()
	for _, replica := range must(f.client.BlockLocations(t.Context(), "/f"))(t)[0].Replicas {
		ids = append(ids, replica.DatanodeID)
	}
	return ids
}

// faultyNode is a datanode's transfer listener.
type faultyNode struct {
	net.Listener
	dir           string
	dead, stalled atomic.Bool
	// fuse, if positive, is how many more bytes may pass before the node dies.
	fuse  atomic.Int64
	conns sync.Map // of *faultyConn
}

func (n *faultyNode) Accept() (net.Conn, error) {
	conn, err := n.Listener.Accept()
	if err != nil {
		return nil, err
	}
	faulty := &faultyConn{Conn: conn, node: n, closed: make(chan struct{})}
	n.conns.Store(faulty, nil)
	if n.dead.Load() {
		_ = faulty.Close()
	}
	return faulty, nil
}

// hangUp breaks every connection that the node has accepted.
func (n *faultyNode) hangUp() {
	for conn := range n.conns.Range {
		_ = conn.(*faultyConn).Close()
	}
}

func (n *faultyNode) kill() {
	n.dead.Store(true)
	n.hangUp()
}

// find returns where on the node's disk these bytes are, if anywhere.
func (n *faultyNode) find(needle []byte) map[string]int {
	found := map[string]int{}
	_ = filepath.WalkDir(n.dir, func(name string, _ fs.DirEntry, _ error) error {
		stored, _ := os.ReadFile(name) // nothing for a directory, or a file just deleted
		if at := bytes.Index(stored, needle); at >= 0 {
			found[name] = at
		}
		return nil
	})
	return found
}

// damage flips a bit of the node's replica, at offset within data.
func (n *faultyNode) damage(t *testing.T, data []byte, offset int) {
	t.Helper()
	places := n.find(data[offset : offset+16])
	if len(places) == 0 {
		t.Fatal("the datanode does not hold those bytes")
	}
	for name, at := range places {
		file := must(os.OpenFile(name, os.O_WRONLY, 0))(t)
		must(file.WriteAt([]byte{data[offset] ^ 1}, int64(at)))(t)
		check(t, file.Close())
	}
}

type faultyConn struct {
	net.Conn
	node    *faultyNode
	closing sync.Once
	closed  chan struct{}
}

func (c *faultyConn) Read(p []byte) (int, error) {
	n, err := c.Conn.Read(p)
	if !c.pass(n) {
		return 0, net.ErrClosed
	}
	return n, err
}

func (c *faultyConn) Write(p []byte) (int, error) {
	if !c.pass(len(p)) {
		return 0, net.ErrClosed
	}
	return c.Conn.Write(p)
}

func (c *faultyConn) pass(n int) bool {
	if c.node.fuse.Load() > 0 && c.node.fuse.Add(int64(-n)) <= 0 {
		c.node.kill()
	}
	if c.node.stalled.Load() {
		<-c.closed
		return false
	}
	return !c.node.dead.Load()
}

func (c *faultyConn) Close() error {
	c.closing.Do(func() { close(c.closed) })
	return c.Conn.Close()
}
