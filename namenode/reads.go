package namenode

import (
	"context"
	"errors"
	"math"
	"time"

	"gofs/internal/config"
	"gofs/internal/fserr"
	"gofs/internal/wire/auth"
	"gofs/internal/wire/ipc"
	"gofs/internal/wire/rpc"
	"gofs/namenode/namespace"
	"gofs/namenode/placement"
	"gofs/proto/gofspb"
	"gofs/proto/hadooppb"
	"gofs/proto/metapb"
)

const (
	// listingPage bounds both the entries of one reply and their blocks.
	listingPage = 1000

	// What HDFS tells clients, which they need for sizing buffers.
	stockPacketSize = 64 << 10
	stockBufferSize = 4 << 10
)

// reading is a call that only reads, with the state that it sees.
type reading struct {
	*namespace.View
	locate locator
}

// handleRead answers a method from one state, which is never stale.
func handleRead[Request, Reply any](s *Server, method ipc.Method[Request, Reply], read func(reading, *Request) (*Reply, error)) {
	method.Handle(s.ipc, func(ctx context.Context, call *ipc.Call, request *Request) (reply *Reply, err error) {
		err = s.records.viewFor(ctx, call, func(view *namespace.View) (err error) {
			reply, err = read(reading{view, s.locator(ctx, call, auth.Read)}, request)
			return err
		})
		return reply, err
	})
}

func (s *Server) locator(ctx context.Context, call *ipc.Call, access auth.Access) locator {
	return locator{server: s, clusterID: reignOf(ctx).clusterID, host: call.Host, grant: call.Caller.Grant, access: access}
}

func (s *Server) handleReads() {
	handleRead(s, rpc.GetFileInfo, getFileInfo)
	handleRead(s, rpc.GetFileLinkInfo, getFileInfo)
	handleRead(s, rpc.GetLocatedFileInfo, getLocatedFileInfo)
	handleRead(s, rpc.GetListing, getListing)
	handleRead(s, rpc.GetBlockLocations, getBlockLocations)
	handleRead(s, rpc.GetContentSummary, getContentSummary)
	handleRead(s, rpc.GetQuotaUsage, getQuotaUsage)
	handleRead(s, rpc.CheckAccess, checkAccess)
	handleRead(s, rpc.IsFileClosed, isFileClosed)
	rpc.GetServerDefaults.Handle(s.ipc, s.getServerDefaults)
	rpc.GetFsStats.Handle(s.ipc, s.getFsStats)
}

// statusFailure follows HDFS, where only the superuser is told that nothing is below a file.
func (r reading) statusFailure(err error) error {
	if errors.Is(err, fserr.NotFound) && r.IsSuperuser() {
		return nil
	}
	return namespace.AbsentIsFine(err)
}

func getFileInfo(r reading, request *hadooppb.PathRequest) (*hadooppb.StatusReply, error) {
	inode, err := r.Stat(request.GetPath())
	if err != nil {
		return nil, r.statusFailure(err)
	}
	return &hadooppb.StatusReply{Status: describeInode(inode, "")}, nil
}

func getLocatedFileInfo(r reading, request *hadooppb.LocatedStatusRequest) (*hadooppb.StatusReply, error) {
	inode, err := r.Stat(request.GetPath())
	if err == nil && inode.File != nil && request.GetWithTokens() && !r.MayRead(inode) {
		_, err = r.Open(request.GetPath())
	}
	if err != nil {
		return nil, r.statusFailure(err)
	}
	return &hadooppb.StatusReply{Status: r.located(inode, "")}, nil
}

// located describes an inode with its blocks. Being able to list a file gives
// no right to read it, so only a caller that has one gets tokens.
func (r reading) located(inode *metapb.Inode, name string) *hadooppb.FileStatus {
	status := describeInode(inode, name)
	if inode.File != nil {
		if !r.MayRead(inode) {
			r.locate.access = 0
		}
		status.Locations = r.locate.blocks(r.View, inode, 0, math.MaxInt64)
	}
	return status
}

