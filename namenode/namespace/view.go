package namespace

import (
	"iter"

	"gofs/namenode/kv"
	"gofs/proto/gofspb"
	"gofs/proto/metapb"
)

// View reads one state of the namespace with one caller's permissions. It is
// not safe for concurrent use. The records that it returns are the caller's own.
type View struct {
	store  kv.Reader
	caller *metapb.Caller
	super  *metapb.Superblock // loaded at first use
}

// NewView returns a view of store. A nil caller is the namenode itself.
func NewView(store kv.Reader, caller *metapb.Caller) *View {
	return &View{store: store, caller: caller}
}

// Superblock returns the record that describes the whole file system.
func (v *View) Superblock() *metapb.Superblock {
	if v.super == nil {
		v.super = decode[metapb.Superblock](v.store.Get(superblockKey))
	}
	return v.super
}

// Contents returns the totals of the whole file system. They are all 0 on a
// namenode that has not joined its cluster yet.
func (v *View) Contents() *gofspb.Contents {
	super, totals := v.Superblock(), v.inode(rootID).GetDirectory().GetTotals()
	return &gofspb.Contents{
		Files: totals.GetFiles(), Directories: totals.GetDirectories(), Bytes: totals.GetLength(),
		Blocks: super.GetBlocks(), PendingDeletions: super.GetDeletions(),
	}
}

// Stat returns the inode at a path.
func (v *View) Stat(path string) (*metapb.Inode, error) {
	return v.Access(path, 0)
}

// Access returns the inode at a path, if the caller has these rwx bits on it.
func (v *View) Access(path string, bits uint32) (*metapb.Inode, error) {
	t, err := v.findFor(path, access(bits&7))
	if err != nil {
		return nil, err
	}
	return t.last(), nil
}

// Open returns the file at a path, if the caller may read it.
func (v *View) Open(path string) (*metapb.Inode, error) {
	t, err := v.findFile(path, 0)
	if err != nil {
		return nil, err
	}
	return t.last(), v.require(t, read)
}

// MayRead says whether the caller may read an inode that it has found.
func (v *View) MayRead(inode *metapb.Inode) bool {
	return v.require(trail{inodes: []*metapb.Inode{inode}}, read) == nil
}

// List yields the children of a directory whose names come after the given
// one. A file lists as itself, with no name.
func (v *View) List(path, after string) (iter.Seq[*metapb.Inode], error) {
	t, err := v.find(path)
	if err != nil {
		return nil, err
	}
	inode := t.last()
	if inode.File != nil {
		inode.Name = ""
		return func(yield func(*metapb.Inode) bool) { yield(inode) }, nil
	}
	return v.children(inode.Id, after), v.require(t, read|execute)
}

// Summarize returns the totals of a subtree, and the quota of its top.
func (v *View) Summarize(path string) (*metapb.Totals, *metapb.Quota, error) {
	t, err := v.find(path)
	if err != nil {
		return nil, nil, err
	}
	return totalsOf(t.last()), quotaOf(t.last()), v.checkDirectories(t, func(dir trail) error { return v.require(dir, read|execute) })
}

// BlocksOf yields a file's blocks, from the one that holds offset. The last
// block always comes, since it may have grown past its record.
func (v *View) BlocksOf(file *metapb.Inode, offset int64) iter.Seq[*metapb.Block] {
	return func(yield func(*metapb.Block) bool) {
		last := v.block(file.File.LastBlock)
		if last == nil {
			return
		}
		if offset < last.Offset {
			for _, id := range v.store.Scan(extentsOf(file.Id), number(offset+1)) {
				if !yield(v.block(numberAt[int64](id, 0))) {
					return
				}
			}
		}
		yield(last)
	}
}

func (v *View) inode(id int64) *metapb.Inode {
	return decode[metapb.Inode](v.store.Get(inodeKey(id)))
}

func (v *View) block(id int64) *metapb.Block {
	if id == 0 {
		return nil
	}
	return decode[metapb.Block](v.store.Get(blockKey(id)))
}

func (v *View) child(directory int64, name string) *metapb.Inode {
	entry := v.store.Get(entryKey(directory, name))
	if entry == nil {
		return nil
	}
	return v.inode(numberAt[int64](entry, 0))
}

func (v *View) children(directory int64, after string) iter.Seq[*metapb.Inode] {
	return func(yield func(*metapb.Inode) bool) {
		// No name holds a NUL, so this is the first key past after.
		for _, entry := range v.store.Scan(entriesOf(directory), after+"\x00") {
			if !yield(v.inode(numberAt[int64](entry, 0))) {
				return
			}
		}
	}
}

func totalsOf(inode *metapb.Inode) *metapb.Totals {
	if file := inode.File; file != nil {
		return &metapb.Totals{Files: 1, Length: file.Length, Space: (file.Length + file.Reserved) * int64(file.Replication)}
	}
	return inode.Directory.Totals
}
