package namenode

import (
	"context"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"gofs/internal/fserr"
	"gofs/namenode/metastore"
	"gofs/namenode/namespace"
	"gofs/namenode/placement"
	"gofs/namenode/uptime"
	"gofs/proto/hadooppb"
	"gofs/proto/metapb"
)

const reapInterval = 100 * time.Millisecond

// reign is the soft state of one spell as the leader.
type reign struct {
	clusterID string
	term      uint64
	keeper    *placement.Keeper
	leases    *leases
}

// reigns holds the current reign, which is nil unless this node is serving.
type reigns struct {
	current atomic.Pointer[reign]
	changed atomic.Pointer[chan struct{}] // closed when current is next set
}

func (r *reigns) set(current *reign) {
	r.current.Store(current)
	if old := r.changed.Swap(new(make(chan struct{}))); old != nil {
		close(*old)
	}
}

type reignKey struct{}

// reignOf returns the reign that a call was routed under.
func reignOf(ctx context.Context) *reign { return ctx.Value(reignKey{}).(*reign) }

func (s *Server) leadWhenElected(ctx context.Context) {
	for ctx.Err() == nil {
		leader := s.store.Leader()
		if leader.Reign != nil {
			s.lead(ctx, leader.Reign)
		}
		select {
		case <-leader.Current.Done():
		case <-ctx.Done():
		}
	}
}

// lead serves as the leader until either context ends.
func (s *Server) lead(ctx, elected context.Context) {
	ctx, abdicate := context.WithCancel(ctx)
	defer abdicate()
	defer context.AfterFunc(elected, abdicate)()

	r, err := s.beginReign(ctx)
	for err != nil {
		if fserr.KindOf(err) != fserr.Standby && ctx.Err() == nil {
			s.log.Error("elected, but cannot serve", "error", err)
		}
		select {
		case <-ctx.Done():
			return
		case <-time.After(time.Second):
			r, err = s.beginReign(ctx)
		}
	}
	s.log.Info("leading the cluster", "cluster", r.clusterID, "term", r.term)
	s.reigns.set(r)

	var work sync.WaitGroup
	work.Go(func() { r.keeper.Run(ctx) })
	work.Go(func() { r.leases.run(ctx) })
	work.Go(func() { s.logHealth(ctx, r) })
	work.Go(func() { uptime.Every(ctx, reapInterval, func() { s.reap(ctx) }) })
	for _, duty := range s.duties {
		work.Go(func() { duty(ctx, r.term) })
	}
	<-ctx.Done()
	s.reigns.set(nil)
	work.Wait()
}

// beginReign commits a first command. Once that is applied, so is all that
// earlier leaders acknowledged.
func (s *Server) beginReign(ctx context.Context) (*reign, error) {
	// The others must know where to find us before any of them joins or forwards.
	self := metastore.Member{ID: s.store.ID(), Addr: s.Addr(), Voter: true}
	if !slices.Contains(s.store.Members(), self) {
		if err := s.store.Admit(ctx, self); err != nil {
			return nil, err
		}
	}
	result, err := s.records.Submit(ctx, &metapb.Command{Op: &metapb.Command_BeginTerm{BeginTerm: &hadooppb.Empty{}}})
	if err != nil {
		return nil, err
	}
	super := result.Superblock
	s.adoptPolicy()
	if err := s.enrollSelf(ctx); err != nil {
		return nil, err
	}
	if err := s.records.Peek(s.registry.Expect); err != nil {
		return nil, err
	}
	keeper := placement.NewKeeper(placement.KeeperOptions{
		Registry: s.registry, Records: s.records, Keys: s.options.Keys, Settings: s.options.Settings, Log: s.log, Superblock: super,
	})
	return &reign{clusterID: super.ClusterId, term: super.Term, keeper: keeper, leases: s.newLeases(keeper)}, nil
}

// reap frees deleted trees, a little per command so that other calls get their turn.
func (s *Server) reap(ctx context.Context) {
	for more := false; s.records.Peek(func(view *namespace.View) { more = view.HasOrphans() }) == nil && more; {
		if _, err := s.records.Submit(ctx, &metapb.Command{Op: &metapb.Command_Reap{Reap: &hadooppb.Empty{}}}); err != nil {
			return
		}
	}
}
