package namenode

import (
	"context"

	"gofs/internal/wire/ipc"
	"gofs/internal/wire/rpc"
	"gofs/namenode/namespace"
	"gofs/proto/gofspb"
	"gofs/proto/hadooppb"
	"gofs/proto/metapb"
)

// handleChange answers a method whose request is a command as it stands.
func handleChange[Request, Reply any](s *Server, method ipc.Method[Request, Reply], reply func(*metapb.Result) *Reply, command func(*Request) *metapb.Command) {
	method.Handle(s.ipc, func(ctx context.Context, call *ipc.Call, request *Request) (*Reply, error) {
		result, err := s.records.submitFor(ctx, call, command(request))
		if err != nil {
			return nil, err
		}
		return reply(result), nil
	})
}

func nothing(*metapb.Result) *hadooppb.Empty { return nil }

func done(result *metapb.Result) *hadooppb.BoolReply {
	return &hadooppb.BoolReply{Result: &result.Done}
}

func (s *Server) handleChanges() {
	handleChange(s, rpc.Mkdirs, done, func(r *hadooppb.MkdirsRequest) *metapb.Command {
		return &metapb.Command{Op: &metapb.Command_Mkdirs{Mkdirs: r}}
	})
	handleChange(s, rpc.Rename, done, func(r *hadooppb.RenameRequest) *metapb.Command {
		return &metapb.Command{Op: &metapb.Command_Rename{Rename: r}}
	})
	handleChange(s, rpc.Rename2, nothing, func(r *hadooppb.Rename2Request) *metapb.Command {
		return &metapb.Command{Op: &metapb.Command_Rename2{Rename2: r}}
	})
	handleChange(s, rpc.Delete, done, func(r *hadooppb.DeleteRequest) *metapb.Command {
		return &metapb.Command{Op: &metapb.Command_Delete{Delete: r}}
	})
	handleChange(s, rpc.SetPermission, nothing, func(r *hadooppb.SetPermissionRequest) *metapb.Command {
		return &metapb.Command{Op: &metapb.Command_SetPermission{SetPermission: r}}
	})
	handleChange(s, rpc.SetOwner, nothing, func(r *hadooppb.SetOwnerRequest) *metapb.Command {
		return &metapb.Command{Op: &metapb.Command_SetOwner{SetOwner: r}}
	})
	handleChange(s, rpc.SetTimes, nothing, func(r *hadooppb.SetTimesRequest) *metapb.Command {
		return &metapb.Command{Op: &metapb.Command_SetTimes{SetTimes: r}}
	})
	handleChange(s, rpc.SetReplication, done, func(r *hadooppb.SetReplicationRequest) *metapb.Command {
		return &metapb.Command{Op: &metapb.Command_SetReplication{SetReplication: r}}
	})
	handleChange(s, rpc.Concat, nothing, func(r *hadooppb.ConcatRequest) *metapb.Command {
		return &metapb.Command{Op: &metapb.Command_Concat{Concat: r}}
	})
	handleChange(s, rpc.AbandonBlock, nothing, func(r *hadooppb.AbandonBlockRequest) *metapb.Command {
		return &metapb.Command{Op: &metapb.Command_AbandonBlock{AbandonBlock: r}}
	})
	handleChange(s, rpc.Fsync, nothing, func(r *hadooppb.FsyncRequest) *metapb.Command {
		return &metapb.Command{Op: &metapb.Command_Fsync{Fsync: r}}
	})
	handleChange(s, rpc.Complete, done, func(r *hadooppb.CompleteRequest) *metapb.Command {
		return &metapb.Command{Op: &metapb.Command_Complete{Complete: r}}
	})
	handleChange(s, rpc.PublishUpload, nothing, func(r *gofspb.PublishUploadRequest) *metapb.Command {
		return &metapb.Command{Op: &metapb.Command_PublishUpload{PublishUpload: r}}
	})
	handleChange(s, rpc.AbortUpload, nothing, func(r *gofspb.AbortUploadRequest) *metapb.Command {
		return &metapb.Command{Op: &metapb.Command_AbortUpload{AbortUpload: r}}
	})
	rpc.MakeHome.Handle(s.ipc, s.makeHome)
}

// makeHome looks first, since clients ask far more often than a home is missing.
func (s *Server) makeHome(ctx context.Context, call *ipc.Call, request *hadooppb.Empty) (*hadooppb.Empty, error) {
	err := s.records.viewFor(ctx, call, func(view *namespace.View) error {
		_, err := view.Stat(namespace.HomeOf(call.Caller.User))
		return err
	})
	if err != nil {
		_, err = s.records.submitFor(ctx, call, &metapb.Command{Op: &metapb.Command_MakeHome{MakeHome: request}})
		if err == nil {
			s.ipc.Audit(call, &hadooppb.PathRequest{Path: new(namespace.HomeOf(call.Caller.User))}, nil, nil)
		}
	}
	return nil, err
}
