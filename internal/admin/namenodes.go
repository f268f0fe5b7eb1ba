package admin

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"sync"
	"time"

	"gofs/internal/config"
	"gofs/internal/display"
	"gofs/internal/wire/auth"
	"gofs/internal/wire/ipc"
	"gofs/internal/wire/rpc"
	"gofs/proto/gofspb"
	"gofs/proto/hadooppb"
)

const probeTimeout = 2 * time.Second

// probe asks each namenode for its own view, which is nil if it does not answer.
func probe(ctx context.Context, cluster config.Cluster) []*gofspb.ClusterStatus {
	ctx, cancel := context.WithTimeout(ctx, probeTimeout)
	defer cancel()
	views := make([]*gofspb.ClusterStatus, len(cluster.Addrs))
	var calls sync.WaitGroup
	for i, addr := range cluster.Addrs {
		calls.Go(func() {
			client := ipc.NewClient(ipc.ClientConfig{Addrs: []string{addr}, Credential: cluster.Credential})
			defer client.Close()
			if view, err := rpc.ClusterStatus.Call(ctx, client, &hadooppb.Empty{}); err == nil {
				views[i] = view
			}
		})
	}
	calls.Wait()
	return views
}

// ListNamenodes prints the group as one of its members knows it, and so works
// without a leader too.
func (c *Cluster) ListNamenodes(ctx context.Context) error {
	status, err := rpc.ClusterStatus.Call(ctx, c.namenode, &hadooppb.Empty{})
	if err != nil {
		return err
	}
	group, err := c.namenodes(status)
	if err != nil {
		return err
	}
	members := Survey(ctx, c.options.Cluster.Credential, status.Namenodes)
	table := c.table()
	fmt.Fprintln(table, "ID\tADDRESS\tSTATE\tAPPLIED\tNAME")
	for _, n := range group.nodes {
		if i := slices.IndexFunc(members, func(member Member) bool { return member.Id == n.id }); i >= 0 {
			applied := "-"
			if view := members[i].View; view != nil {
				applied = fmt.Sprint(view.AppliedIndex)
			}
			fmt.Fprintf(table, "%s\t%s\t%s\t%s\t%s\n", n.id, n.addrs[0], members[i].State, applied, cmp.Or(n.local, "-"))
		}
	}
	return table.Flush()
}

// Member is a namenode of the group, and what it says of itself.
type Member struct {
	*gofspb.Namenode
	// State is leader, follower, joining, leaderless or unreachable.
	State string
	// View is nil if it is unreachable.
	View *gofspb.ClusterStatus
}

// Survey asks each namenode of a group how it is.
func Survey(ctx context.Context, credential *auth.Credential, group []*gofspb.Namenode) (members []Member) {
	cluster := config.Cluster{Credential: credential}
	for _, namenode := range group {
		cluster.Addrs = append(cluster.Addrs, namenode.Address)
	}
	for i, view := range probe(ctx, cluster) {
		member := Member{Namenode: group[i], State: "follower", View: view}
		switch {
		case view.GetSelf() != member.Id:
			member.State, member.View = "unreachable", nil
		case view.Serving:
			member.State = "leader"
		case !member.Voter:
			member.State = "joining"
		case view.Leader == "":
			member.State = "leaderless"
		}
		members = append(members, member)
	}
	return members
}

// RemoveNamenode takes a namenode out of the group. The leader refuses if too
// few would be left to elect another.
func (c *Cluster) RemoveNamenode(ctx context.Context, name string) error {
	status, err := c.status(ctx)
	if err != nil {
		return err
	}
	group, err := c.namenodes(status)
	if err != nil {
		return err
	}
	leaver, err := group.find(name)
	if err != nil {
		return err
	}
	if _, err := rpc.RemoveNamenode.Call(ctx, c.namenode, &gofspb.Namenode{Id: leaver.id}); err != nil {
		return err
	}
	if err := c.drop(ctx, leaver); err != nil {
		return err
	}
	c.printf("Removed %s, which leaves %s.\n", leaver, display.Counted(len(group.nodes)-1, "namenode"))
	return nil
}

func (c *Cluster) drop(ctx context.Context, n node) error {
	if n.local == "" {
		return nil
	}
	return c.options.Local.Drop(ctx, n.id)
}
