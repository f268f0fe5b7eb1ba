package namenode

import (
	"context"

	"google.golang.org/protobuf/proto"

	"gofs/internal/fserr"
	"gofs/internal/wire/ipc"
	"gofs/internal/wire/rpc"
	"gofs/namenode/namespace"
	"gofs/proto/gofspb"
	"gofs/proto/hadooppb"
	"gofs/proto/metapb"
)

func (s *Server) handleDatanodes() {
	rpc.Heartbeat.Handle(s.ipc, s.heartbeat)
	rpc.Report.Handle(s.ipc, s.report)
}

func (s *Server) heartbeat(ctx context.Context, call *ipc.Call, beat *gofspb.Heartbeat) (*gofspb.HeartbeatReply, error) {
	if beat.Node.GetId() == "" {
		return nil, fserr.New(fserr.InvalidArgument, "a heartbeat must name its datanode")
	}
	reply := new(gofspb.HeartbeatReply)
	var recorded *metapb.Datanode
	err := s.records.Peek(func(view *namespace.View) {
		reply.ClusterId, recorded = view.Superblock().GetClusterId(), view.Datanode(beat.Node.Id)
	})
	if err != nil || reply.ClusterId == "" {
		return nil, fserr.New(fserr.Standby, "this namenode has not joined its cluster yet")
	}
	if beat.ClusterId != "" && beat.ClusterId != reply.ClusterId {
		return reply, nil // the datanode will see that it has the wrong cluster, and stop
	}
	reply.Namenodes = s.memberAddrs()
	if beat.PolicyVersion < s.options.Keys.Policy().GetVersion() {
		if reply.Charter, err = s.options.Keys.CharterFor(call.Caller); err != nil {
			return nil, err
		}
	}

	// A node is recorded before it can be chosen, so that no block is ever on a
	// storage that the next leader has not heard of.
	current := &metapb.Datanode{Node: beat.Node, Retiring: recorded.GetRetiring()}
	for _, storage := range beat.Storages {
		current.Storages = append(current.Storages, storage.Id)
	}
	if r := s.reigns.current.Load(); r != nil {
		if err := s.enroll(ctx, call.Caller.Grant.Host, beat.Node.Id, beat.Node.Host); err != nil {
			return nil, err
		}
		if !proto.Equal(recorded, current) {
			if _, err := s.records.Submit(ctx, &metapb.Command{Op: &metapb.Command_RegisterDatanode{RegisterDatanode: current}}); err != nil {
				return nil, err
			}
			s.log.Info("datanode registered", "id", beat.Node.Id, "host", beat.Node.Host, "port", beat.Node.TransferPort)
		}
		reply.Term = r.term
	} else if recorded == nil {
		return reply, nil
	}
	reply.SendReport = s.registry.Heard(beat)
	return reply, nil
}

func (s *Server) report(ctx context.Context, _ *ipc.Call, report *gofspb.Report) (*hadooppb.Empty, error) {
	r := reignOf(ctx)
	if report.ClusterId != r.clusterID {
		return nil, fserr.New(fserr.InvalidArgument, "datanode %s belongs to cluster %s, not to %s", report.Node, report.ClusterId, r.clusterID)
	}
	return nil, r.keeper.Report(ctx, report)
}
