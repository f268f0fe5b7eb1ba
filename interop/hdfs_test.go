//go:build interop

package interop

import (
	"sync"
	"testing"

	"gofs/client"
	"gofs/internal/config"
	"gofs/internal/peers"
)

const hdfsDatanodes = 3

var hdfsSettings = []string{
	"dfs.namenode.acls.enabled=true",
	"fs.trash.interval=1440",
	"dfs.namenode.fs-limits.min-block-size=512",
	"dfs.namenode.redundancy.interval.seconds=1",
	"dfs.namenode.edits.noeditlogchannelflush=true",
	"dfs.heartbeat.interval=200ms", // a truncation waits for the next heartbeat
}

// realHDFS is shared by the tests, so each keeps to a directory of its own.
type realHDFS struct {
	*peers.HDFS
	once sync.Once
}

var sharedHDFS realHDFS

// startHDFS returns the real HDFS, which its first caller starts and TestMain stops.
func startHDFS(t *testing.T) *realHDFS {
	t.Helper()
	sharedHDFS.once.Do(func() {
		classPath, err := peers.CompileHDFS(t.Context(), caches)
		check(t, err)
		sharedHDFS.HDFS, err = peers.StartHDFS(t.Context(), quickJava(classPath), hdfsDatanodes, hdfsSettings...)
		check(t, err)
	})
	if sharedHDFS.HDFS == nil {
		t.Fatal("HDFS did not start: see the first test that needed it")
	}
	return &sharedHDFS
}

func (h *realHDFS) stop() {
	if h.HDFS != nil {
		h.Stop()
	}
}

// Client returns a client that the test's end closes.
func (h *realHDFS) Client(t *testing.T, options ...client.Option) *client.Client {
	t.Helper()
	c, err := client.Connect(t.Context(), append(options, client.WithCluster(config.Cluster{Addrs: []string{h.Addr}}))...)
	check(t, err)
	t.Cleanup(func() { check(t, c.Close()) })
	return c
}
