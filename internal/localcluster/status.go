package localcluster

import (
	"cmp"
	"context"

	"gofs/internal/config"
	"gofs/internal/ready"
)

// Status describes the cluster. Its JSON form is what `gofs status --json` prints.
type Status struct {
	Home config.Home `json:"home"`
	// Host is set if these nodes are one host of a larger cluster.
	Host      *config.Host  `json:"host,omitempty"`
	Namenodes []NodeStatus  `json:"namenodes"`
	Datanodes []NodeStatus  `json:"datanodes"`
	Settings  config.Config `json:"settings,omitempty"`
}

// NodeStatus describes one node.
type NodeStatus struct {
	Name string `json:"name"`
	config.LocalNode
	// PID is 0 for a dead node, and -1 for one in a PID namespace that we cannot see.
	PID int    `json:"pid"`
	Dir string `json:"dir"`
	Log string `json:"log"`
	// Leader is nil for a datanode.
	Leader *bool `json:"leader,omitempty"`
}

// Status looks at the cluster and starts nothing. One that has never been started
// has no nodes.
func (c *Cluster) Status(ctx context.Context) (*Status, error) {
	status := &Status{Home: c.home, Namenodes: []NodeStatus{}, Datanodes: []NodeStatus{}}
	layout, alive, err := c.survey()
	if err != nil || layout == nil {
		return status, err
	}
	c.noteOtherVersion(alive)
	leader, err := c.leader(ctx, layout, alive)
	if err != nil {
		return nil, err
	}
	status.Host, status.Settings = layout.Host, layout.Settings
	for _, n := range nodesOf(layout) {
		entry := NodeStatus{Name: n.name(), LocalNode: *n.LocalNode, Dir: c.dirOf(n), Log: c.logPath(n.process)}
		entry.Number = 0 // the name says it
		if h, running := alive.find(n.process); running {
			entry.PID = cmp.Or(h.pid, -1)
		}
		if n.kind == namenodeKind {
			entry.Leader = new(leader != "" && n.ID == leader)
			status.Namenodes = append(status.Namenodes, entry)
		} else {
			status.Datanodes = append(status.Datanodes, entry)
		}
	}
	return status, nil
}

// leader returns the leader's ID, if there is one. It calls no port of a dead
// node, where anyone may be listening by now.
func (c *Cluster) leader(ctx context.Context, layout *config.Layout, alive holders) (string, error) {
	addrs := alive.addrs(layout, namenodeKind)
	if len(addrs) == 0 {
		return "", nil
	}
	cluster, err := c.home.Cluster(layout)
	if err != nil {
		return "", err
	}
	return ready.Nodes{Credential: cluster.Credential, Namenodes: addrs}.Leader(ctx).GetSelf(), nil
}
