package datanode_test

import (
	"bytes"
	"errors"
	"log/slog"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"gofs/client"
	"gofs/datanode"
	"gofs/datanode/blockstore"
	"gofs/internal/config"
	"gofs/internal/testcluster"
	"gofs/internal/testcluster/wait"
)

var content = bytes.Repeat([]byte("0123456789"), 50_000)

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// holds says whether a data directory has one large replica, and it is content.
func holds(dir string) bool {
	paths, _ := filepath.Glob(filepath.Join(dir, "blocks", "*", "*"))
	if len(paths) != 2 {
		return false
	}
	stored, _ := os.ReadFile(paths[0])
	return bytes.Equal(stored, content)
}

// startWithFile returns two datanodes that both hold content.
func startWithFile(t *testing.T, settings config.Config) *testcluster.Cluster {
	t.Helper()
	cluster := testcluster.Start(t, testcluster.Options{Datanodes: 2, Settings: settings})
	c, err := client.Connect(t.Context(), client.WithCluster(cluster.Config()))
	check(t, err)
	defer func() { check(t, c.Close()) }()
	w, err := c.Create(t.Context(), "/file")
	check(t, err)
	_, err = w.Write(content)
	check(t, errors.Join(err, w.Close()))
	return cluster
}

func TestScannerGetsRotRepaired(t *testing.T) {
	cluster := startWithFile(t, config.Config{config.ScanPeriod.Name: "100ms"})
	datanode.Rot(t, cluster.DatanodeDir(0))
	wait.Until(t, "the replica is sound again", func() bool { return holds(cluster.DatanodeDir(0)) })
}

func TestReplacedDiskIsFilledAgain(t *testing.T) {
	cluster := startWithFile(t, nil)
	dir := cluster.DatanodeDir(0)
	check(t, os.Rename(dir, dir+".dead"))
	check(t, os.Mkdir(dir, 0o700))
	wait.Until(t, "the new disk has the replica", func() bool { return holds(dir) })
}

func TestFullReportShowsWhatWasLostMeanwhile(t *testing.T) {
	cluster := startWithFile(t, nil)
	cluster.StopDatanode(0)
	store := openStore(t, cluster.DatanodeDir(0))
	for page, err := range store.Pages(t.Context(), store.Storages()[0].ID, 1) {
		check(t, err)
		check(t, store.Delete([]blockstore.Deletion{{Block: page.Replicas[0].Block, Stamp: page.Replicas[0].Stamp}}))
	}
	store.Close()
	cluster.StartDatanode(0)
	wait.Until(t, "the replica is back", func() bool { return holds(cluster.DatanodeDir(0)) })
}

func openStore(t *testing.T, dir string) *blockstore.Store {
	t.Helper()
	store, err := blockstore.Open(blockstore.Options{Dirs: []string{dir}, Log: slog.Default(), OnChange: func(blockstore.Replica) {}, OnReturn: func() {}})
	check(t, err)
	return store
}

func TestNodeOfAnotherClusterStops(t *testing.T) {
	cluster, dir := testcluster.Start(t, testcluster.Options{}), t.TempDir()
	store := openStore(t, dir)
	check(t, store.Follow("elsewhere", 1))
	store.Close()

	node, err := datanode.Open(datanode.Options{
		Dirs: []string{dir}, Keys: cluster.Keys(), Namenodes: cluster.Addrs,
		Transfer: datanode.ListenOnLoopback(t), IPC: datanode.ListenOnLoopback(t),
	})
	check(t, err)
	if err := node.Run(t.Context()); err == nil || !strings.Contains(err.Error(), "belongs to cluster elsewhere") {
		t.Errorf("got %v", err)
	}
}
