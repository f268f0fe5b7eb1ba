package blockstore

import (
	"cmp"
	"encoding/binary"
	"errors"
	"fmt"
	"os"
	"path/filepath"

	"golang.org/x/sync/errgroup"

	"gofs/internal/ids"
	"gofs/internal/vfs"
)

// A large replica is two files. One holds nothing but its bytes; the other is
//
//	| "gofscrc\n" | u32 version | u32 checksum type | u32 chunk size | u32 per chunk |
//
// Their names carry a number that is new for each pair, so that a replacement
// can be written beside the replica that it will replace.
const (
	blocksName     = "blocks"
	sumsSuffix     = ".crc"
	sumsMagic      = "gofscrc\n"
	sumsHeaderSize = int64(len(sumsMagic)) + 4 + 4 + 4
	fileNameFormat = "blk_%d.%016x"
)

// files are the open files of a large replica.
type files struct {
	volume     *volume
	path       string
	data, sums vfs.File
	// named says that the directory entries are known to be on disk.
	named bool
}

// filePath keeps blocks with close IDs together, in one of 256 directories.
func (v *volume) filePath(block ids.Block, number uint64) string {
	return filepath.Join(v.dir, blocksName, fmt.Sprintf("%02x", byte(block>>10)), fmt.Sprintf(fileNameFormat, int64(block), number))
}

func (v *volume) openPair(block ids.Block, number uint64, flag int) (*files, error) {
	path := v.filePath(block, number)
	data, err := v.fs.Open(path, flag)
	if err != nil {
		return nil, err
	}
	sums, err := v.fs.Open(path+sumsSuffix, flag)
	if err != nil {
		closeQuietly(data)
		return nil, err
	}
	return &files{volume: v, path: path, data: data, sums: sums}, nil
}

// createFiles makes empty files for a replica, and points e at them.
func (v *volume) createFiles(block ids.Block, e *entry) (*files, error) {
	e.file, e.payload = uint64(v.run)<<32|uint64(v.lastFile.Add(1)), position{}
	if err := vfs.EnsureDir(v.fs, filepath.Dir(v.filePath(block, e.file))); err != nil {
		return nil, v.wrote(err)
	}
	f, err := v.openPair(block, e.file, vfs.CreateFlags)
	if err != nil {
		return nil, v.wrote(err)
	}
	header := []byte(sumsMagic)
	for _, field := range [...]uint32{formatVersion, uint32(e.checksum.Type), uint32(e.checksum.ChunkSize)} {
		header = binary.BigEndian.AppendUint32(header, field)
	}
	if _, err := f.sums.WriteAt(header, 0); err != nil {
		f.close()
		return nil, v.wrote(err)
	}
	return f, nil
}

// removeFiles unlinks a replica's files, if it has any. On a failed volume it
// is unknown what the log says of them, so they are left to the sweep.
func (v *volume) removeFiles(block ids.Block, number uint64) error {
	if number == 0 {
		return nil
	}
	if err := v.failed(); err != nil {
		return err
	}
	path := v.filePath(block, number)
	return v.wrote(errors.Join(unlessMissing(v.fs.Remove(path)), unlessMissing(v.fs.Remove(path+sumsSuffix))))
}

// checkSizes returns an error if the files that hold a replica are missing or short.
func (v *volume) checkSizes(block ids.Block, e entry) error {
	atLeast := func(path string, want int64) error {
		size, err := v.fs.Size(path)
		if err == nil && size < want {
			err = fmt.Errorf("%s has %d bytes, not %d", path, size, want)
		}
		return err
	}
	switch {
	case e.file != 0:
		path := v.filePath(block, e.file)
		return cmp.Or(atLeast(path, e.length), atLeast(path+sumsSuffix, sumsHeaderSize+e.sumsSize(e.length)))
	case e.length > 0:
		return atLeast(v.segments.path(e.payload.segment), int64(e.payload.offset)+e.storedSize())
	default:
		return nil
	}
}

// write adds bytes to a replica that is as long as e. The checksums go second,
// so a process that dies in between leaves the old one of a partial chunk.
func (f *files) write(e entry, sums, data []byte) error {
	_, err := f.data.WriteAt(data, e.length)
	if err == nil {
		_, err = f.sums.WriteAt(sums, sumsHeaderSize+e.sumOffset(e.length))
	}
	return f.volume.wrote(err)
}

// trim cuts off whatever follows the end of e.
func (f *files) trim(e entry) error {
	return f.volume.wrote(cmp.Or(f.data.Truncate(e.length), f.sums.Truncate(sumsHeaderSize+e.sumsSize(e.length))))
}

// sync makes both files and their names durable. Run side by side, the syncs
// share the file system's journal commits.
func (f *files) sync() error {
	var syncs errgroup.Group
	syncs.Go(func() error { return f.volume.synced(f.data.Sync()) })
	syncs.Go(func() error { return f.volume.synced(f.sums.Sync()) })
	if !f.named {
		dir := filepath.Dir(f.path)
		syncs.Go(func() error { return f.volume.wrote(f.volume.fs.SyncDir(dir)) })
		syncs.Go(func() error { return f.volume.wrote(f.volume.fs.SyncDir(filepath.Dir(dir))) })
	}
	err := syncs.Wait()
	f.named = err == nil
	return err
}

func (f *files) close() {
	closeQuietly(f.data)
	closeQuietly(f.sums)
}

// openFiles opens the files of an existing replica.
func (r *replica) openFiles(flag int) (*files, error) {
	f, err := r.volume.openPair(r.block, r.file, flag)
	if err != nil {
		return nil, err
	}
	// A header that never reached the disk does no harm: the entry repeats it.
	header := make([]byte, sumsHeaderSize)
	if _, err = f.sums.ReadAt(header, 0); err == nil && string(header[:len(sumsMagic)]) == sumsMagic {
		err = checkVersion(f.path+sumsSuffix, binary.BigEndian.Uint32(header[len(sumsMagic):]))
	}
	if err = unlessCutShort(err); err != nil {
		f.close()
		return nil, err
	}
	return f, nil
}

// openForWriting opens a replica's files and durably cuts them to its length,
// lest a crash bring back bytes that were once cut off.
func (r *replica) openForWriting() (*files, error) {
	f, err := r.openFiles(os.O_RDWR)
	if err != nil {
		return nil, err
	}
	f.named = true
	if err = f.trim(r.entry); err == nil {
		err = f.sync()
	}
	if err != nil {
		f.close()
		return nil, err
	}
	return f, nil
}
