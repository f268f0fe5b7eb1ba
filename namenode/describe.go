package namenode

import (
	"math"

	"gofs/internal/ids"
	"gofs/internal/wire/auth"
	"gofs/namenode/namespace"
	"gofs/namenode/placement"
	"gofs/proto/hadooppb"
	"gofs/proto/metapb"
)

// How records look to clients.

func describeInode(inode *metapb.Inode, name string) *hadooppb.FileStatus {
	kind := hadooppb.FileStatus_FILE
	if inode.Directory != nil {
		kind = hadooppb.FileStatus_DIRECTORY
	}
	file := inode.File
	status := &hadooppb.FileStatus{
		Type: &kind, Name: append([]byte{}, name...), FileId: &inode.Id,
		Permission: &hadooppb.Permission{Bits: &inode.Mode}, Owner: &inode.Owner, Group: &inode.Group,
		ModifiedMs: &inode.ModifiedMs, AccessedMs: &inode.AccessedMs,
		Length: new(file.GetLength()), Replication: new(file.GetReplication()), BlockSize: new(file.GetBlockSize()),
		Children: new(int32(min(inode.Directory.GetChildren(), math.MaxInt32))),
	}
	if len(inode.Acl) > 0 {
		status.Permission.Bits, status.Flags = new(inode.Mode|hadooppb.ACLBit), new(uint32(hadooppb.HasACL))
	}
	return status
}

// locator describes blocks to one client.
type locator struct {
	server    *Server
	clusterID string
	host      string
	grant     auth.Grant
	// access is what the block tokens allow; with none they are left empty.
	access auth.Access
}

// blocks describes those of a file that overlap a range.
func (l locator) blocks(view *namespace.View, file *metapb.Inode, offset, length int64) *hadooppb.LocatedBlocks {
	located := &hadooppb.LocatedBlocks{FileLength: &file.File.Length, Open: new(file.File.Lease != nil), LastComplete: new(true)}
	last := view.Block(ids.Block(file.File.LastBlock))
	if last == nil {
		return located
	}
	located.Last = l.forReading(last)
	growing := last.Open && !last.Truncating
	if growing {
		located.FileLength, located.LastComplete = &last.Offset, new(false)
	}
	if offset >= file.File.Length && !growing {
		return located
	}
	for block := range view.BlocksOf(file, offset) {
		// Subtracting, since offset+length may overflow.
		if block.Offset-offset >= length && len(located.Blocks) > 0 {
			break
		}
		if block.Id == last.Id {
			located.Blocks = append(located.Blocks, located.Last)
		} else {
			located.Blocks = append(located.Blocks, l.forReading(block))
		}
	}
	return located
}

// forReading offers bad replicas only if there is no other: some of their bytes
// may still be good, and readers check.
func (l locator) forReading(block *metapb.Block) *hadooppb.LocatedBlock {
	holders := l.server.registry.ForReading(block.Storages, l.host)
	corrupt := len(holders) == 0 && len(block.Bad) > 0 && !block.Open
	if corrupt {
		holders = l.server.registry.ForReading(block.Bad, l.host)
	}
	located := l.at(block, holders)
	located.Corrupt = &corrupt
	return located
}

// pipeline describes a block to its writer, for whom the order of nodes matters.
func (l locator) pipeline(block *metapb.Block) *hadooppb.LocatedBlock {
	if block == nil {
		return nil
	}
	return l.at(block, l.server.registry.Holders(block.Storages...))
}

func (l locator) at(block *metapb.Block, holders []placement.Holder) *hadooppb.LocatedBlock {
	located := &hadooppb.LocatedBlock{
		Block:  &hadooppb.Block{Pool: &l.clusterID, Id: &block.Id, Stamp: &block.Stamp, Length: &block.Length},
		Offset: &block.Offset, Corrupt: new(false),
	}
	if l.access == 0 {
		located.Token = &hadooppb.Token{Identifier: []byte{}, Password: []byte{}, Kind: new(""), Service: new("")}
	} else {
		located.Token = l.server.options.Keys.BlockToken(ids.Block(block.Id), l.access, l.grant)
	}
	for _, holder := range holders {
		if holder.Info != nil {
			located.Locations = append(located.Locations, holder.Info)
			located.Cached = append(located.Cached, false)
			located.StorageTypes = append(located.StorageTypes, hadooppb.StorageType_DISK)
			located.StorageIds = append(located.StorageIds, holder.Storage.String())
		}
	}
	return located
}
