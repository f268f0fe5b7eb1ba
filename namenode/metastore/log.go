package metastore

import (
	"errors"
	"fmt"
	"runtime"
	"time"

	"github.com/hashicorp/raft"

	"gofs/namenode/metastore/raftlog"
)

// catchUpTime is how long after a snapshot was sent the entries that follow
// it are kept, or its receiver would need another.
const catchUpTime = 10 * time.Second

// raftLog is raft's log and stable store. Raft itself shrugs off a failed
// read or write and stands for election again; here it stops the node.
type raftLog struct {
	*raftlog.Log
	path      string
	snapshots *snapshots
	fail      func(error)
}

func openLog(path string, snapshots *snapshots, fail func(error)) (*raftLog, error) {
	log, err := raftlog.Open(path, snapshots.state.position.SnapshotIndex+1)
	if err != nil {
		return nil, err
	}
	return &raftLog{Log: log, path: path, snapshots: snapshots, fail: fail}, nil
}

func (l *raftLog) GetLog(index uint64, entry *raft.Log) error {
	err := l.Log.GetLog(index, entry)
	if err != nil && !errors.Is(err, raft.ErrLogNotFound) {
		l.fail(err)
	}
	return err
}

func (l *raftLog) StoreLogs(entries []*raft.Log) error {
	return l.checked(l.Log.StoreLogs(entries))
}

func (l *raftLog) Set(key, value []byte) error { return l.checked(l.Log.Set(key, value)) }

// SetUint64 records a term. Raft panics if that fails, and must not go on as if it
// had not, so its loop is ended here and the node stops in good order.
func (l *raftLog) SetUint64(key []byte, term uint64) error {
	// Raft's constructor sets the term that it has just read, or 0 if there is none.
	if stored, _ := l.GetUint64(key); stored != term && l.checked(l.Log.SetUint64(key, term)) != nil {
		runtime.Goexit()
	}
	return nil
}

// DeleteRange drops either a conflicting end of the log, which must go, or a
// beginning that a snapshot covers, which can wait.
func (l *raftLog) DeleteRange(first, last uint64) error {
	end, err := l.LastIndex()
	if err != nil {
		return l.checked(err)
	}
	if sent := l.snapshots.lastSent.Load(); last < end && sent != nil && time.Since(*sent) < catchUpTime {
		return nil
	}
	return l.checked(l.Log.DeleteRange(first, last))
}

func (l *raftLog) checked(err error) error {
	if err != nil {
		l.fail(fmt.Errorf("cannot write %s: %w", l.path, err))
	}
	return err
}
