// Package ready asks a cluster's nodes whether they serve, for those who have
// just started them.
package ready

import (
	"context"
	"errors"
	"fmt"
	"net"
	"slices"
	"strconv"
	"sync"
	"time"

	"gofs/internal/fserr"
	"gofs/internal/wire/auth"
	"gofs/internal/wire/ipc"
	"gofs/internal/wire/rpc"
	"gofs/proto/gofspb"
	"gofs/proto/hadooppb"
)

// answerTimeout keeps one frozen node from hiding the others' answers.
const answerTimeout = time.Second

// ErrNoMajority means that too few namenodes answer for any to lead.
var ErrNoMajority = errors.New("most of the namenodes do not answer")

// Nodes are the nodes that should be serving.
type Nodes struct {
	Credential *auth.Credential
	// Namenodes are RPC addresses.
	Namenodes []string
	// Others are namenodes that may lead, but need not be running.
	Others []string
	// Datanodes are IPC addresses by ID.
	Datanodes map[string]string
}

// Leader returns the view of the namenode that serves, or nil if none does.
func (n Nodes) Leader(ctx context.Context) *gofspb.ClusterStatus {
	views, _ := n.views(ctx, n.Namenodes) // a silent namenode does not lead
	return leaderOf(views)
}

// Check returns nil if the cluster takes writes and every node has its part in
// them, and otherwise says what is missing.
func (n Nodes) Check(ctx context.Context) error {
	others := slices.DeleteFunc(slices.Clone(n.Others), func(addr string) bool { return slices.Contains(n.Namenodes, addr) })
	views, errs := n.views(ctx, slices.Concat(n.Namenodes, others))
	if err := errors.Join(errs[:len(n.Namenodes)]...); err != nil {
		return err
	}
	leader := leaderOf(views)
	if leader == nil {
		return whyNoLeader(errs)
	}
	for i, view := range views[:len(n.Namenodes)] {
		votes := slices.ContainsFunc(leader.Namenodes, func(member *gofspb.Namenode) bool { return member.Id == view.Self && member.Voter })
		if !votes || view.Leader != leader.Self {
			return fmt.Errorf("the namenode at %s has not joined the leader", n.Namenodes[i])
		}
	}
	for id, addr := range n.Datanodes {
		if err := n.checkDatanode(ctx, leader, id, addr); err != nil {
			return fmt.Errorf("the datanode at %s: %w", addr, err)
		}
	}
	return nil
}

// whyNoLeader takes what each namenode has answered.
func whyNoLeader(errs []error) error {
	silent := 0
	for _, err := range errs {
		if errors.Is(err, fserr.Permission) {
			return err
		} else if err != nil {
			silent++
		}
	}
	if 2*silent >= len(errs) {
		return ErrNoMajority
	}
	return errors.New("no namenode leads")
}

func (n Nodes) checkDatanode(ctx context.Context, leader *gofspb.ClusterStatus, id, addr string) error {
	inService := slices.ContainsFunc(leader.Datanodes, func(status *gofspb.DatanodeStatus) bool {
		node := status.GetNode()
		return (status.Writable || status.Retiring && !status.Dead) && node.GetId() == id && net.JoinHostPort(node.GetHost(), strconv.Itoa(int(node.GetIpcPort()))) == addr
	})
	if !inService {
		return errors.New("the leader gives it no blocks")
	}
	// The leader's word may date from before the node was restarted.
	ctx, cancel := context.WithTimeout(ctx, answerTimeout)
	defer cancel()
	conn, err := auth.Dial(ctx, addr, n.Credential)
	if err != nil {
		return err
	}
	return conn.Close()
}

// views asks every namenode at once. A view is nil if its namenode failed.
func (n Nodes) views(ctx context.Context, addrs []string) ([]*gofspb.ClusterStatus, []error) {
	ctx, cancel := context.WithTimeout(ctx, answerTimeout)
	defer cancel()
	views, errs := make([]*gofspb.ClusterStatus, len(addrs)), make([]error, len(addrs))
	var calls sync.WaitGroup
	for i, addr := range addrs {
		calls.Go(func() {
			client := ipc.NewClient(ipc.ClientConfig{Addrs: []string{addr}, Credential: n.Credential})
			defer client.Close()
			var err error
			if views[i], err = rpc.ClusterStatus.Call(ctx, client, &hadooppb.Empty{}); err != nil {
				errs[i] = fmt.Errorf("the namenode at %s: %w", addr, err)
			}
		})
	}
	calls.Wait()
	return views, errs
}

// leaderOf prefers the later term, since a deposed leader may not know it yet.
func leaderOf(views []*gofspb.ClusterStatus) (leader *gofspb.ClusterStatus) {
	for _, view := range views {
		if view.GetServing() && view.RaftTerm >= leader.GetRaftTerm() {
			leader = view
		}
	}
	return leader
}
