package blockstore

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"math/rand/v2"
	"os"
	"path/filepath"
	"sync"
	"sync/atomic"

	"gofs/internal/fserr"
	"gofs/internal/ids"
	"gofs/internal/vfs"
)

// volume is a data directory from its opening until it fails or is closed.
type volume struct {
	fs       vfs.FS
	sizes    sizes
	dir      string
	id       ids.Storage
	reserved int64
	lock     io.Closer
	index    *index
	segments *segments
	// run is in the upper half of each file number that this opening gives out.
	run      uint32
	lastFile atomic.Uint32
	failure  atomic.Pointer[error]

	// order makes the index see changes in the log's order.
	order sync.Mutex
	log   *log

	// The rest belongs to the goroutine that does the upkeep.
	checkpointed position
	unexamined   map[uint32]bool // segments that may be worth compacting
	swept        bool
	closed       bool
}

// load opens the index and replays the log. It needs no free space, so that a
// full disk can still be read and emptied.
func (v *volume) load() error {
	v.run = rand.Uint32() | 1
	v.segments = &segments{fs: v.fs, dir: filepath.Join(v.dir, segmentsName), opened: map[uint32]vfs.File{}}
	if err := cmp.Or(vfs.EnsureDir(v.fs, v.segments.dir), vfs.EnsureDir(v.fs, filepath.Join(v.dir, blocksName))); err != nil {
		return err
	}
	existing, err := v.segments.list()
	if err != nil {
		return err
	}
	if err := v.loadIndex(len(existing) > 0); err != nil {
		return err
	}
	v.unexamined = map[uint32]bool{}
	next := v.checkpointed.segment + 1
	for _, segment := range existing {
		v.unexamined[segment] = true
		next = max(next, segment+1)
		err = cmp.Or(err, v.replay(segment))
	}
	if err = cmp.Or(err, v.fs.SyncDir(v.dir)); err != nil {
		closeQuietly(v.index.db)
		return err
	}
	v.log = newLog(v.segments, next, v.sizes.padding)
	return nil
}

// loadIndex makes an index only for a directory that has never had a replica.
// To any other, a new index would mean that all its files are rubbish.
func (v *volume) loadIndex(hasSegments bool) (err error) {
	path := filepath.Join(v.dir, indexName)
	if _, err = v.fs.Size(path); errors.Is(err, os.ErrNotExist) && !hasSegments {
		err = createIndex(path)
	}
	if err == nil {
		v.index, v.checkpointed, err = openIndex(path)
	}
	return err
}

func (v *volume) replay(segment uint32) error {
	if segment < v.checkpointed.segment {
		return nil
	}
	var offset uint32
	if segment == v.checkpointed.segment {
		offset = v.checkpointed.offset
	}
	path := v.segments.path(segment)
	opened, err := v.fs.Open(path, os.O_RDWR)
	if err != nil {
		return err
	}
	defer closeQuietly(opened)
	// A process that died left records that can be read but are not yet on disk.
	if err := opened.Sync(); err != nil {
		return err
	}
	return replaySegment(opened, path, offset, v.index.put)
}

func (v *volume) close() {
	if v.closed {
		return
	}
	v.closed = true
	v.fail(os.ErrClosed)
	v.order.Lock()
	defer v.order.Unlock()
	v.log.close()
	v.segments.close()
	closeQuietly(v.index.db)
	closeQuietly(v.lock)
}

// fail takes the volume out of use. Upkeep then closes it and tries it afresh.
func (v *volume) fail(cause error) {
	v.failure.CompareAndSwap(nil, &cause)
}

// failed returns why the volume is out of use, or nil.
func (v *volume) failed() error {
	if cause := v.failure.Load(); cause != nil {
		return fmt.Errorf("data directory %s has failed: %w", v.dir, *cause)
	}
	return nil
}

// wrote takes the outcome of a write, and fails the volume if the disk is to blame.
func (v *volume) wrote(err error) error {
	switch {
	case isFull(err):
		return fserr.At(fserr.NoSpace, v.dir)
	case err != nil && !isShortage(err):
		v.fail(err)
	}
	return err
}

// synced takes the outcome of a sync, after whose failure nothing is certain.
func (v *volume) synced(err error) error {
	if err != nil {
		v.fail(err)
	}
	return v.wrote(err)
}

// probe fails the volume if its directory is gone or holds another storage.
func (v *volume) probe() error {
	found, err := readLabel(v.fs, v.dir)
	if err == nil && found.Storage != v.id {
		err = fmt.Errorf("it now holds storage %s", found.Storage)
	}
	if err != nil && !isShortage(err) {
		v.fail(err)
	}
	return v.failed()
}

// space returns the disk's size and what replicas may still take of it.
func (v *volume) space() (capacity, remaining int64) {
	capacity, free, err := v.fs.Space(v.dir)
	if err != nil {
		v.fail(err)
	}
	return capacity, max(0, free-v.reserved)
}

func (v *volume) checkRoom() error {
	if _, remaining := v.space(); remaining == 0 {
		return cmp.Or(v.failed(), fserr.At(fserr.NoSpace, v.dir))
	}
	return nil
}

// record logs e as the block's entry. Given data, it points e at the copy in the log.
func (v *volume) record(block ids.Block, e *entry, sums, data []byte) error {
	v.order.Lock()
	defer v.order.Unlock()
	if err := v.failed(); err != nil {
		return err
	}
	if err := v.log.append(block, e, sums, data); err != nil {
		return v.wrote(err)
	}
	v.index.put(block, *e)
	return nil
}

// sync makes all that was recorded durable.
func (v *volume) sync() error {
	return v.synced(v.log.sync())
}

// commit is record and then sync.
func (v *volume) commit(block ids.Block, e *entry, sums, data []byte) error {
	if err := v.record(block, e, sums, data); err != nil {
		return err
	}
	return v.sync()
}

// checkpoint brings the stored index up to the end of the log.
func (v *volume) checkpoint() error {
	v.order.Lock()
	end := v.log.end
	v.index.freeze()
	v.order.Unlock()
	if end == v.checkpointed {
		return nil
	}
	if err := v.sync(); err != nil {
		return err
	}
	changed, err := v.index.commit(end)
	if err != nil {
		return v.wrote(err)
	}
	for segment := range changed {
		v.unexamined[segment] = true
	}
	for segment := max(1, v.checkpointed.segment); segment <= end.segment; segment++ {
		v.unexamined[segment] = true
	}
	v.checkpointed = end
	return nil
}
