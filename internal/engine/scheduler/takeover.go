package scheduler

import (
	"errors"
	"fmt"
	"io/fs"
	"slices"
	"strconv"
	"time"

	"gofs/client"
	"gofs/internal/engine/staging"
	"gofs/internal/ids"
	"gofs/proto/gofspb"
)

// takeOver fences off earlier terms, and begins to resume their jobs.
func (t *term) takeOver() error {
	if err := t.takeRecords(); err != nil {
		return err
	}
	// From here on nothing staged can be published, so it is settled what has been.
	if err := t.fs.RemoveAll(t.ctx, t.dir.Staging("")); err != nil {
		return err
	}
	if err := t.fs.MkdirAll(t.ctx, t.dir.Staging(""), passable); err != nil {
		return err
	}
	running, err := t.names(t.dir.Running(""))
	if err != nil {
		return err
	}
	ended, err := t.names(t.dir.Ended("")) // an ID starts with its time
	if err != nil {
		return err
	}
	ended = slices.DeleteFunc(ended, func(id string) bool { return slices.Contains(running, id) })
	t.history = &history{fs: t.fs, dir: t.dir, ended: ended, known: map[string]*gofspb.JobRecord{}}
	for _, id := range running {
		settled := make(chan struct{})
		t.inherited[id] = settled
		t.jobs.Go(func() {
			defer close(settled)
			t.inherit(id)
		})
	}
	return nil
}

// takeRecords renames the latest term's directory after this one. Any other was
// made by the last writes of a deposed scheduler.
func (t *term) takeRecords() error {
	names, err := t.names(staging.Root)
	if err != nil {
		return err
	}
	var latest uint64
	for _, name := range names {
		number, _ := strconv.ParseUint(name, 10, 64)
		latest = max(latest, number)
	}
	if latest > t.number {
		return fmt.Errorf("term %d has begun, and this is term %d", latest, t.number)
	}
	for _, name := range names {
		if dir := staging.Root + "/" + name; dir != string(staging.TermDir(latest)) {
			err = errors.Join(err, t.fs.RemoveAll(t.ctx, dir))
		}
	}
	if err != nil || latest == 0 || latest == t.number {
		return err
	}
	return t.fs.RenameNoReplace(t.ctx, string(staging.TermDir(latest)), string(t.dir))
}

// names lists a directory that may not have been made yet.
func (t *term) names(dir string) (names []string, err error) {
	var files []*client.FileInfo
	if files, err = t.fs.ReadDir(t.ctx, dir); errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	for _, file := range files {
		if checkID(file.Name()) == nil { // else no scheduler has made it
			names = append(names, file.Name())
		}
	}
	return names, err
}

// inherit resumes a job, or fails it. Its records are on datanodes, which may
// be starting too.
func (t *term) inherit(id string) {
	err := t.resume(id)
	for deadline := time.Now().Add(workerWait); err != nil && t.ctx.Err() == nil && time.Now().Before(deadline); {
		time.Sleep(retryPause)
		err = t.resume(id)
	}
	if err != nil {
		t.failInherited(&gofspb.JobSpec{Id: id}, fmt.Errorf("the leading namenode changed, and its record cannot be read: %w", err))
	}
}

// resume runs a job from its start, unless it had come to its end.
func (t *term) resume(id string) error {
	if ended, err := t.finalRecord(id); err != nil {
		return err
	} else if ended != nil {
		t.retire(ended, nil)
		return nil
	}
	request, digest, err := t.dir.ReadRequest(t.ctx, t.fs, t.Keys, id)
	if errors.Is(err, staging.ErrForged) {
		t.Log.Warn("not running a job whose record is not the cluster's own", "job", id)
		t.failInherited(&gofspb.JobSpec{Id: id}, err)
		return nil
	} else if err != nil {
		return err
	}
	var out *output
	if err = t.permit(request.Spec); err == nil {
		out, err = t.openOutput(t.ctx, request.Spec)
	}
	if err != nil {
		t.failInherited(request.Spec, err)
		return nil
	}
	t.Log.Info("resuming a job of an earlier leader", "job", id)
	return t.start(request, out, digest)
}

// finalRecord returns how a job ended, or nil if it did not get that far.
func (t *term) finalRecord(id string) (*gofspb.JobRecord, error) {
	record, err := t.dir.ReadOutcome(t.ctx, t.fs, id)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	if err != nil || record.OutputInode == 0 {
		return record, err
	}
	if published, err := t.fs.Exists(t.ctx, ids.Inode(record.OutputInode).Path()); published || err != nil {
		return record, err
	}
	return nil, t.fs.Remove(t.ctx, t.dir.Ended(id))
}

func (t *term) failInherited(spec *gofspb.JobSpec, cause error) {
	record := &gofspb.JobRecord{Spec: summarize(spec), Status: &gofspb.JobStatus{
		State: gofspb.JobStatus_FAILED, Failure: cause.Error(), EndMs: time.Now().UnixMilli(),
	}}
	t.retire(record, t.history.save(t.ctx, record))
}