func getListing(r reading, request *hadooppb.ListingRequest) (*hadooppb.ListingReply, error) {
	children, err := r.List(request.GetPath(), string(request.StartAfter))
	if err != nil {
		return nil, namespace.AbsentIsFine(err)
	}
	listing := &hadooppb.Listing{Remaining: new(int32(0))}
	blocks := 0
	for inode := range children {
		if len(listing.Entries) == listingPage || blocks >= listingPage {
			*listing.Remaining = 1 // clients only ask whether there is more
			break
		}
		if !request.GetWithLocations() {
			listing.Entries = append(listing.Entries, describeInode(inode, inode.Name))
			continue
		}
		status := r.located(inode, inode.Name)
		listing.Entries, blocks = append(listing.Entries, status), blocks+len(status.Locations.GetBlocks())
	}
	return &hadooppb.ListingReply{Listing: listing}, nil
}

func getBlockLocations(r reading, request *hadooppb.LocationsRequest) (*hadooppb.LocationsReply, error) {
	if request.GetOffset() < 0 || request.GetLength() < 0 {
		return nil, fserr.New(fserr.InvalidArgument, "%s: an offset or length cannot be negative", request.GetPath())
	}
	file, err := r.Open(request.GetPath())
	if err != nil {
		return nil, err
	}
	return &hadooppb.LocationsReply{Locations: r.locate.blocks(r.View, file, request.GetOffset(), request.GetLength())}, nil
}

func getContentSummary(r reading, request *hadooppb.PathRequest) (*hadooppb.ContentSummaryReply, error) {
	totals, quota, err := r.Summarize(request.GetPath())
	if err != nil {
		return nil, err
	}
	return &hadooppb.ContentSummaryReply{Summary: &hadooppb.ContentSummary{
		Length: &totals.Length, Files: &totals.Files, Directories: &totals.Directories, Space: &totals.Space,
		NameQuota: &quota.Names, SpaceQuota: &quota.Space,
	}}, nil
}

func getQuotaUsage(r reading, request *hadooppb.PathRequest) (*hadooppb.QuotaUsageReply, error) {
	reply, err := getContentSummary(r, request)
	if err != nil {
		return nil, err
	}
	summary := reply.Summary
	return &hadooppb.QuotaUsageReply{Usage: &hadooppb.QuotaUsage{
		Names: new(summary.GetFiles() + summary.GetDirectories()), Space: summary.Space,
		NameQuota: summary.NameQuota, SpaceQuota: summary.SpaceQuota,
	}}, nil
}

func checkAccess(r reading, request *hadooppb.CheckAccessRequest) (*hadooppb.Empty, error) {
	_, err := r.Access(request.GetPath(), request.GetAccess())
	return nil, err
}

func isFileClosed(r reading, request *hadooppb.PathRequest) (*hadooppb.BoolReply, error) {
	inode, err := r.Stat(request.GetPath())
	err = leaseQueryFailure(request.GetPath(), inode, err)
	return &hadooppb.BoolReply{Result: new(inode.GetFile().GetLease() == nil)}, err
}

func (s *Server) getServerDefaults(context.Context, *ipc.Call, *hadooppb.Empty) (*hadooppb.ServerDefaultsReply, error) {
	settings := s.options.Settings
	replication, set := config.Replication.Lookup(settings)
	if s.options.FitReplication && !set {
		replication = min(replication, max(1, s.registry.Count()))
	}
	trashMinutes := (config.TrashInterval.Get(settings) + time.Minute - 1) / time.Minute
	return &hadooppb.ServerDefaultsReply{Defaults: &hadooppb.ServerDefaults{
		BlockSize: new(config.BlockSize.Get(settings)), Replication: new(int32(replication)), TrashMinutes: new(int64(trashMinutes)),
		BytesPerChecksum: new(int32(config.ChunkSize)), ChecksumType: hadooppb.ChecksumType_CHECKSUM_CRC32C.Enum(),
		PacketSize: new(int32(stockPacketSize)), BufferSize: new(int32(stockBufferSize)),
	}}, nil
}

func (s *Server) getFsStats(ctx context.Context, _ *ipc.Call, _ *hadooppb.Empty) (*hadooppb.FsStatsReply, error) {
	var storages []*gofspb.Storage
	for _, node := range s.registry.Status() {
		if !node.Dead {
			storages = append(storages, node.Storages...)
		}
	}
	space, repair := placement.SumSpace(storages), reignOf(ctx).keeper.Repair()
	return &hadooppb.FsStatsReply{
		Capacity: &space.Capacity, Used: &space.Used, Remaining: &space.Remaining,
		UnderReplicated: &repair.UnderReplicated, Corrupt: &repair.Corrupt, Missing: &repair.Missing,
	}, nil
}
