package worker

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"sync"
	"syscall"

	"gofs/internal/config"
	"gofs/internal/engine/excerpt"
	"gofs/internal/engine/staging"
	"gofs/internal/engine/taskproc"
	"gofs/proto/gofspb"
)

// maxStarts bounds the processes that one attempt tries.
const maxStarts = 3

var errClosed = errors.New("the job is not open on this worker")

// job is one job's presence on this worker.
type job struct {
	id        string
	term      uint64
	setup     *gofspb.TaskSetup
	program   string
	enclosure *enclosure     // nil if its tasks run as the worker does
	output    excerpt.Buffer // of the processes that attempts share

	mu        sync.Mutex
	processes []*taskproc.Process
	shared    *taskproc.Process
	attempts  map[int32]*attempt // that are running
	closed    bool
}

type attempt struct {
	abandon context.CancelFunc
	stderr  excerpt.Buffer
}

func newJob(ctx context.Context, options Options, request *gofspb.OpenJobRequest) (*job, error) {
	spec := request.Spec
	if here := runtime.GOOS + "/" + runtime.GOARCH; spec.Platform != "" && spec.Platform != here {
		return nil, fmt.Errorf("the job's program is built for %s, and this worker runs %s", spec.Platform, here)
	}
	j := &job{id: spec.Id, term: request.Term, attempts: map[int32]*attempt{}, setup: &gofspb.TaskSetup{
		Spec: spec, Dir: request.Dir, Node: options.Node.Id, Namenodes: options.Namenodes(),
		Credential: staging.Credential(options.Keys, spec).Marshal(),
	}}
	var err error
	if !spec.OwnCode || os.Geteuid() != 0 {
		j.setup.Scratch, err = os.MkdirTemp(options.Dir, "job-")
	} else if j.enclosure, err = newEnclosure(options); err == nil {
		j.setup.Scratch = j.enclosure.scratch()
	}
	if err != nil {
		return nil, err
	}
	if err := j.furnish(ctx, options.Keys.Credential(), request); err != nil {
		return nil, errors.Join(err, j.removeFiles())
	}
	return j, nil
}

// workingDir has the side files, apart from the engine's own.
func (j *job) workingDir() string { return filepath.Join(j.setup.Scratch, "work") }

// run returns an error if this worker is at fault, and not the task.
func (j *job) run(ctx context.Context, task *gofspb.Task) (*gofspb.TaskResult, error) {
	ctx, abandon := context.WithCancel(ctx)
	defer abandon()
	a := &attempt{abandon: abandon}
	j.mu.Lock()
	j.attempts[task.Attempt] = a
	j.mu.Unlock()

	result, err := j.runInProcess(ctx, task, a)

	j.mu.Lock()
	defer j.mu.Unlock()
	delete(j.attempts, task.Attempt)
	if j.closed {
		return nil, errClosed
	}
	if err == nil {
		result.Stderr = a.stderr.Bytes()
	}
	return result, err
}

func (j *job) runInProcess(ctx context.Context, task *gofspb.Task, a *attempt) (*gofspb.TaskResult, error) {
	var process *taskproc.Process
	for range maxStarts {
		var err error
		if process, err = j.processFor(task, a, process); err != nil {
			return nil, err
		}
		result, err := process.Run(ctx, task, &a.stderr)
		if task.Alone {
			process.Kill()
		}
		switch {
		case err == nil:
			return result, nil
		case !errors.Is(err, taskproc.ErrRetired):
			return &gofspb.TaskResult{Failure: err.Error()}, nil
		}
	}
	return &gofspb.TaskResult{Failure: "the task process keeps ending before it takes a task"}, nil
}

// processFor returns the process that attempts share, unless that is the one
// that has retired or this attempt is to run alone.
func (j *job) processFor(task *gofspb.Task, a *attempt, retired *taskproc.Process) (*taskproc.Process, error) {
	j.mu.Lock()
	defer j.mu.Unlock()
	output := &j.output
	switch {
	case j.closed:
		return nil, errClosed
	case task.Alone:
		output = &a.stderr
	case j.shared != nil && j.shared != retired:
		return j.shared, nil
	}
	var identity *syscall.Credential
	if j.enclosure != nil {
		identity = j.enclosure.identity
	}
	process, err := taskproc.Start(j.program, j.workingDir(), identity, j.setup, output)
	if errors.Is(err, os.ErrPermission) && identity != nil {
		err = fmt.Errorf("%w; %s must be open to all users, and not mounted noexec", err, config.TaskDir.Name)
	}
	if err != nil {
		return nil, fmt.Errorf("cannot start the task process: %w", err)
	}
	j.processes = append(j.processes, process)
	if !task.Alone {
		j.shared = process
	}
	return process, nil
}

func (j *job) abandon(number int32) {
	j.mu.Lock()
	defer j.mu.Unlock()
	if a := j.attempts[number]; a != nil {
		a.abandon()
	}
}

// logs returns what the processes and the running attempts have printed.
func (j *job) logs() *gofspb.TaskLogs {
	j.mu.Lock()
	defer j.mu.Unlock()
	logs := []*gofspb.TaskLog{{Text: j.output.Bytes()}}
	for _, number := range slices.Sorted(maps.Keys(j.attempts)) {
		logs = append(logs, &gofspb.TaskLog{Attempt: number, Text: j.attempts[number].stderr.Bytes()})
	}
	return &gofspb.TaskLogs{Logs: slices.DeleteFunc(logs, func(log *gofspb.TaskLog) bool { return len(log.Text) == 0 })}
}

func (j *job) close() error {
	j.mu.Lock()
	defer j.mu.Unlock()
	if j.closed {
		return nil
	}
	j.closed = true
	for _, process := range j.processes {
		process.Kill()
	}
	return j.removeFiles()
}
