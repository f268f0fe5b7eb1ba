package blockstore

import (
	"context"
	"errors"
	"fmt"
	"iter"
	"log/slog"
	"math"
	"sync"
	"sync/atomic"

	"gofs/internal/durable"
	"gofs/internal/fserr"
	"gofs/internal/ids"
	"gofs/internal/vfs"
)

// Options configure a [Store].
type Options struct {
	Dirs []string
	// Reserved is the free space to leave on each disk.
	Reserved int64
	Log      *slog.Logger
	// OnChange hears of each replica that is finalized, left unfinished, or found
	// corrupt or sound again. It must not block or call the store.
	OnChange func(Replica)
	// OnReturn is called whenever a storage comes into use after Open.
	OnReturn func()
}

// sizes shape the log. Tests shrink them, so as to crash a store thousands of times.
type sizes struct {
	// small is how much a writer may put in the log before its replica gets files
	// of its own. Each packet logs a small replica anew, and counts in full.
	small int
	// padding is how many zeros are written ahead at a time.
	padding int
	// compacted is the least that is worth ending the newest segment for.
	compacted int64
}

const smallLimit = 256 << 10

var usualSizes = sizes{small: smallLimit, padding: 128 << 10, compacted: 64 << 10}

// Store holds at most one replica of each block, on any of its storages.
type Store struct {
	options  Options
	fs       vfs.FS
	sizes    sizes
	disks    []*disk
	nextDisk atomic.Uint32
	slots    slots

	membershipMu sync.Mutex // also orders the writing of labels
	membership   Membership
}

// disk is a configured directory. It keeps its last volume when that fails.
type disk struct {
	dir    string
	volume atomic.Pointer[volume] // nil if it has never opened
	// complaint is the last reason logged for its being out of use.
	complaint string
}

// Open opens the directories, and makes those that are new. One that is broken is
// left for [Store.Maintain] to try again, so long as another works.
func Open(options Options) (*Store, error) {
	return openOn(vfs.OS{}, usualSizes, options)
}

func openOn(fs vfs.FS, sizes sizes, options Options) (*Store, error) {
	node, err := identity(fs, options.Dirs)
	if err != nil {
		return nil, err
	}
	s := &Store{options: options, fs: fs, sizes: sizes, membership: Membership{Node: node}}
	s.slots.byBlock, s.slots.fences = map[ids.Block]*slot{}, map[ids.Block]ids.Stamp{}
	for _, dir := range options.Dirs {
		s.disks = append(s.disks, &disk{dir: dir})
	}
	var failures []error
	for _, d := range s.disks {
		if err = durable.MkdirAll(d.dir); err == nil {
			err = s.openDisk(d)
		}
		if err != nil {
			failures = append(failures, err)
			s.complain(d, err)
		}
		if errors.Is(err, fserr.Unsupported) || len(failures) == len(s.disks) {
			s.Close()
			return nil, errors.Join(failures...)
		}
	}
	return s, nil
}

func (s *Store) openDisk(d *disk) (err error) {
	v := &volume{fs: s.fs, sizes: s.sizes, dir: d.dir, reserved: s.options.Reserved}
	if v.lock, err = lockDir(d.dir); err != nil {
		return err
	}
	s.membershipMu.Lock()
	defer s.membershipMu.Unlock()
	if err = s.enlist(v); err == nil {
		err = v.load()
	}
	if err != nil {
		closeQuietly(v.lock)
		return err
	}
	d.volume.Store(v)
	return nil
}

// Close closes the directories. Writers must be closed, and Maintain have returned.
func (s *Store) Close() {
	for _, d := range s.disks {
		if v := d.volume.Load(); v != nil {
			if v.failed() == nil {
				_ = v.checkpoint() // without it, the next start only replays more
			}
			v.close()
		}
	}
}

// volumes yields the volumes that are in use.
func (s *Store) volumes() iter.Seq[*volume] {
	return func(yield func(*volume) bool) {
		for _, d := range s.disks {
			if v := d.volume.Load(); v != nil && v.failure.Load() == nil && !yield(v) {
				return
			}
		}
	}
}

func (s *Store) volume(id ids.Storage) (*volume, error) {
	for v := range s.volumes() {
		if v.id == id {
			return v, nil
		}
	}
	return nil, fmt.Errorf("storage %s is out of use", id)
}

var errNoVolume = errors.New("every data directory has failed")

// Storage describes one data directory.
type Storage struct {
	ID                        ids.Storage
	Capacity, Used, Remaining int64
	Failed                    bool
}

// Storages describes each directory that has ever opened.
func (s *Store) Storages() []Storage {
	var all []Storage
	for _, d := range s.disks {
		v := d.volume.Load()
		if v == nil {
			continue
		}
		described := Storage{ID: v.id, Used: v.index.used.Load()}
		if described.Capacity, described.Remaining = v.space(); v.failed() != nil {
			described = Storage{ID: v.id, Failed: true}
		}
		all = append(all, described)
	}
	return all
}

// chooseVolume picks a volume with room: the preferred one, else each in turn.
func (s *Store) chooseVolume(preferred ids.Storage) (*volume, error) {
	for v := range s.volumes() {
		if v.id == preferred && v.checkRoom() == nil {
			return v, nil
		}
	}
	err := errNoVolume
	first := int(s.nextDisk.Add(1))
	for i := range s.disks {
		v := s.disks[(first+i)%len(s.disks)].volume.Load()
		if v == nil || v.failed() != nil {
			continue
		}
		if err = v.checkRoom(); err == nil {
			return v, nil
		}
	}
	return nil, err
}

// Page is every replica of one storage with First <= block <= Last, in order.
type Page struct {
	First, Last ids.Block
	Replicas    []Replica
}

const pageSize = 4096

// Pages lists a storage in pages that together cover all blocks from first on.
// An unfinished replica may be longer than it is listed.
func (s *Store) Pages(ctx context.Context, storage ids.Storage, first ids.Block) iter.Seq2[Page, error] {
	return func(yield func(Page, error) bool) {
		for next := first; ; {
			page, err := s.page(storage, next)
			if err == nil {
				err = ctx.Err()
			}
			if !yield(page, err) || err != nil || page.Last == math.MaxInt64 {
				return
			}
			next = page.Last + 1
		}
	}
}

func (s *Store) page(storage ids.Storage, first ids.Block) (Page, error) {
	v, err := s.volume(storage)
	if err != nil {
		return Page{}, err
	}
	found, last, err := v.index.page(first, pageSize)
	if err != nil {
		v.fail(err)
		return Page{}, err
	}
	page := Page{First: first, Last: last, Replicas: make([]Replica, len(found))}
	for i, each := range found {
		page.Replicas[i] = (&replica{entry: each.entry, block: each.block, volume: v}).describe()
	}
	return page, nil
}
