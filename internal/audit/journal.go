package audit

import (
	"bytes"
	"errors"
	"io/fs"
	"log/slog"
	"os"
	"path/filepath"
	"sync"
	"time"

	"gofs/internal/logs"
)

const (
	// filesInSet is how many files share a journal's space.
	filesInSet = 8
	// Lines are gathered for this long, or until there are this many bytes.
	batchDelay = 10 * time.Millisecond
	batchSize  = 1 << 20
)

// journal appends lines to one set of files, in batches.
type journal struct {
	log *slog.Logger

	mu    sync.Mutex
	batch []byte

	writing sync.Mutex // taken before mu
	file    logs.File
	spare   []byte
	closed  bool
}

func newJournal(path string, size int64, log *slog.Logger) *journal {
	return &journal{log: log, file: logs.File{Path: path, Limit: size / filesInSet, Older: filesInSet - 1}}
}

func (j *journal) add(e *Event, now time.Time) {
	j.mu.Lock()
	first := len(j.batch) == 0
	j.batch = e.appendLine(j.batch, now)
	full := int64(len(j.batch)) >= min(batchSize, j.file.Limit/2)
	j.mu.Unlock()
	if full {
		j.flush()
	} else if first {
		time.AfterFunc(batchDelay, j.flush)
	}
}

func (j *journal) flush() {
	j.writing.Lock()
	defer j.writing.Unlock()
	j.mu.Lock()
	batch := j.batch
	j.batch, j.spare = j.spare[:0], batch
	j.mu.Unlock()
	if len(batch) == 0 || j.closed {
		return
	}
	if err := j.write(batch); err != nil {
		j.log.Error("the audit log has lost events", "count", bytes.Count(batch, []byte("\n")), "error", err)
	}
}

func (j *journal) write(batch []byte) (err error) {
	if j.file.Out == nil {
		// Not MkdirAll, which would bring back a node's directory that has been removed.
		if err := os.Mkdir(filepath.Dir(j.file.Path), 0o700); err != nil && !errors.Is(err, fs.ErrExist) {
			return err
		}
		if j.file.Out, err = logs.Open(j.file.Path); err != nil {
			return err
		}
	}
	_, err = j.file.Write(batch)
	return err
}

func (j *journal) close() {
	j.flush()
	j.writing.Lock()
	defer j.writing.Unlock()
	j.closed = true
	if out := j.file.Out; out != nil {
		if err := errors.Join(out.Sync(), out.Close()); err != nil {
			j.log.Error("the audit log may have lost events", "error", err)
		}
	}
}
