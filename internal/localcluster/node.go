package localcluster

import (
	"cmp"
	"fmt"

	"gofs/internal/config"
)

type kind string

const (
	namenodeKind kind = "namenode"
	datanodeKind kind = "datanode"
)

// sharedProcess names the process that runs both nodes of the default shape.
const sharedProcess = "cluster"

// node is one entry of the layout, and changes it in place.
type node struct {
	*config.LocalNode
	kind    kind
	number  int // from 1, within its kind
	process string
	host    *config.Host // nil in a local cluster
}

// name is also that of the node's directory.
func (n node) name() string { return fmt.Sprintf("%s-%d", n.kind, n.number) }

// address is the one that the node advertises.
func (n node) address() string {
	if n.host == nil {
		return loopback
	}
	return n.host.Names[0]
}

// nodesOf lists the namenodes and then the datanodes.
func nodesOf(layout *config.Layout) []node {
	var nodes []node
	add := func(kind kind, entries []config.LocalNode) {
		number := 0
		for i := range entries {
			number = cmp.Or(entries[i].Number, number+1)
			n := node{LocalNode: &entries[i], kind: kind, number: number, process: sharedProcess, host: layout.Host}
			if layout.ProcessPerNode {
				n.process = n.name()
			}
			nodes = append(nodes, n)
		}
	}
	add(namenodeKind, layout.Namenodes)
	add(datanodeKind, layout.Datanodes)
	return nodes
}

// port is one of a node's addresses in the layout.
type port struct {
	addr    *string
	usual   string // Hadoop's port for the purpose
	purpose string
}

// ports lists the node's ports in the order in which its daemon inherits them.
func (n node) ports() []port {
	if n.kind == namenodeKind {
		return []port{{&n.RPC, config.NamenodeRPCPort, "RPC"}, {&n.HTTP, config.NamenodeHTTPPort, "HTTP"}}
	}
	return []port{
		{&n.RPC, config.DatanodeIPCPort, "RPC"}, {&n.HTTP, config.DatanodeHTTPPort, "HTTP"}, {&n.Transfer, config.DatanodeTransferPort, "transfer"},
	}
}
