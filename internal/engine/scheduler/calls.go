package scheduler

import (
	"cmp"
	"context"
	"slices"
	"time"

	"gofs/internal/fserr"
	"gofs/internal/wire/ipc"
	"gofs/internal/wire/rpc"
	"gofs/proto/gofspb"
	"gofs/proto/hadooppb"
)

// maxHold bounds the wait for news. A caller's patience with failovers is per
// call, so no call should last through two.
const maxHold = 2 * time.Second

// submit answers once the job would survive this namenode.
func (t *term) submit(ctx context.Context, call *ipc.Call, request *gofspb.SubmitJobRequest) (*hadooppb.Empty, error) {
	if err := validate(request); err != nil {
		return nil, err
	}
	t.attribute(request, call.Caller)
	spec := request.Spec
	if err := t.permit(spec); err != nil {
		return nil, err
	}
	if t.inherited[spec.Id] == nil && t.runningJob(spec.Id) == nil && !t.history.has(spec.Id) { // else it was sent again
		out, err := t.openOutput(ctx, spec)
		if err == nil {
			err = t.start(request, out, nil)
		}
		if err != nil && t.runningJob(spec.Id) == nil && !t.history.has(spec.Id) { // else a twin of this call has made the output
			return nil, err
		}
	}
	j, _, err := t.find(ctx, call, spec.Id) // the ID may be another user's
	if err != nil {
		return nil, err
	}
	if j != nil {
		<-j.recorded
	}
	return &hadooppb.Empty{}, t.ctx.Err()
}

func (t *term) runningJob(id string) *job {
	t.mu.Lock()
	defer t.mu.Unlock()
	return t.running[id]
}

// find returns a job of the caller's if it is running, and else its record.
func (t *term) find(ctx context.Context, call *ipc.Call, id string) (j *job, record *gofspb.JobRecord, err error) {
	if err := checkID(id); err != nil {
		return nil, nil, err
	}
	if err := t.awaitInherited(ctx, id); err != nil {
		return nil, nil, err
	}
	var spec *gofspb.JobSpec
	if j = t.runningJob(id); j != nil {
		spec = j.spec
	} else if record, err = t.history.get(ctx, id); err == nil {
		spec = record.Spec
	} else {
		return nil, nil, err
	}
	if !t.mayView(call, spec) {
		return nil, nil, fserr.New(fserr.Permission, "Permission denied: %s is not a job of user %s", id, call.Caller.User)
	}
	return j, record, nil
}

func (t *term) awaitInherited(ctx context.Context, id string) error {
	if t.inherited[id] == nil {
		return nil
	}
	select {
	case <-t.inherited[id]:
		return t.ctx.Err()
	case <-ctx.Done():
		return ctx.Err()
	}
}

// mayView lets anyone see a job whose record was lost, as there is nothing to see but that.
func (t *term) mayView(call *ipc.Call, spec *gofspb.JobSpec) bool {
	return call.Caller.User == spec.User || call.Caller.User == t.superuser() || spec.User == ""
}

func (t *term) watch(ctx context.Context, call *ipc.Call, seen *gofspb.WatchJobRequest) (*gofspb.JobStatus, error) {
	j, record, err := t.find(ctx, call, seen.Id)
	if j == nil {
		return record.GetStatus(), err
	}
	return t.await(ctx, j, maxHold, func(status *gofspb.JobStatus) bool {
		return status.MapsDone != seen.MapsDone || status.ReducesDone != seen.ReducesDone
	})
}

// kill answers once the job has ended, which may yet be in success.
func (t *term) kill(ctx context.Context, call *ipc.Call, request *gofspb.JobRequest) (*gofspb.JobStatus, error) {
	j, record, err := t.find(ctx, call, request.Id)
	if j == nil {
		return record.GetStatus(), err
	}
	j.stop(errKilled)
	return t.await(ctx, j, 0, nil)
}

// await returns a job's status once it has ended, or is of interest, or the
// limit is up. The last two may be left zero.
func (t *term) await(ctx context.Context, j *job, limit time.Duration, interesting func(*gofspb.JobStatus) bool) (*gofspb.JobStatus, error) {
	var timeUp <-chan time.Time
	if limit > 0 {
		timeUp = time.After(limit)
	}
	for {
		t.mu.Lock()
		status, changed, ended := j.progress(), j.changed, t.running[j.spec.Id] != j
		t.mu.Unlock()
		if ended {
			record, err := t.history.get(ctx, j.spec.Id)
			return record.GetStatus(), err
		}
		if interesting != nil && interesting(status) {
			return status, nil
		}
		select {
		case <-changed:
		case <-timeUp:
			return status, nil
		case <-ctx.Done():
			return nil, ctx.Err()
		case <-t.ctx.Done():
			return nil, errNotLeading
		}
	}
}

func (t *term) get(ctx context.Context, call *ipc.Call, request *gofspb.JobRequest) (*gofspb.JobRecord, error) {
	j, record, err := t.find(ctx, call, request.Id)
	if j != nil {
		t.mu.Lock()
		defer t.mu.Unlock()
		record = j.summary()
		record.Status.Counters = j.totals()
	}
	return record, err
}

func (t *term) logs(ctx context.Context, call *ipc.Call, request *gofspb.JobRequest) (*gofspb.TaskLogs, error) {
	j, _, err := t.find(ctx, call, request.Id)
	if err != nil {
		return nil, err
	}
	if j != nil {
		held := j.askWorkers(ctx, rpc.TaskLogs)
		t.mu.Lock()
		logs := j.allLogs(held)
		t.mu.Unlock()
		if j.ctx.Err() == nil {
			return &gofspb.TaskLogs{Logs: logs}, nil
		}
		if _, err := t.await(ctx, j, 0, nil); err != nil { // the workers may have closed it
			return nil, err
		}
	}
	record, err := t.history.details(ctx, request.Id)
	return &gofspb.TaskLogs{Logs: record.GetLogs()}, err
}

// list returns the caller's jobs, oldest first.
func (t *term) list(ctx context.Context, call *ipc.Call, request *gofspb.ListJobsRequest) (*gofspb.JobRecords, error) {
	for id := range t.inherited {
		if err := t.awaitInherited(ctx, id); err != nil {
			return nil, err
		}
	}
	reply, byID := new(gofspb.JobRecords), map[string]*gofspb.JobRecord{}
	t.mu.Lock()
	for id, j := range t.running {
		byID[id] = j.summary()
	}
	t.mu.Unlock()
	if request.All {
		for _, record := range t.history.all(ctx) {
			if record == nil {
				reply.Unreadable++
			} else {
				byID[record.Spec.Id] = record
			}
		}
	}
	for _, record := range byID {
		if status := record.Status; t.mayView(call, record.Spec) {
			reply.Jobs = append(reply.Jobs, &gofspb.JobRecord{Spec: record.Spec, Status: &gofspb.JobStatus{
				State: status.GetState(), Maps: status.GetMaps(), MapsDone: status.GetMapsDone(),
				Reduces: status.GetReduces(), ReducesDone: status.GetReducesDone(), EndMs: status.GetEndMs(),
			}})
		}
	}
	slices.SortFunc(reply.Jobs, func(a, b *gofspb.JobRecord) int {
		return cmp.Or(cmp.Compare(a.Spec.StartMs, b.Spec.StartMs), cmp.Compare(a.Spec.Id, b.Spec.Id))
	})
	return reply, t.ctx.Err()
}
