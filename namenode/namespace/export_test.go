package namespace

import (
	"fmt"
	"maps"
	"slices"

	"gofs/namenode/kv"
	"gofs/proto/metapb"
)

// Limits that tests walk up to.
const (
	ResultLifeMs = resultLifeMs
	MaxDepth     = maxDepth
)

// Check verifies that the tables agree with each other: it rebuilds every key
// that follows from the trees, and compares. Orphans must have been reaped.
func Check(store kv.Reader) error {
	c := checker{View: NewView(store, nil), implied: map[string]bool{}}
	tops := []*metapb.Inode{c.inode(rootID), c.inode(systemID)}
	for file := range c.OpenFiles() {
		if file.File.Lease.GetUpload() {
			tops = append(tops, file)
		}
	}
	for _, top := range tops {
		if _, err := c.walk(top); err != nil {
			return err
		}
	}
	for _, table := range []string{inodesTable, entriesTable, xattrsTable, extentsTable, blocksTable, replicasTable, leasesTable, orphansTable, repairsTable} {
		for key := range store.Scan(table, "") {
			if !c.implied[key] {
				return fmt.Errorf("nothing accounts for the key %q", key)
			}
			delete(c.implied, key)
		}
	}
	if len(c.implied) > 0 {
		return fmt.Errorf("missing keys: %q", slices.Sorted(maps.Keys(c.implied)))
	}
	for table, counted := range map[string]int64{blocksTable: c.Superblock().Blocks, deletionsTable: c.Superblock().Deletions} {
		for range store.Scan(table, "") {
			counted--
		}
		if counted != 0 {
			return fmt.Errorf("the count of table %q is off by %d", table, counted)
		}
	}
	return nil
}

type checker struct {
	*View
	implied map[string]bool
}

func (c checker) walk(inode *metapb.Inode) (*metapb.Totals, error) {
	c.implied[inodeKey(inode.Id)] = true
	xattrs := c.visibleXattrs(inode)
	for _, x := range xattrs {
		c.implied[xattrKey(inode.Id, x)] = true
	}
	if len(xattrs) != int(inode.Xattrs) {
		return nil, fmt.Errorf("%q records %d attributes, but has %d", inode.Name, inode.Xattrs, len(xattrs))
	}
	if inode.File != nil {
		return totalsOf(inode), c.file(inode)
	}
	sum, children := &metapb.Totals{Directories: 1}, int64(0)
	for child := range c.children(inode.Id, "") {
		c.implied[entryKey(child.Parent, child.Name)] = true
		totals, err := c.walk(child)
		if err != nil {
			return nil, err
		}
		children++
		sum.Directories, sum.Files = sum.Directories+totals.Directories, sum.Files+totals.Files
		sum.Length, sum.Space = sum.Length+totals.Length, sum.Space+totals.Space
	}
	if recorded := inode.Directory; string(encode(sum)) != string(encode(recorded.Totals)) || children != recorded.Children {
		return nil, fmt.Errorf("%q records %v, but holds %d children and %v", inode.Name, recorded, children, sum)
	}
	return sum, nil
}

func (c checker) file(inode *metapb.Inode) error {
	if inode.File.Lease != nil {
		c.implied[leasesTable+number(inode.Id)] = true
	}
	var end, reserved int64
	for block := range c.BlocksOf(inode, 0) {
		last := block.Id == inode.File.LastBlock
		sick := !block.Open && (len(block.Storages) != int(inode.File.Replication) || len(block.Bad) > 0)
		if block.File != inode.Id || block.Offset != end || block.Open && (!last || inode.File.Lease == nil) || sick != (block.Repair != 0) {
			return fmt.Errorf("%q has a block out of place at %d: %v", inode.Name, end, block)
		}
		end += block.Length
		if block.Open && !block.Truncating {
			reserved = inode.File.BlockSize - block.Length
		}
		c.implied[blockKey(block.Id)] = true
		if !last {
			c.implied[extentKey(inode.Id, end)] = true
		}
		if sick {
			c.implied[repairsTable+number(block.Repair)] = true
		}
		for _, storage := range slices.Concat(block.Storages, block.Bad) {
			c.implied[replicaKey(storage, block.Id)] = true
		}
	}
	if end != inode.File.Length || reserved != inode.File.Reserved {
		return fmt.Errorf("%q records %v, but its blocks hold %d bytes and reserve %d", inode.Name, inode.File, end, reserved)
	}
	return nil
}
