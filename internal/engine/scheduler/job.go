package scheduler

import (
	"cmp"
	"context"
	"errors"
	"maps"
	"sync"
	"time"

	"gofs/internal/config"
	"gofs/internal/engine/excerpt"
	"gofs/proto/gofspb"
)

// What stops a job's tasks, other than a failure.
var (
	errAllDone = errors.New("every task is done")
	errKilled  = errors.New("the job was killed")
)

// job is a running job. Its term's mutex guards the fields from changed on.
type job struct {
	term     *term
	spec     *gofspb.JobSpec
	settings config.Config
	weight   int
	digest   []byte          // of its record, once that is written
	out      *output         // nil if it runs elsewhere
	ctx      context.Context // of its tasks
	stop     context.CancelCauseFunc
	calls    sync.WaitGroup // to workers
	recorded chan struct{}  // closed once a later term would find the job, or the job has stopped
	prepared chan struct{}  // closed once the output can take part files
	reported chan struct{}  // gets a value at each report of a job that runs elsewhere

	changed       chan struct{} // closed and replaced when there is news for watchers
	maps, reduces phase
	admitted      bool
	links         map[string]*link // by datanode ID
	lastLoss      error            // of a link
	running       map[int32]*attempt
	stragglers    []*attempt
	lastAttempt   int32
	counters      map[string]int64 // the scheduler's own
	logs          logbook
	timeline      gofspb.Timeline
}

func newJob(t *term, request *gofspb.SubmitJobRequest, out *output) *job {
	j := &job{
		term: t, spec: request.Spec, settings: request.Spec.Settings, out: out,
		recorded: make(chan struct{}), prepared: make(chan struct{}), reported: make(chan struct{}, 1),
		changed: make(chan struct{}), links: map[string]*link{}, lastLoss: errNoDatanode,
		running: map[int32]*attempt{}, counters: map[string]int64{},
	}
	j.ctx, j.stop = context.WithCancelCause(t.ctx)
	if j.spec.Elsewhere {
		return j
	}
	j.counters[launchedMaps], j.counters[localMaps] = 0, 0
	reduces := config.Reduces.Get(j.settings)
	j.maps = phase{
		kind: "map", maxFailures: config.MapAttempts.Get(j.settings),
		speculative: config.MapSpeculation.Get(j.settings) == "true", writesParts: reduces == 0,
	}
	for _, split := range request.Splits {
		j.maps.add(split)
	}
	j.reduces = phase{
		kind: "reduce", maxFailures: config.ReduceAttempts.Get(j.settings),
		speculative: config.ReduceSpeculation.Get(j.settings) == "true", writesParts: true,
	}
	for range reduces {
		j.reduces.add(nil)
	}
	return j
}

// run is the job's whole life in this term. The request is nil if an earlier
// term has recorded it.
//
// A call that is given up may yet take effect after the clean-up, so those that
// make files have the term's context, and are not cut short when the job stops.
func (j *job) run(request *gofspb.SubmitJobRequest) {
	go j.record(request)
	if j.spec.Elsewhere {
		j.awaitReports()
	} else {
		defer j.out.close()
		defer context.AfterFunc(j.term.ctx, j.out.close)() // a deposed scheduler has no more to say
		j.runTasks()
	}
	<-j.recorded
	j.finish(context.Cause(j.ctx))
}

func (j *job) record(request *gofspb.SubmitJobRequest) {
	defer close(j.recorded)
	if request == nil {
		return
	}
	t := j.term
	var err error
	if j.digest, err = t.dir.WriteRequest(t.ctx, t.fs, t.Keys, request); err != nil {
		j.stop(err)
	}
}

// runTasks returns once the job has stopped and no attempt is under way.
func (j *job) runTasks() {
	err := j.out.stage(j.term.ctx)
	if j.spec.ShipsFiles {
		<-j.recorded // workers take them from there
	}
	if err == nil {
		err = j.findWorkers()
	}
	if err == nil {
		j.term.admit(j)
		err = j.out.prepare(j.term.ctx) // while the maps run
	}
	if err == nil {
		close(j.prepared)
		j.term.update(j.stopIfDone) // a job may have no tasks at all
	} else {
		j.stop(err)
	}
	j.supervise()
	j.term.withdraw(j)
	j.calls.Wait()
}

// finish publishes the output if the tasks are all done, and records the outcome.
// A success is recorded before it is published, so that a later term knows the
// counters, and can tell by the output's inode whether it came true.
func (j *job) finish(cause error) {
	t := j.term
	closed := make(chan map[*link][]*gofspb.TaskLog, 1)
	go func() { closed <- j.closeLinks() }()
	record := j.outcome(cause, nil) // most jobs print nothing, so this need not wait
	if t.ctx.Err() != nil {
		<-closed
		return // the job is the next term's
	}
	saveErr := t.history.save(t.ctx, record)
	held := <-closed
	if len(held) > 0 {
		record = j.outcome(cause, held)
		saveErr = t.history.save(t.ctx, record)
	}
	if record.OutputInode != 0 {
		if err := j.out.publish(t.ctx); err != nil {
			record = j.outcome(err, held)
			saveErr = t.history.save(t.ctx, record)
		}
	}
	t.retire(record, saveErr)
}

// outcome returns the record of a job whose tasks have stopped.
func (j *job) outcome(cause error, held map[*link][]*gofspb.TaskLog) *gofspb.JobRecord {
	j.term.mu.Lock()
	defer j.term.mu.Unlock()
	record := j.summary()
	record.Logs, record.Timeline = j.allLogs(held), j.copyTimeline()
	status := record.Status
	status.EndMs, status.Counters = time.Now().UnixMilli(), j.totals()
	switch {
	case errors.Is(cause, errAllDone):
		status.State = gofspb.JobStatus_SUCCEEDED
		if j.out != nil {
			record.OutputInode = int64(j.out.inode)
		}
	case errors.Is(cause, errKilled):
		status.State = gofspb.JobStatus_KILLED
	default:
		status.State, status.Failure = gofspb.JobStatus_FAILED, excerpt.Of(cause.Error())
		if failure, ok := errors.AsType[*taskError](cause); ok {
			status.Failure += excerpt.Quote("it printed", failure.printed(held))
		}
	}
	return record
}

func (j *job) totals() map[string]int64 {
	counters := maps.Clone(j.counters)
	j.maps.addCounters(counters)
	j.reduces.addCounters(counters)
	return counters
}

func (j *job) summary() *gofspb.JobRecord {
	return &gofspb.JobRecord{Spec: summarize(j.spec), Status: j.progress()}
}

// summarize leaves out a job's settings, which may be many, or secret.
func summarize(spec *gofspb.JobSpec) *gofspb.JobSpec {
	return &gofspb.JobSpec{
		Id: spec.Id, Name: cmp.Or(config.JobName.Get(spec.Settings), spec.Name), User: spec.User,
		Output: spec.Output, Elsewhere: spec.Elsewhere, StartMs: spec.StartMs,
	}
}

func (j *job) progress() *gofspb.JobStatus {
	return &gofspb.JobStatus{
		Maps: int32(len(j.maps.tasks)), MapsDone: int32(j.maps.done),
		Reduces: int32(len(j.reduces.tasks)), ReducesDone: int32(j.reduces.done), Term: j.term.number,
	}
}

func (j *job) announce() {
	close(j.changed)
	j.changed = make(chan struct{})
}
