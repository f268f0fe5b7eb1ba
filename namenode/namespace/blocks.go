package namespace

import (
	"math"
	"slices"

	"gofs/internal/ids"
	"gofs/proto/metapb"
)

// The steps that keep a block's record, its file's extents, the index by
// storage and the two queues in agreement. The caller saves the file.

// AnyStamp in a deletion covers every version of the replica.
const AnyStamp = math.MaxInt64

// saveBlock also queues the block for repair, for just as long as its record
// shows something wrong.
func (c *change) saveBlock(file *metapb.Inode, block *metapb.Block) {
	c.leaveRepairQueue(block)
	if !block.Open && (len(block.Storages) != int(file.File.Replication) || len(block.Bad) > 0) {
		block.Repair = take(&c.counters().NextRepair)
		c.writer.Put(repairsTable+number(block.Repair), []byte(number(block.Id)))
	}
	block.Revision++
	c.writer.Put(blockKey(block.Id), encode(block))
}

func (c *change) leaveRepairQueue(block *metapb.Block) {
	if block.Repair != 0 {
		c.writer.Delete(repairsTable + number(block.Repair))
		block.Repair = 0
	}
}

// setHolders changes which storages a block's record names.
func (c *change) setHolders(block *metapb.Block, good, bad []uint64) {
	before, after := slices.Concat(block.Storages, block.Bad), slices.Concat(good, bad)
	for _, storage := range without(before, after) {
		c.writer.Delete(replicaKey(storage, block.Id))
	}
	for _, storage := range without(after, before) {
		c.writer.Put(replicaKey(storage, block.Id), present)
	}
	block.Storages, block.Bad = good, bad
}

// narrow goes on with the given storages. Those left behind count as bad, and
// are kept until repair has made sure of the others.
func (c *change) narrow(block *metapb.Block, storages []uint64) {
	c.setHolders(block, storages, without(slices.Concat(block.Bad, block.Storages), storages))
}

func (c *change) doom(storage uint64, block int64, upToStamp int64) {
	if !c.IsDoomed(ids.Storage(storage), ids.Block(block)) {
		c.counters().Deletions++
	}
	c.writer.Put(deletionKey(storage, block), []byte(number(upToStamp)))
}

// appendBlock starts a block at the end of a file whose last block is closed.
func (c *change) appendBlock(file *metapb.Inode, pipeline []uint64) *metapb.Block {
	super := c.counters()
	block := &metapb.Block{Id: take(&super.NextBlock), Stamp: take(&super.NextStamp), Open: true}
	super.Blocks++
	c.setHolders(block, pipeline, nil)
	c.attach(file, block)
	return block
}

// attach makes a block the last of a file.
func (c *change) attach(file *metapb.Inode, block *metapb.Block) {
	if file.File.LastBlock != 0 {
		c.writer.Put(extentKey(file.Id, file.File.Length), []byte(number(file.File.LastBlock)))
	}
	block.File, block.Offset = file.Id, file.File.Length
	file.File.LastBlock = block.Id
	c.resize(file, block, block.Length)
}

// resize sets the length of a file's last block, and saves the block.
func (c *change) resize(file *metapb.Inode, last *metapb.Block, length int64) {
	last.Length = length
	file.File.Length, file.File.Reserved = last.Offset+length, 0
	if last.Open && !last.Truncating {
		file.File.Reserved = file.File.BlockSize - length
	}
	c.saveBlock(file, last)
}

// closeBlock ends the writing of a file's last block. An empty one is dropped.
func (c *change) closeBlock(file *metapb.Inode, last *metapb.Block, length int64) {
	last.Open = false
	c.resize(file, last, length)
	if length == 0 {
		c.dropLastBlock(file)
	}
}

// blockBefore returns the ID of the block that precedes this one, or 0.
func (c *change) blockBefore(block *metapb.Block) int64 {
	if block.Offset == 0 {
		return 0
	}
	return numberAt[int64](c.store.Get(extentKey(block.File, block.Offset)), 0)
}

// detach takes the last block off a file.
func (c *change) detach(file *metapb.Inode) *metapb.Block {
	block := c.block(file.File.LastBlock)
	file.File.LastBlock, file.File.Length, file.File.Reserved = c.blockBefore(block), block.Offset, 0
	if block.Offset > 0 {
		c.writer.Delete(extentKey(file.Id, block.Offset))
	}
	return block
}

func (c *change) dropLastBlock(file *metapb.Inode) {
	block := c.detach(file)
	for _, storage := range slices.Concat(block.Storages, block.Bad) {
		c.doom(storage, block.Id, AnyStamp)
	}
	c.setHolders(block, nil, nil)
	c.leaveRepairQueue(block)
	c.writer.Delete(blockKey(block.Id))
	c.counters().Blocks--
}
