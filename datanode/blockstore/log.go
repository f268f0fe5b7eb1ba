package blockstore

import (
	"crypto/rand"
	"encoding/binary"
	"os"
	"sync"

	"gofs/internal/ids"
	"gofs/internal/vfs"
)

const segmentLimit = 64 << 20

// log appends records to the newest segment. Any number of goroutines may call
// sync; the other methods are for one at a time.
type log struct {
	segments *segments
	end      position // its offset is 0 while the segment is yet to be made
	padded   uint32   // zeros follow the end up to here
	padding  []byte
	salt     uint32
	buf      []byte

	mu       sync.Mutex
	changed  sync.Cond // a sync has ended
	active   vfs.File
	appended uint64 // counts records
	synced   uint64
	syncing  bool
	// broken is for good: after a failed sync the kernel may have dropped pages,
	// and a second one would succeed without them.
	broken error
}

// newLog returns a log that will begin the given segment. It never adds to an
// old one, whose end may be torn.
func newLog(segments *segments, next uint32, padding int) *log {
	l := &log{segments: segments, end: position{segment: next}, padding: make([]byte, padding)}
	l.changed.L = &l.mu
	return l
}

// append writes a record, which outlives the process from then on. If there is
// data, it points e at it.
func (l *log) append(block ids.Block, e *entry, sums, data []byte) error {
	if l.end.offset >= segmentLimit {
		if err := l.endSegment(); err != nil {
			return err
		}
	}
	if l.end.offset == 0 {
		if err := l.beginSegment(); err != nil {
			return err
		}
	}
	placed := *e
	if len(data) > 0 {
		placed.payload = position{l.end.segment, l.end.offset + recordHeaderSize}
	}
	l.buf = encodeRecord(l.buf, l.salt^l.end.offset, block, placed, sums, data)
	if _, err := l.active.WriteAt(l.buf, int64(l.end.offset)); err != nil {
		return err
	}
	*e = placed
	l.end.offset += uint32(len(l.buf))
	l.pad()
	l.mu.Lock()
	l.appended++
	l.mu.Unlock()
	return nil
}

// pad writes zeros ahead of short records. Syncing those that follow then changes
// no size and allocates no block, so it needs no commit of the file system's journal.
func (l *log) pad() {
	if l.end.offset > l.padded && len(l.buf) < len(l.padding)/4 {
		_, _ = l.active.WriteAt(l.padding, int64(l.end.offset)) // it only saves time
		l.padded = l.end.offset + uint32(len(l.padding))
	}
}

func (l *log) beginSegment() error {
	fs := l.segments.fs
	created, err := fs.Open(l.segments.path(l.end.segment), vfs.CreateFlags)
	if err != nil {
		return err
	}
	var salt [4]byte
	_, _ = rand.Read(salt[:]) // never fails
	l.salt = binary.BigEndian.Uint32(salt[:])
	if _, err = created.WriteAt(segmentHeader(l.salt), 0); err == nil {
		err = fs.SyncDir(l.segments.dir)
	}
	if err != nil {
		closeQuietly(created)
		return err
	}
	l.end.offset, l.padded = uint32(segmentHeaderSize), 0
	l.mu.Lock()
	l.active = created
	l.mu.Unlock()
	return nil
}

// endSegment makes the next record begin a new segment.
func (l *log) endSegment() error {
	if err := l.sync(); err != nil {
		return err
	}
	closeQuietly(l.active)
	l.end = position{segment: l.end.segment + 1}
	return nil
}

// sync returns once all records so far are on disk. Those who call during a
// sync share the next one, so a lone writer waits for no timer.
func (l *log) sync() error {
	l.mu.Lock()
	defer l.mu.Unlock()
	for goal := l.appended; l.synced < goal; {
		switch {
		case l.broken != nil:
			return l.broken
		case l.syncing:
			l.changed.Wait()
		default:
			l.syncActive()
		}
	}
	return nil
}

func (l *log) syncActive() {
	active, covered := l.active, l.appended
	l.syncing = true
	l.mu.Unlock()
	err := active.Sync()
	l.mu.Lock()
	l.syncing = false
	if err == nil {
		l.synced = covered
	} else {
		l.broken = err
	}
	l.changed.Broadcast()
}

func (l *log) close() {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.end.offset != 0 {
		closeQuietly(l.active)
	}
	l.broken = os.ErrClosed
}
