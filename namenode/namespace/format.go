package namespace

import (
	"math"
	"slices"

	"gofs/internal/ids"
	"gofs/namenode/kv"
	"gofs/proto/gofspb"
	"gofs/proto/metapb"
)

const (
	// ClusterVersion is the newest set of commands that this program can apply.
	ClusterVersion = 1

	// A block ID is an incarnation followed by a counter of this many bits.
	blockCounterBits = 42
	// Incarnations is how many there are that keep a block ID positive.
	Incarnations = 1 << (63 - blockCounterBits)

	// These start where HDFS's do, clear of the values that clients treat specially.
	firstInode = 16386
	firstStamp = 1001

	// lostHistory is more inodes and stamps than are issued after any backup.
	lostHistory = 1 << 40
)

// Origin is what is chosen when a file system is made.
type Origin struct {
	ClusterID             string
	Superuser, Supergroup string
	// Incarnation is drawn at random from [0, Incarnations), so that two
	// histories of one cluster do not issue the same block ID.
	Incarnation int64
	TimeMs      int64
}

// Format writes an empty file system to an empty store.
func Format(store kv.Writer, origin Origin) {
	c := &change{store: store, writer: store, now: origin.TimeMs, superChanged: true}
	c.super = &metapb.Superblock{
		ClusterId: origin.ClusterID, ClusterVersion: ClusterVersion,
		Superuser: origin.Superuser, Supergroup: origin.Supergroup,
		NextInode: firstInode, NextStamp: firstStamp, NextRepair: 1,
	}
	c.incarnate(origin.Incarnation)
	for _, root := range []*metapb.Inode{{Id: rootID, Name: "/", Mode: 0o755}, {Id: systemID, Name: ids.SystemDir, Mode: 0o711}} {
		root.Owner, root.Group, root.ModifiedMs, root.Directory = origin.Superuser, origin.Supergroup, c.now, emptyDirectory()
		c.save(root)
	}
	c.editPolicy(func(*gofspb.Policy) {})
	c.flush()
}

// Revive makes restored state safe to use beside datanodes that have seen a
// later history. No ID of that history is issued again, and no deletion that
// was decided before it is carried out.
func Revive(store kv.Writer, incarnation, timeMs int64) {
	c := &change{store: store, writer: store, now: timeMs}
	c.voidTokens()
	if incarnation == c.Superblock().FirstBlock>>blockCounterBits {
		incarnation = (incarnation + 1) % Incarnations
	}
	c.incarnate(incarnation)
	c.super.NextInode += lostHistory
	c.super.NextStamp += lostHistory

	// An upload may have been published since, so its blocks must not be deleted.
	for _, file := range slices.Collect(c.OpenFiles()) {
		if file.File.Lease.Upload {
			budget := math.MaxInt
			c.free(file, &budget)
		}
	}
	var deletions []string
	for key := range store.Scan(deletionsTable, "") {
		deletions = append(deletions, key)
	}
	for _, key := range deletions {
		store.Delete(key)
	}
	c.super.Deletions = 0
	c.flush()
}

func (c *change) incarnate(incarnation int64) {
	super := c.counters()
	super.FirstBlock = incarnation<<blockCounterBits + 1
	super.NextBlock = super.FirstBlock
}
