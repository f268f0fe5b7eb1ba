package admin

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"gofs/internal/display"
	"gofs/internal/wire/auth"
	"gofs/internal/wire/rpc"
	"gofs/proto/gofspb"
)

// host is one that has joined, with those of its nodes that the cluster lists.
type host struct {
	*gofspb.Grant
	namenodes []*gofspb.Namenode
	datanodes []*gofspb.DatanodeStatus
}

func (c *Cluster) hosts(ctx context.Context) ([]host, error) {
	status, err := c.status(ctx)
	if err != nil {
		return nil, err
	}
	grants, err := c.grants(ctx, true)
	hosts := make([]host, len(grants))
	for i, grant := range grants {
		hosts[i] = host{
			grant,
			slices.DeleteFunc(slices.Clone(status.Namenodes), func(n *gofspb.Namenode) bool { return !slices.Contains(grant.Nodes, n.Id) }),
			slices.DeleteFunc(slices.Clone(status.Datanodes), func(n *gofspb.DatanodeStatus) bool { return !slices.Contains(grant.Nodes, n.Node.Id) }),
		}
	}
	return hosts, err
}

// ListHosts prints the hosts that may get in.
func (c *Cluster) ListHosts(ctx context.Context) error {
	hosts, err := c.hosts(ctx)
	if err != nil {
		return err
	}
	table := c.table()
	fmt.Fprintln(table, "ID\tHOST\tJOINED\tRUNS")
	for _, h := range hosts {
		var runs []string
		for range h.namenodes {
			runs = append(runs, "namenode")
		}
		for _, n := range h.datanodes {
			runs = append(runs, "datanode"+describeTrouble(n))
		}
		fmt.Fprintf(table, "%s\t%s\t%s\t%s\n", auth.FormatID(h.Claims.Id), h.Address, Moment(h.Claims.IssuedMs), cmp.Or(strings.Join(runs, ", "), "-"))
	}
	return table.Flush()
}

func describeTrouble(n *gofspb.DatanodeStatus) string {
	switch {
	case n.Drained:
		return " (decommissioned)"
	case n.Dead:
		return " (dead)"
	case n.Retiring:
		return " (decommissioning)"
	case !n.Writable:
		return " (silent)"
	}
	return ""
}

// RemoveHost takes a host's nodes out and bars its certificate. Without force it
// refuses while blocks depend on the host.
func (c *Cluster) RemoveHost(ctx context.Context, name string, force bool) error {
	hosts, err := c.hosts(ctx)
	if err != nil {
		return err
	}
	hosts = slices.DeleteFunc(hosts, func(h host) bool { return !strings.EqualFold(h.Address, name) && auth.FormatID(h.Claims.Id) != name })
	if len(hosts) != 1 {
		return fmt.Errorf("%q is the name of %s; `gofs admin hosts` shows their IDs", name, display.Counted(len(hosts), "host"))
	}
	h := hosts[0]
	if h.Claims.Id == c.options.Cluster.Credential.Claims().GetId() {
		return fmt.Errorf("%s is this host, which would lock itself out half way; run this on another", name)
	}
	for _, n := range h.datanodes {
		left, err := rpc.CountDependents.Call(ctx, c.namenode, &gofspb.Datanode{Id: n.Node.Id})
		if err != nil {
			return err
		}
		if !force && (left.Missing > 0 || left.Blocks > 0 && !n.Dead) {
			return fmt.Errorf("%s holds %s; move them with `gofs admin decommission %s`, or give them up with --force",
				name, display.Counted(left.Blocks, "block"), hostPort(n.Node.Host, n.Node.TransferPort))
		}
	}
	for _, n := range h.namenodes {
		if _, err := rpc.RemoveNamenode.Call(ctx, c.namenode, n); err != nil {
			return err
		}
	}
	if _, err := rpc.Revoke.Call(ctx, c.namenode, &gofspb.RevokeRequest{Id: h.Claims.Id}); err != nil {
		return err
	}
	for _, n := range h.datanodes {
		forget := &gofspb.DatanodeChange{Id: n.Node.Id, Action: gofspb.DatanodeChange_FORGET, EvenAlive: true}
		if _, err := rpc.ChangeDatanode.Call(ctx, c.namenode, forget); err != nil {
			return err
		}
	}
	c.printf("Removed %s and locked it out. Earlier join secrets no longer work.\n", h.Address)
	return nil
}
