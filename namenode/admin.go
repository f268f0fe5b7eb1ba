package namenode

import (
	"context"
	"slices"
	"time"

	"gofs/internal/fserr"
	"gofs/internal/ids"
	"gofs/internal/wire/ipc"
	"gofs/internal/wire/rpc"
	"gofs/namenode/namespace"
	"gofs/namenode/placement"
	"gofs/proto/gofspb"
	"gofs/proto/hadooppb"
	"gofs/proto/metapb"
)

func (s *Server) handleAdmin() {
	rpc.ClusterStatus.Handle(s.ipc, s.clusterStatus)
	rpc.LeaderStatus.Handle(s.ipc, s.clusterStatus)
	rpc.ListDatanodes.Handle(s.ipc, func(ctx context.Context, call *ipc.Call, request *hadooppb.Empty) (*gofspb.ClusterStatus, error) {
		s.awaitDatanodes(ctx)
		return s.clusterStatus(ctx, call, request)
	})
	rpc.SetSafeMode.Handle(s.ipc, s.setSafeMode)
	rpc.ChangeDatanode.Handle(s.ipc, s.changeDatanode)
	rpc.Balance.Handle(s.ipc, func(ctx context.Context, _ *ipc.Call, request *gofspb.BalanceRequest) (*gofspb.BalanceReply, error) {
		return reignOf(ctx).keeper.Balance(ctx, request.Threshold)
	})
	rpc.CountDependents.Handle(s.ipc, func(ctx context.Context, _ *ipc.Call, node *gofspb.Datanode) (*gofspb.Dependents, error) {
		return reignOf(ctx).keeper.Dependents(ctx, node.Id)
	})
	handleRead(s, rpc.GetDatanodeReport, s.getDatanodeReport)
}

func requireSuperuser(view *namespace.View) error {
	if view.IsSuperuser() {
		return nil
	}
	return fserr.New(fserr.Permission, "Permission denied: only the superuser, %s, may do this", view.Superblock().Superuser)
}

func (s *Server) clusterStatus(context.Context, *ipc.Call, *hadooppb.Empty) (*gofspb.ClusterStatus, error) {
	return s.Status()
}

// Status returns this namenode's own view of the cluster. Its cost does not
// depend on the number of files.
func (s *Server) Status() (*gofspb.ClusterStatus, error) {
	status := &gofspb.ClusterStatus{Self: s.store.ID(), Leader: s.store.Leader().ID, AppliedIndex: s.store.AppliedIndex(), RaftTerm: s.store.Term()}
	status.HttpAddress = s.httpAddress()
	if r := s.reigns.current.Load(); r != nil {
		status.Serving, status.Repair = true, r.keeper.Repair()
	}
	for _, member := range s.store.Members() {
		status.Namenodes = append(status.Namenodes, &gofspb.Namenode{Id: member.ID, Address: member.Addr, Voter: member.Voter})
	}
	return status, s.records.Peek(func(view *namespace.View) {
		status.ClusterId, status.Datanodes = view.Superblock().GetClusterId(), s.datanodes(view)
		status.Contents, status.SafeMode = view.Contents(), view.Superblock().GetSafeMode()
	})
}

func (s *Server) datanodes(view *namespace.View) []*gofspb.DatanodeStatus {
	nodes := s.registry.Status()
	for _, node := range nodes {
		node.Drained = node.Retiring && !slices.ContainsFunc(node.Storages, func(storage *gofspb.Storage) bool {
			return view.HoldsBlocks(ids.Storage(storage.Id))
		})
	}
	return nodes
}

func (s *Server) getDatanodeReport(r reading, request *hadooppb.DatanodeReportRequest) (*hadooppb.DatanodeReportReply, error) {
	reply := new(hadooppb.DatanodeReportReply)
	for _, node := range s.datanodes(r.View) {
		selected := map[hadooppb.DatanodeReportRequest_Selection]bool{
			hadooppb.DatanodeReportRequest_ALL:             true,
			hadooppb.DatanodeReportRequest_LIVE:            !node.Dead,
			hadooppb.DatanodeReportRequest_DEAD:            node.Dead,
			hadooppb.DatanodeReportRequest_DECOMMISSIONING: node.Retiring && !node.Drained,
		}
		if !selected[request.GetSelection()] {
			continue
		}
		info := placement.Describe(&gofspb.Heartbeat{Node: node.Node, Storages: node.Storages}, time.UnixMilli(node.LastContactMs))
		if node.Drained {
			info.AdminState = hadooppb.DatanodeInfo_DECOMMISSIONED.Enum()
		} else if node.Retiring {
			info.AdminState = hadooppb.DatanodeInfo_DECOMMISSIONING.Enum()
		}
		reply.Datanodes = append(reply.Datanodes, info)
	}
	return reply, requireSuperuser(r.View)
}

func (s *Server) setSafeMode(ctx context.Context, call *ipc.Call, request *hadooppb.SafeModeRequest) (*hadooppb.BoolReply, error) {
	asking := request.GetAction() == hadooppb.SafeModeRequest_GET
	var on bool
	err := s.records.viewFor(ctx, call, func(view *namespace.View) error {
		if on = view.Superblock().SafeMode; asking {
			return nil
		}
		return requireSuperuser(view)
	})
	if err == nil && !asking {
		on = request.GetAction() == hadooppb.SafeModeRequest_ENTER
		_, err = s.records.Submit(ctx, &metapb.Command{Op: &metapb.Command_SetSafeMode{SetSafeMode: on}})
		s.ipc.Audit(call, request, nil, err)
	}
	return &hadooppb.BoolReply{Result: &on}, err
}

func (s *Server) changeDatanode(ctx context.Context, _ *ipc.Call, change *gofspb.DatanodeChange) (*hadooppb.Empty, error) {
	alive := slices.ContainsFunc(s.registry.Status(), func(node *gofspb.DatanodeStatus) bool { return node.Node.Id == change.Id && !node.Dead })
	if alive && !change.EvenAlive && change.Action == gofspb.DatanodeChange_FORGET {
		return nil, fserr.New(fserr.InvalidArgument, "datanode %s is not dead; stop it, and wait until it counts as dead", change.Id)
	}
	if _, err := s.records.Submit(ctx, &metapb.Command{Op: &metapb.Command_ChangeDatanode{ChangeDatanode: change}}); err != nil {
		return nil, err
	}
	if change.Action == gofspb.DatanodeChange_FORGET {
		if err := s.dismiss(ctx, change.Id); err != nil {
			return nil, err
		}
	}
	return nil, s.records.Peek(s.registry.Expect)
}
