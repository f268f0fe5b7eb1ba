package mapreduce

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"slices"

	"gofs/client"
	"gofs/internal/config"
	"gofs/internal/engine/shuffle"
	"gofs/internal/engine/staging"
	"gofs/internal/engine/taskproc"
	"gofs/internal/wire/auth"
	"gofs/proto/gofspb"
)

// ServeTasks returns at once, unless a worker has started this program to run
// the tasks of one of these jobs. Then it never returns. A program that calls
// [Run] must call it first thing in main.
func ServeTasks(jobs ...Runnable) {
	taskproc.ServeIfAsked(func(setup *gofspb.TaskSetup) (taskproc.Runner, error) {
		i := slices.IndexFunc(jobs, func(job Runnable) bool { return job.name() == setup.Spec.Name })
		if i < 0 {
			return nil, fmt.Errorf("the program on the worker has no job named %q", setup.Spec.Name)
		}
		p, err := newProcess(setup)
		if err != nil {
			return nil, err
		}
		r, err := jobs[i].newRunner(p)
		if err != nil {
			return nil, err
		}
		return func(attempt *taskproc.Attempt) *gofspb.TaskResult { return p.attempt(r, attempt) }, nil
	})
}

// process is what the tasks in a task process share.
type process struct {
	*Env
	store      store
	node       string
	dir        string // the job's scratch directory on this node
	credential *auth.Credential
	memory     memoryBudget
}

func newProcess(setup *gofspb.TaskSetup) (*process, error) {
	files, err := os.Getwd()
	if err != nil {
		return nil, err
	}
	credential, err := auth.UnmarshalCredential(setup.Credential)
	if err != nil {
		return nil, err
	}
	fs, err := client.Connect(context.Background(), client.WithUser(setup.Spec.User), client.WithSettings(setup.Spec.Settings),
		client.WithCluster(config.Cluster{Addrs: setup.Namenodes, Credential: credential}))
	if err != nil {
		return nil, err
	}
	return &process{
		Env:   &Env{job: setup.Spec.Id, maps: int(setup.Spec.Maps), settings: setup.Spec.Settings, files: files},
		store: clusterStore{fs: fs, node: setup.Node, staging: staging.Dir(setup.Dir)},
		node:  setup.Node, dir: setup.Scratch, credential: credential,
	}, nil
}

func (p *process) attempt(r runner, attempt *taskproc.Attempt) *gofspb.TaskResult {
	task := newTask(attempt.Context(), p.Env, attempt.Task)
	attempt.Watch(&task.progressed)
	defer p.memory.admit(task)()
	err := p.run(r, task)
	if err == nil {
		return &gofspb.TaskResult{Counters: task.counters}
	}
	result := &gofspb.TaskResult{Failure: cmp.Or(err.Error(), "an error with no message")}
	_, result.Permanent = errors.AsType[permanent](err)
	if lost, ok := errors.AsType[*shuffle.LostError](err); ok {
		result.LostNode = lost.Node
	}
	return result
}

// run runs a task in a scratch directory of its own, until it ends or its context does.
func (p *process) run(r runner, task *Task) (err error) {
	if task.scratch, err = os.MkdirTemp(p.dir, "attempt-"); err != nil {
		return err
	}
	defer func() { _ = os.RemoveAll(task.scratch) }() // else it goes with the job's directory
	defer context.AfterFunc(task.ctx, func() { task.fail(task.ctx.Err()) })()
	return task.guard(func() error {
		if task.IsMap() {
			return r.runMap(task)
		}
		return r.runReduce(task)
	})
}
