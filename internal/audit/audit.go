// Package audit records who changed what, and who was refused.
//
// Each event is one line of JSON. Changes and refusals have a set of files each,
// so that no number of refusals pushes a change out, and refusals are rationed by
// where they come from, so that one caller's flood does not hide another's attempt.
// Changes are never dropped: their callers wait if the disk falls behind.
package audit

import (
	"log/slog"
	"path/filepath"
	"time"
)

// The log's directory within a node's, and the newest file of each set.
const (
	Dir          = "audit"
	ChangesFile  = "changes.log"
	RefusalsFile = "refusals.log"
)

// refusalShare is the part of the space that is for refusals, as a divisor.
const refusalShare = 8

// Log is one node's audit log. It is safe for concurrent use, and a nil Log records nothing.
type Log struct {
	changes, refusals *journal
	rations           rations
}

// New returns a log that takes about size bytes below nodeDir at most, or nil if
// that is 0. It makes its files when it needs them, and reports trouble to log.
func New(nodeDir string, size int64, log *slog.Logger) *Log {
	if size == 0 {
		return nil
	}
	l := &Log{
		changes:  newJournal(filepath.Join(nodeDir, Dir, ChangesFile), size-size/refusalShare, log),
		refusals: newJournal(filepath.Join(nodeDir, Dir, RefusalsFile), size/refusalShare, log),
	}
	l.rations.summarize = func(e *Event) { l.refusals.add(e, time.Now()) }
	return l
}

// Record adds an event. It is in its file within a few milliseconds.
func (l *Log) Record(e *Event) {
	switch {
	case l == nil:
	case e.Result != Refused:
		l.changes.add(e, time.Now())
	case l.rations.allow(sourceOf(e)):
		l.refusals.add(e, time.Now())
	}
}

// Close syncs all that has been recorded. Nothing may be recorded after it.
func (l *Log) Close() {
	if l != nil {
		l.rations.endPeriod()
		l.changes.close()
		l.refusals.close()
	}
}
