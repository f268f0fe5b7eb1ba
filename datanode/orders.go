package datanode

import (
	"context"
	"errors"
	"sync"

	"gofs/datanode/blockstore"
	"gofs/internal/fserr"
	"gofs/internal/ids"
	"gofs/internal/wire/auth"
	"gofs/internal/wire/ipc"
	"gofs/internal/wire/rpc"
	"gofs/internal/wire/transfer"
	"gofs/proto/gofspb"
	"gofs/proto/hadooppb"
)

// authority keeps orders from a deposed leader, and late ones, from taking effect.
type authority struct {
	// mu is held throughout a deletion, so that none which was accepted is still to
	// come when a later order is told that the replica is here.
	mu           sync.Mutex
	term         uint64
	nextSequence uint64 // of deletions, within term
}

func (s *Server) handleCalls() {
	rpc.InspectReplicas.Handle(s.ipc, s.inspect)
	rpc.DeleteReplicas.Handle(s.ipc, s.delete)
	rpc.CopyReplica.Handle(s.ipc, s.copy)
	rpc.FenceReplica.Handle(s.ipc, s.fence)
	rpc.SealReplica.Handle(s.ipc, s.seal)
	rpc.GetReplicaVisibleLength.Handle(s.ipc, s.visibleLength)
}

// obey returns an error unless the order is this node's to carry out.
func (s *Server) obey(from *gofspb.Authority) error {
	s.authority.mu.Lock()
	defer s.authority.mu.Unlock()
	return s.obeyLocked(from)
}

func (s *Server) obeyLocked(from *gofspb.Authority) error {
	member := s.store.Membership()
	switch {
	case member.Cluster == "":
		return fserr.New(fserr.Retry, "datanode %s has not yet joined a cluster", member.Node)
	case from.GetNode() != member.Node:
		return fserr.New(fserr.Permission, "the order is for datanode %q, and this is %s", from.GetNode(), member.Node)
	case from.GetTerm() < member.Term:
		return fserr.New(fserr.Permission, "the order is from term %d, and datanode %s has seen term %d", from.GetTerm(), member.Node, member.Term)
	default:
		return s.store.Follow(from.GetClusterId(), from.GetTerm())
	}
}

func (s *Server) inspect(ctx context.Context, _ *ipc.Call, order *gofspb.InspectOrder) (*gofspb.InspectReply, error) {
	if err := s.obey(order.Authority); err != nil {
		return nil, err
	}
	look := s.store.Stat
	if order.Verify {
		look = func(block ids.Block) (blockstore.Replica, error) {
			return s.store.Verify(block, func(int) error { return ctx.Err() })
		}
	}
	reply := &gofspb.InspectReply{}
	for _, block := range order.Blocks {
		replica, err := look(ids.Block(block))
		found, err := describeFinding(block, replica, err)
		if err != nil {
			return nil, err
		}
		reply.Replicas = append(reply.Replicas, found)
	}
	return reply, nil
}

// describeFinding is describeReplica for a lookup that may have found nothing.
func describeFinding(block int64, replica blockstore.Replica, err error) (*gofspb.Replica, error) {
	switch {
	case errors.Is(err, blockstore.ErrUnknown):
		return &gofspb.Replica{Block: block, State: gofspb.Replica_UNKNOWN}, nil
	case errors.Is(err, fserr.ReplicaNotFound):
		return &gofspb.Replica{Block: block, State: gofspb.Replica_ABSENT}, nil
	case err != nil:
		return nil, err
	default:
		return describeReplica(replica), nil
	}
}

func describeReplica(replica blockstore.Replica) *gofspb.Replica {
	state := gofspb.Replica_OPEN
	if replica.Corrupt {
		state = gofspb.Replica_CORRUPT
	} else if replica.Finalized {
		state = gofspb.Replica_FINALIZED
	}
	return &gofspb.Replica{
		Block: int64(replica.Block), Stamp: int64(replica.Stamp), Length: replica.Length, State: state, Storage: uint64(replica.Storage),
	}
}

func (s *Server) delete(_ context.Context, _ *ipc.Call, order *gofspb.DeleteOrder) (*hadooppb.Empty, error) {
	a := &s.authority
	a.mu.Lock()
	defer a.mu.Unlock()
	if err := s.obeyLocked(order.Authority); err != nil {
		return nil, err
	}
	if order.Authority.Term == a.term && order.Sequence < a.nextSequence {
		return nil, fserr.New(fserr.Permission, "deletion %d has been overtaken by deletion %d", order.Sequence, a.nextSequence-1)
	}
	a.term, a.nextSequence = order.Authority.Term, order.Sequence+1

	deletions := make([]blockstore.Deletion, len(order.Replicas))
	for i, replica := range order.Replicas {
		deletions[i] = blockstore.Deletion{Block: ids.Block(replica.Block), Stamp: ids.Stamp(replica.Stamp), Storage: ids.Storage(replica.Storage)}
	}
	return &hadooppb.Empty{}, s.store.Delete(deletions)
}

func (s *Server) copy(ctx context.Context, _ *ipc.Call, order *gofspb.CopyOrder) (*hadooppb.Empty, error) {
	if err := s.obey(order.Authority); err != nil {
		return nil, err
	}
	replica, err := s.store.Read(ids.Block(order.Block.GetId()))
	if err != nil {
		return nil, err
	}
	defer replica.Close()
	if !replica.Finalized || replica.Stamp != ids.Stamp(order.Block.GetStamp()) || replica.Length != order.Block.GetLength() {
		return nil, fserr.New(fserr.ReplicaNotFound, "this datanode has no finalized replica of %s with stamp %d and %d bytes",
			replica.Block, order.Block.GetStamp(), order.Block.GetLength())
	}
	s.transfers.Add(1)
	defer s.transfers.Add(-1)
	return &hadooppb.Empty{}, s.copyTo(ctx, transfer.Pipeline{Nodes: order.Targets}, replica, order.BytesPerSecond)
}

func (s *Server) fence(_ context.Context, _ *ipc.Call, order *gofspb.FenceOrder) (*gofspb.Replica, error) {
	if err := s.obey(order.Authority); err != nil {
		return nil, err
	}
	replica, err := s.store.Fence(ids.Block(order.Block), ids.Stamp(order.NewStamp))
	return describeFinding(order.Block, replica, err)
}

func (s *Server) seal(_ context.Context, _ *ipc.Call, order *gofspb.SealOrder) (*gofspb.Replica, error) {
	if err := s.obey(order.Authority); err != nil {
		return nil, err
	}
	replica, err := s.store.Seal(ids.Block(order.Block), ids.Stamp(order.NewStamp), order.Length)
	return describeReplica(replica), err
}

// visibleLength tells a reader how much of an unfinished block there is to read.
func (s *Server) visibleLength(_ context.Context, call *ipc.Call, request *hadooppb.VisibleLengthRequest) (*hadooppb.VisibleLengthReply, error) {
	block := ids.Block(request.Block.GetId())
	if call.Caller.Rank < auth.Node {
		if err := s.options.Keys.CheckBlockToken(call.Caller.Token, block, auth.Read); err != nil {
			return nil, err
		}
	}
	replica, err := s.store.Stat(block)
	if err == nil {
		err = checkCurrent(replica, ids.Stamp(request.Block.GetStamp()))
	}
	return &hadooppb.VisibleLengthReply{Length: &replica.Visible}, err
}
