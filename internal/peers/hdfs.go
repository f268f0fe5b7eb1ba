package peers

import (
	"context"
	"embed"
	"slices"
	"strconv"
	"strings"
)

//go:embed Node.java
var nodeSource embed.FS

// HDFS is Hadoop's own HDFS on loopback, with a process for each node. Its
// superuser is the user who starts it.
type HDFS struct {
	// Addr and HTTP are the namenode's, as host:port.
	Addr, HTTP string
	// Nodes are the namenode and then the datanodes.
	Nodes []*Process
}

// CompileHDFS returns the class path that [StartHDFS] needs. Its own classes go below parent.
func CompileHDFS(ctx context.Context, parent string) (classPath string, err error) {
	jars, err := HadoopJars(ctx)
	if err != nil {
		return "", err
	}
	return CompileJava(ctx, parent, nodeSource, jars)
}

// StartHDFS formats and starts a cluster, and returns when every datanode can take
// blocks. Settings are name=value. The context bounds the start alone.
func StartHDFS(ctx context.Context, java Java, datanodes int, settings ...string) (*HDFS, error) {
	h := new(HDFS)
	if err := h.start(ctx, java, datanodes, settings); err != nil {
		h.Stop()
		return nil, err
	}
	return h, nil
}

func (h *HDFS) start(ctx context.Context, java Java, datanodes int, settings []string) error {
	add := func(args ...string) error {
		node, err := java.Start(slices.Concat([]string{"Node"}, args, settings)...)
		if err == nil {
			h.Nodes = append(h.Nodes, node)
		}
		return err
	}
	if err := add("namenode", strconv.Itoa(datanodes)); err != nil {
		return err
	}
	addrs, err := h.Nodes[0].ReadLine(ctx)
	if err != nil {
		return err
	}
	h.Addr, h.HTTP, _ = strings.Cut(addrs, " ")
	for range datanodes {
		if err := add("datanode", h.URL()); err != nil {
			return err
		}
	}
	// The namenode comes last: it would wait for ever for a datanode that has failed.
	for _, node := range slices.Backward(h.Nodes) {
		if err := node.AwaitReady(ctx); err != nil {
			return err
		}
	}
	return nil
}

// URL returns hdfs://host:port.
func (h *HDFS) URL() string { return "hdfs://" + h.Addr }

// Stop kills every node.
func (h *HDFS) Stop() {
	for _, node := range h.Nodes {
		node.Stop()
	}
}
