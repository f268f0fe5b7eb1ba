package namespace

import (
	"gofs/internal/fserr"
	"gofs/internal/ids"
	"gofs/proto/gofspb"
	"gofs/proto/metapb"
)

// The leader's commands about datanodes and their replicas.

func (c *change) registerDatanode(record *metapb.Datanode) {
	record.Retiring = c.Datanode(record.Node.Id).GetRetiring()
	c.writer.Put(datanodesTable+record.Node.Id, encode(record))
}

func (c *change) changeDatanode(op *gofspb.DatanodeChange) error {
	record := c.Datanode(op.Id)
	switch {
	case op.Action == gofspb.DatanodeChange_FORGET:
		c.writer.Delete(datanodesTable + op.Id)
	case record == nil:
		return fserr.New(fserr.NotFound, "no datanode has the ID %q", op.Id)
	default:
		record.Retiring = op.Action == gofspb.DatanodeChange_DECOMMISSION
		c.writer.Put(datanodesTable+op.Id, encode(record))
	}
	return nil
}

// amend reports Done unless some record had moved on since the leader read it.
func (c *change) amend(op *metapb.Amend) {
	c.result.Done = true
	for _, amended := range op.Changes {
		block := c.block(amended.Block)
		if block == nil || block.Revision != amended.Revision {
			c.result.Done = false
			continue
		}
		t, attached := c.trailTo(c.inode(block.File))
		if amended.Stamp != 0 && (!attached || t.last().File.LastBlock != block.Id) {
			continue
		}
		c.setHolders(block, amended.Storages, amended.Bad)
		for _, storage := range amended.Delete {
			// Stamps that a failed recovery left on the replica are covered too.
			c.doom(storage, block.Id, c.Superblock().NextStamp-1)
		}
		if amended.Stamp == 0 {
			c.saveBlock(t.last(), block)
			continue
		}
		// The stamp is from another history, which may have got further than this one.
		block.Stamp, c.counters().NextStamp = amended.Stamp, max(c.Superblock().NextStamp, amended.Stamp+1)
		c.editFile(t, func(file *metapb.Inode) { c.resize(file, block, amended.Length) })
	}
	for _, stray := range op.Strays {
		if c.IssuedHere(ids.Block(stray.Block)) && c.block(stray.Block) == nil {
			c.doom(stray.Storage, stray.Block, AnyStamp)
		}
	}
}

func (c *change) deleted(op *metapb.Deleted) {
	for _, block := range op.Blocks {
		if key := deletionKey(op.Storage, block); c.store.Get(key) != nil {
			c.writer.Delete(key)
			c.counters().Deletions--
		}
	}
}
