// Package crashfs is a file system for tests of storage. It fails the calls that it
// is told to, and knows what a power cut would leave.
package crashfs

import (
	"bytes"
	"io"
	"maps"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"sync"
	"syscall"

	"gofs/internal/vfs"
)

const sectorSize = 512

// FS is a [vfs.FS] in memory. Set its fields before it is used.
type FS struct {
	// Root is the one directory that is there from the start.
	Root string
	// Fault gives the error, if any, of the call with this number.
	Fault func(call int) error
	// IgnoresSync makes syncs of a path do nothing, as if they were not in the code.
	IgnoresSync func(path string) bool
	// Calls counts the calls so far.
	Calls int

	mu      sync.Mutex
	names   map[string]*inode
	durable map[string]*inode
}

type inode struct {
	isDir           bool
	content, synced []byte
}

// New returns an empty file system on which nothing fails.
func New(root string) *FS {
	return &FS{
		Root: root, names: map[string]*inode{}, durable: map[string]*inode{},
		Fault: func(int) error { return nil }, IgnoresSync: func(string) bool { return false },
	}
}

// FailFrom is a fault that fails one call and all that follow, as a crash does.
func FailFrom(first int) func(int) error {
	return func(call int) error {
		if call >= first {
			return syscall.EIO
		}
		return nil
	}
}

// FailOnly is a fault that fails one call.
func FailOnly(only int, cause error) func(int) error {
	return func(call int) error {
		if call == only {
			return cause
		}
		return nil
	}
}

// AfterKill returns what the next process finds: everything, synced or not.
func (c *FS) AfterKill() *FS {
	next := New(c.Root)
	next.names, next.durable, next.IgnoresSync = c.names, c.durable, c.IgnoresSync
	return next
}

// AfterPowerCut returns what was synced, and of the rest each name, size and
// sector for which luck says so.
func (c *FS) AfterPowerCut(luck *rand.Rand) *FS {
	lucky := func() bool { return luck != nil && luck.IntN(4) > 0 }
	next := New(c.Root)
	paths := slices.AppendSeq(slices.Collect(maps.Keys(c.names)), maps.Keys(c.durable))
	slices.Sort(paths) // parents first
	for _, path := range slices.Compact(paths) {
		node := c.durable[path]
		if lucky() {
			node = c.names[path]
		}
		if node != nil && next.hasParent(path) {
			content := node.remains(lucky)
			next.names[path] = &inode{isDir: node.isDir, content: content, synced: bytes.Clone(content)}
		}
	}
	next.durable = maps.Clone(next.names)
	return next
}

func (n *inode) remains(lucky func() bool) []byte {
	content := bytes.Clone(n.synced)
	if lucky() {
		content = resize(content, len(n.content))
	}
	for start := 0; start < min(len(content), len(n.content)); start += sectorSize {
		if lucky() {
			copy(content[start:], n.content[start:min(start+sectorSize, len(n.content))])
		}
	}
	return content
}

func resize(content []byte, size int) []byte {
	return append(content[:min(size, len(content))], make([]byte, max(0, size-len(content)))...)
}

func (c *FS) hasParent(path string) bool {
	return filepath.Dir(path) == c.Root || c.names[filepath.Dir(path)] != nil
}

// call counts a call and runs it, unless it is one that is to fail.
func (c *FS) call(path string, run func() error) error {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.Calls++
	err := c.Fault(c.Calls)
	if err == nil {
		err = run()
	}
	if err != nil {
		return &os.PathError{Op: "call", Path: path, Err: err}
	}
	return nil
}

func (c *FS) existing(path string, run func(*inode)) error {
	return c.call(path, func() error {
		if c.names[path] == nil {
			return syscall.ENOENT
		}
		run(c.names[path])
		return nil
	})
}

// Open implements [vfs.FS].
func (c *FS) Open(path string, flag int) (opened vfs.File, err error) {
	err = c.call(path, func() error {
		if c.names[path] == nil && flag&os.O_CREATE != 0 && c.hasParent(path) {
			c.names[path] = &inode{}
		}
		node := c.names[path]
		if node == nil {
			return syscall.ENOENT
		}
		if flag&os.O_TRUNC != 0 {
			node.content = nil
		}
		opened = &file{fs: c, path: path, inode: node}
		return nil
	})
	return opened, err
}

// Mkdir implements [vfs.FS].
func (c *FS) Mkdir(path string) error {
	return c.call(path, func() error {
		if c.names[path] != nil {
			return syscall.EEXIST
		}
		c.names[path] = &inode{isDir: true}
		return nil
	})
}

// Rename implements [vfs.FS].
func (c *FS) Rename(from, to string) error {
	return c.existing(from, func(node *inode) {
		c.names[to] = node
		delete(c.names, from)
	})
}

// Remove implements [vfs.FS].
func (c *FS) Remove(path string) error {
	return c.existing(path, func(*inode) { delete(c.names, path) })
}

// List implements [vfs.FS].
func (c *FS) List(dir string) (names []string, err error) {
	err = c.existing(dir, func(*inode) {
		for path := range c.names {
			if filepath.Dir(path) == dir {
				names = append(names, filepath.Base(path))
			}
		}
	})
	return names, err
}

// Size implements [vfs.FS].
func (c *FS) Size(path string) (size int64, err error) {
	err = c.existing(path, func(node *inode) { size = int64(len(node.content)) })
	return size, err
}

// SyncDir implements [vfs.FS].
func (c *FS) SyncDir(dir string) error {
	return c.call(dir, func() error {
		if c.IgnoresSync(dir) {
			return nil
		}
		maps.DeleteFunc(c.durable, func(path string, _ *inode) bool { return filepath.Dir(path) == dir })
		for path, node := range c.names {
			if filepath.Dir(path) == dir {
				c.durable[path] = node
			}
		}
		return nil
	})
}

// Space implements [vfs.FS].
func (*FS) Space(string) (capacity, free int64, err error) { return 1 << 40, 1 << 40, nil }

type file struct {
	fs   *FS
	path string
	*inode
}

func (f *file) ReadAt(buf []byte, offset int64) (n int, err error) {
	err = f.fs.call(f.path, func() error {
		n = copy(buf, f.content[min(int(offset), len(f.content)):])
		return nil
	})
	if err == nil && n < len(buf) {
		err = io.EOF
	}
	return n, err
}

// WriteAt writes a part even when it fails, as a disk that fills does. The part
// ends between sectors, which are written whole.
func (f *file) WriteAt(buf []byte, offset int64) (int, error) {
	err := f.fs.call(f.path, func() error { return nil })
	if err != nil {
		buf = buf[:max(0, (int(offset)+len(buf)/2)/sectorSize*sectorSize-int(offset))]
	}
	f.fs.mu.Lock()
	defer f.fs.mu.Unlock()
	if len(buf) > 0 {
		f.content = resize(f.content, max(len(f.content), int(offset)+len(buf)))
		copy(f.content[offset:], buf)
	}
	return len(buf), err
}

func (f *file) Truncate(size int64) error {
	return f.fs.call(f.path, func() error {
		f.content = resize(f.content, int(size))
		return nil
	})
}

func (f *file) Sync() error {
	return f.fs.call(f.path, func() error {
		if !f.fs.IgnoresSync(f.path) {
			f.synced = append(f.synced[:0], f.content...)
		}
		return nil
	})
}

func (f *file) SendTo(w io.Writer, offset, length int64) error {
	_, err := io.CopyN(w, io.NewSectionReader(f, offset, length), length)
	return err
}

func (*file) StartWriteback(_, _ int64) {}
func (*file) Close() error              { return nil }
