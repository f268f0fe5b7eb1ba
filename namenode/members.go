package namenode

import (
	"context"
	"slices"
	"time"

	"gofs/internal/fserr"
	"gofs/internal/wire/auth"
	"gofs/internal/wire/ipc"
	"gofs/internal/wire/rpc"
	"gofs/namenode/metastore"
	"gofs/namenode/uptime"
	"gofs/proto/gofspb"
	"gofs/proto/hadooppb"
)

const (
	membershipInterval = 50 * time.Millisecond
	joinTimeout        = 10 * time.Second
	probeTimeout       = time.Second
)

func (s *Server) handleMembership() {
	rpc.RemoveNamenode.Handle(s.ipc, s.removeNamenode)
	rpc.AddNamenode.Handle(s.ipc, s.addNamenode)
}

func (s *Server) isMember(id string) bool {
	return slices.ContainsFunc(s.store.Members(), func(m metastore.Member) bool { return m.ID == id })
}

// addNamenode gives a vote only to a member, or a removed node could take its own back.
func (s *Server) addNamenode(ctx context.Context, call *ipc.Call, joiner *gofspb.Namenode) (*hadooppb.Empty, error) {
	if joiner.Voter && !s.isMember(joiner.Id) {
		return nil, fserr.New(fserr.InvalidArgument, "%s is not in the group; join with an empty directory", joiner.Id)
	}
	if err := s.enroll(ctx, call.Caller.Grant.Host, joiner.Id, joiner.Address); err != nil {
		return nil, err
	}
	before := s.store.Members()
	if err := s.store.Admit(ctx, metastore.Member{ID: joiner.Id, Addr: joiner.Address, Voter: joiner.Voter}); err != nil {
		return nil, err
	}
	for _, old := range before {
		if old.Addr == joiner.Address && !s.isMember(old.ID) {
			return nil, s.supersede(ctx, call.Caller.Grant.Host, old.ID, old.Addr)
		}
	}
	return nil, nil
}

// removeNamenode refuses to leave a group that could elect no leader.
func (s *Server) removeNamenode(ctx context.Context, _ *ipc.Call, leaver *gofspb.Namenode) (*hadooppb.Empty, error) {
	voters, reachable := 0, 0
	for _, member := range s.store.Members() {
		if member.Voter && member.ID != leaver.Id {
			voters++
			if status, _ := s.probe(ctx, member); status != nil {
				reachable++
			}
		}
	}
	if voters == 0 {
		return nil, fserr.New(fserr.InvalidArgument, "%s is the only namenode; add another before removing it", leaver.Id)
	}
	if reachable <= voters/2 {
		return nil, fserr.New(fserr.InvalidArgument, "without %s the cluster would stop: of the %d namenodes left, %d answer", leaver.Id, voters, reachable)
	}
	if err := s.store.Remove(ctx, leaver.Id); err != nil {
		return nil, err
	}
	// If that was this node, the call goes on to the next leader.
	return nil, s.dismiss(ctx, leaver.Id)
}

// probe returns a member's own view, or nil if it does not answer.
func (s *Server) probe(ctx context.Context, member metastore.Member) (*gofspb.ClusterStatus, error) {
	ctx, cancel := context.WithTimeout(ctx, probeTimeout)
	defer cancel()
	status, err := rpc.ClusterStatus.Call(ctx, s.forward.client(member.Addr), nil)
	if err != nil || status.Self != member.ID {
		return nil, err
	}
	return status, nil
}

// isDisowned says whether the group has gone on without this node. The entry
// that removes a node need not reach it: all that it sees is a silent leader.
func (s *Server) isDisowned(ctx context.Context, members []metastore.Member) bool {
	return slices.ContainsFunc(members, func(member metastore.Member) bool {
		if member.ID == s.store.ID() || member.Addr == metastore.UnknownAddr {
			return false
		}
		status, err := s.probe(ctx, member)
		return auth.IsRemoved(err) || status.GetServing() && status.RaftTerm >= s.store.Term() &&
			!slices.ContainsFunc(status.Namenodes, func(n *gofspb.Namenode) bool { return n.Id == s.store.ID() })
	})
}

// memberAddrs returns where the namenodes are, this one first.
func (s *Server) memberAddrs() []string {
	addrs := []string{s.Addr()}
	for _, member := range s.store.Members() {
		if member.ID != s.store.ID() && member.Addr != metastore.UnknownAddr {
			addrs = append(addrs, member.Addr)
		}
	}
	return addrs
}

// keepMembership sees to it that the group knows this node, as a voter and at
// its present address. A new node is first added without a vote, and asks for
// one when that entry reaches it, for then it has caught up. If the group drops
// this node, removed is closed.
func (s *Server) keepMembership(ctx context.Context, removed chan<- struct{}) {
	var lastProbe time.Time
	wasMember := false
	uptime.Every(ctx, membershipInterval, func() {
		s.adoptPolicy()
		members := s.store.Members()
		self := slices.IndexFunc(members, func(m metastore.Member) bool { return m.ID == s.store.ID() })
		leader, catchingUp := s.store.Leader(), self >= 0 && !members[self].Voter
		// A leader must stay until it has committed its own removal.
		dropped := self < 0 && wasMember && leader.Reign == nil
		if !dropped && !catchingUp && leader.ID == "" && time.Since(lastProbe) > probeTimeout {
			dropped, lastProbe = s.isDisowned(ctx, members), time.Now()
		}
		if dropped {
			close(removed)
			<-ctx.Done()
			return
		}
		if self >= 0 && s.options.OnNamenodes != nil {
			s.options.OnNamenodes(s.memberAddrs())
		}
		wasMember = wasMember || self >= 0 && members[self].Voter
		if self < 0 && len(members) > 0 || self >= 0 && members[self].Voter && members[self].Addr == s.Addr() {
			return // all is well, or we are on our way in or out
		}
		if len(members) == 1 {
			return // a group of one records its own address when it is elected
		}
		// An election can undo the entry that added us, and then no leader calls.
		vote := self >= 0 && (!catchingUp || leader.ID != "")
		err := s.askToJoin(ctx, &gofspb.Namenode{Id: s.store.ID(), Address: s.Addr(), Voter: vote})
		if err != nil && ctx.Err() == nil {
			s.log.Warn("cannot join the other namenodes yet", "error", err)
		}
	})
}

func (s *Server) askToJoin(ctx context.Context, self *gofspb.Namenode) (err error) {
	for _, addr := range slices.Concat(s.memberAddrs()[1:], s.options.Join) {
		ctx, cancel := context.WithTimeout(ctx, joinTimeout)
		_, err = rpc.AddNamenode.Call(ctx, s.forward.client(addr), self)
		cancel()
		if err == nil {
			break
		}
	}
	return err
}
