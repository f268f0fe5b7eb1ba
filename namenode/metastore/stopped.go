package metastore

import (
	"cmp"
	"errors"
	"fmt"
	"path/filepath"

	"github.com/hashicorp/raft"
	bolt "go.etcd.io/bbolt"
	bolterrors "go.etcd.io/bbolt/errors"

	"gofs/internal/durable"
	"gofs/namenode/kv"
	"gofs/namenode/metastore/raftlog"
	"gofs/proto/metapb"
)

// What can be done with the directory of a member that is not running.

// Progress is the place in the log of the last entry that a member holds.
type Progress struct{ Term, Index uint64 }

// Compare orders members as an election does.
func (p Progress) Compare(other Progress) int {
	return cmp.Or(cmp.Compare(p.Term, other.Term), cmp.Compare(p.Index, other.Index))
}

func openStopped(dir string) (*bolt.DB, *metapb.Position, error) {
	if !Exists(dir) {
		return nil, nil, fmt.Errorf("%s holds no namenode", dir)
	}
	return openDatabase(filepath.Join(dir, stateFile))
}

// ProgressOf returns the progress of the member in dir.
func ProgressOf(dir string) (Progress, error) {
	db, position, err := openStopped(dir)
	if err != nil {
		return Progress{}, err
	}
	defer func() { _ = db.Close() }()
	stored := Progress{position.SnapshotTerm, position.AppliedIndex}
	if !hasLog(dir) {
		return stored, nil
	}
	entries, err := raftlog.OpenReadOnly(filepath.Join(dir, logDir))
	if err != nil {
		return Progress{}, err
	}
	defer func() { _ = entries.Close() }()
	last, err := entries.LastIndex()
	if err != nil || last == 0 || last < stored.Index {
		return stored, err
	}
	var entry raft.Log
	err = entries.GetLog(last, &entry)
	return Progress{entry.Term, last}, err
}

// Inspect shows the state in dir as of its last checkpoint.
func Inspect(dir string, look func(kv.Reader)) error {
	db, _, err := openStopped(dir)
	if err != nil {
		return err
	}
	var damage error
	err = db.View(func(tx *bolt.Tx) error {
		look(&boltReader{tx: tx, damaged: func(err error) { damage = err }})
		return damage
	})
	return errors.Join(err, db.Close())
}

// Move moves a member's files, however damaged, and refuses while it runs. The
// identity goes first, so that it is never left without its votes.
func Move(from, to string) error {
	if Exists(from) {
		db, err := bolt.Open(filepath.Join(from, stateFile), 0o600, boltOptions())
		if errors.Is(err, bolterrors.ErrTimeout) {
			return fmt.Errorf("the namenode in %s is running; stop it first", from)
		} else if err == nil {
			defer func() { _ = db.Close() }()
		}
	}
	for _, name := range []string{idFile, stateFile, logDir} {
		if !fileExists(filepath.Join(from, name)) {
			continue
		}
		if err := durable.MkdirAll(to); err != nil {
			return err
		}
		if err := durable.Rename(filepath.Join(from, name), filepath.Join(to, name)); err != nil {
			return err
		}
	}
	return nil
}
