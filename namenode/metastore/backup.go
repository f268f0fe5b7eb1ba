package metastore

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"

	"github.com/hashicorp/raft"
	"github.com/klauspost/compress/gzip"
	bolt "go.etcd.io/bbolt"

	"gofs/internal/durable"
	"gofs/namenode/kv"
	"gofs/namenode/metastore/raftlog"
)

// Backup writes all that has been acknowledged so far, as one gzip stream. Only
// the leader can, and it goes on serving meanwhile.
func (s *Store) Backup(ctx context.Context, w io.Writer) error {
	if _, err := s.Submit(ctx, nil); err != nil {
		return err
	}
	return s.state.backup(w)
}

func (s *state) backup(w io.Writer) error {
	if err := s.checkpoint(nil); err != nil {
		return err
	}
	_, _, file, err := s.stream()
	if err != nil {
		return err
	}
	defer func() { _ = file.Close() }()
	packed, _ := gzip.NewWriterLevel(w, gzip.BestSpeed) // the level is a valid one
	if _, err := io.Copy(packed, file); err != nil {
		return err
	}
	return packed.Close()
}

// Salvage writes a backup from the directory of a stopped member, and leaves
// that directory as it is. The backup holds the member's whole log, since the
// majority that could tell how much of it was committed is gone.
func Salvage(dir string, apply ApplyFunc, w io.Writer) error {
	original, _, err := openStopped(dir)
	if err != nil {
		return err
	}
	scratch, err := os.MkdirTemp(dir, "salvage")
	if err != nil {
		return errors.Join(err, original.Close())
	}
	defer func() { _ = os.RemoveAll(scratch) }()
	copied := filepath.Join(scratch, stateFile)
	if err := errors.Join(original.View(func(tx *bolt.Tx) error { return tx.CopyFile(copied, 0o600) }), original.Close()); err != nil {
		return err
	}

	ctx, fail := context.WithCancelCause(context.Background())
	defer fail(nil)
	state, err := openState(copied, apply, fail)
	if err != nil {
		return err
	}
	defer func() { _ = state.db.Close() }()
	if hasLog(dir) {
		if err := state.replay(filepath.Join(dir, logDir)); err != nil {
			return err
		}
	}
	if ctx.Err() != nil {
		return context.Cause(ctx)
	}
	return state.backup(w)
}

func (s *state) replay(path string) error {
	entries, err := raftlog.OpenReadOnly(path)
	if err != nil {
		return err
	}
	defer func() { _ = entries.Close() }()
	last, err := entries.LastIndex()
	for index := max(s.applied, s.position.SnapshotIndex) + 1; err == nil && index <= last; index++ {
		entry := new(raft.Log)
		if err = entries.GetLog(index, entry); err == nil {
			s.Apply(entry)
		}
	}
	return err
}

// Restore makes dir the only member of a new group, with the state in a backup
// as revive changes it. Members of the old group cannot reach the new one.
func Restore(dir string, backup io.Reader, revive func(kv.Writer)) error {
	id, err := claim(dir)
	if err != nil {
		return err
	}
	path := filepath.Join(dir, stateFile)
	unpacked := &sink{path: path + ".new"}
	if err := unpack(backup, unpacked); err != nil {
		return errors.Join(fmt.Errorf("not a whole gofs backup: %w", err), unpacked.Cancel())
	}
	if err := errors.Join(unpacked.Close(), refound(unpacked.path, id, revive)); err != nil {
		return errors.Join(err, os.Remove(unpacked.path))
	}
	return durable.Rename(unpacked.path, path)
}

func unpack(backup io.Reader, to io.Writer) error {
	packed, err := gzip.NewReader(backup)
	if err != nil {
		return err
	}
	n, err := io.Copy(to, packed)
	if err == nil && n == 0 {
		return io.ErrUnexpectedEOF
	}
	return err
}

func refound(path, id string, revive func(kv.Writer)) error {
	db, position, err := openDatabase(path)
	if err != nil {
		return err
	}
	if position.AppliedIndex == 0 {
		return errors.Join(errors.New("the backup is of a namenode that had not joined its cluster"), db.Close())
	}
	changes := new(kv.Changes)
	err = db.View(func(tx *bolt.Tx) error {
		revive(kv.Overlay{Changes: changes, Base: &boltReader{tx: tx, damaged: func(error) {}}})
		return nil
	})
	if err == nil {
		err = writeChanges(db, changes, founding(id))
	}
	return errors.Join(err, db.Close())
}
