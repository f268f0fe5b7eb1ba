// Package worker runs tasks beside a datanode, as the scheduler orders.
//
// A job is open on a worker for as long as the scheduler's connection lasts. It
// has a scratch directory there and a task process, and when it closes, for
// whatever reason, both go. A worker that is root runs users' own code under
// another account, and trusts nothing that it finds in such a job's directory.
package worker

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"maps"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"sync"

	"gofs/internal/config"
	"gofs/internal/engine/shuffle"
	"gofs/internal/wire/auth"
	"gofs/internal/wire/ipc"
	"gofs/internal/wire/rpc"
	"gofs/proto/gofspb"
	"gofs/proto/hadooppb"
)

var (
	errStopping = errors.New("the worker is stopping")
	errDeposed  = errors.New("a later scheduler has taken the job over")
)

// Options says where a worker runs.
type Options struct {
	// IPC is the datanode's server, which must not be serving yet.
	IPC  *ipc.Server
	Node *gofspb.Datanode
	// Dir is for scratch files. Whatever is in it is deleted.
	Dir       string
	Namenodes func() []string
	Keys      *auth.Keyring
	Settings  config.Config
	Log       *slog.Logger
}

// Worker is the job engine's part on one datanode.
type Worker struct {
	options Options

	mu       sync.Mutex
	jobs     map[string]*job
	stopping bool
}

// New clears the scratch directory and registers the worker's protocols.
func New(options Options) (*Worker, error) {
	err := removeEnclosures(options.Dir)
	if err != nil {
		options.Log.Warn("cannot remove the files of an earlier job", "error", err)
	}
	if options.Dir, err = filepath.Abs(options.Dir); err == nil {
		err = errors.Join(removeScratch(options.Dir), os.MkdirAll(options.Dir, 0o700))
	}
	if err != nil {
		return nil, fmt.Errorf("scratch directory for jobs: %w", err)
	}
	w := &Worker{options: options, jobs: map[string]*job{}}
	rpc.OpenJob.Handle(options.IPC, w.openJob)
	rpc.RunTask.Handle(options.IPC, w.runTask)
	rpc.AbandonTask.Handle(options.IPC, w.abandonTask)
	rpc.TaskLogs.Handle(options.IPC, w.taskLogs)
	rpc.CloseJob.Handle(options.IPC, w.closeJob)
	shuffle.Serve(options.IPC, w.lookup)
	return w, nil
}

// Run waits until ctx ends, and then closes every job.
func (w *Worker) Run(ctx context.Context) error {
	<-ctx.Done()
	w.mu.Lock()
	w.stopping = true
	open := slices.Collect(maps.Values(w.jobs))
	w.mu.Unlock()
	for _, j := range open {
		w.close(j)
	}
	return nil
}

func (w *Worker) openJob(ctx context.Context, _ *ipc.Call, request *gofspb.OpenJobRequest) (*gofspb.WorkerInfo, error) {
	if request.Node != w.options.Node.Id || request.Spec == nil {
		return nil, fmt.Errorf("datanode %s has no use for this order to datanode %s", w.options.Node.Id, request.Node)
	}
	j, err := newJob(ctx, w.options, request)
	if err != nil {
		return nil, err
	}
	unwanted, err := w.list(j)
	if unwanted != nil {
		w.close(unwanted)
	}
	if err != nil {
		return nil, err
	}
	context.AfterFunc(ctx, func() { w.close(j) }) // when the scheduler hangs up
	return &gofspb.WorkerInfo{Slots: int32(cmp.Or(config.TaskSlots.Get(w.options.Settings), runtime.GOMAXPROCS(0)))}, nil
}

// list puts j in the place of any earlier run of it, and returns the one that is left out.
func (w *Worker) list(j *job) (unwanted *job, err error) {
	w.mu.Lock()
	defer w.mu.Unlock()
	other := w.jobs[j.id]
	switch {
	case w.stopping:
		return j, errStopping
	case other != nil && other.term > j.term:
		return j, errDeposed
	}
	w.jobs[j.id] = j
	return other, nil
}

func (w *Worker) runTask(ctx context.Context, _ *ipc.Call, task *gofspb.Task) (*gofspb.TaskResult, error) {
	j, err := w.find(task.Job, task.Term)
	if err != nil {
		return nil, err
	}
	return j.run(ctx, task)
}

func (w *Worker) abandonTask(_ context.Context, _ *ipc.Call, order *gofspb.WorkerOrder) (*hadooppb.Empty, error) {
	j, err := w.find(order.Job, order.Term)
	if err == nil {
		j.abandon(order.Attempt)
	}
	return &hadooppb.Empty{}, err
}

func (w *Worker) taskLogs(_ context.Context, _ *ipc.Call, order *gofspb.WorkerOrder) (*gofspb.TaskLogs, error) {
	j, err := w.find(order.Job, order.Term)
	if err != nil {
		return nil, err
	}
	return j.logs(), nil
}

func (w *Worker) closeJob(_ context.Context, _ *ipc.Call, order *gofspb.WorkerOrder) (*gofspb.TaskLogs, error) {
	j, err := w.find(order.Job, order.Term)
	if err != nil {
		return nil, err
	}
	attempts := slices.DeleteFunc(j.logs().Logs, func(log *gofspb.TaskLog) bool { return log.Attempt == 0 })
	w.close(j)
	// Only now has all that the processes printed been read.
	if text := j.output.Bytes(); len(text) > 0 {
		attempts = append(attempts, &gofspb.TaskLog{Text: text})
	}
	return &gofspb.TaskLogs{Logs: attempts}, nil
}

func (w *Worker) lookup(id string) (user, dir string, found bool) {
	w.mu.Lock()
	defer w.mu.Unlock()
	if j := w.jobs[id]; j != nil {
		return j.setup.Spec.User, j.setup.Scratch, true
	}
	return "", "", false
}

func (w *Worker) find(id string, term uint64) (*job, error) {
	w.mu.Lock()
	defer w.mu.Unlock()
	if j := w.jobs[id]; j != nil && j.term == term {
		return j, nil
	}
	return nil, errClosed
}

// close returns once the job's process and files are gone. The job stays listed
// until then, so that Run waits for it too.
func (w *Worker) close(j *job) {
	if err := j.close(); err != nil {
		w.options.Log.Warn("cannot remove a job's scratch files", "job", j.id, "error", err)
	}
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.jobs[j.id] == j {
		delete(w.jobs, j.id)
	}
}
