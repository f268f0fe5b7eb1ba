// Package scheduler runs jobs from beside the leading namenode.
//
// It is a client of the file system like any other: the namenode's state
// machine knows nothing of jobs. It finds workers among the live datanodes, and
// each attempt at a task is one call to a worker that lasts as long as the task.
//
// All that it holds in memory belongs to one term of leadership. The next term
// takes over the records of jobs, deletes what was staged so that a deposed
// scheduler has nothing left to publish, and runs unfinished jobs again.
package scheduler

import (
	"context"
	"log/slog"
	"sync/atomic"
	"time"

	"gofs/internal/config"
	"gofs/internal/fserr"
	"gofs/internal/wire/auth"
	"gofs/internal/wire/ipc"
	"gofs/internal/wire/rpc"
)

const retryPause = 100 * time.Millisecond

// errNotLeading makes the caller try again, by when this namenode has settled
// in or can pass the call to another.
var errNotLeading = fserr.New(fserr.Retry, "no namenode is scheduling jobs just now")

// Options says which namenode a scheduler runs beside.
type Options struct {
	// IPC is the namenode's server, which must not be serving yet.
	IPC *ipc.Server
	// Addr is the namenode's RPC address.
	Addr     string
	Keys     *auth.Keyring
	Settings config.Config
	Log      *slog.Logger
	// Builtins name the jobs that any user may run. Any other counts as the user's own code.
	Builtins []string
}

// Scheduler answers the calls about jobs while its namenode leads.
type Scheduler struct {
	options Options
	current atomic.Pointer[term]
}

// New registers the scheduler's protocol.
func New(options Options) *Scheduler {
	s := &Scheduler{options: options}
	rpc.SubmitJob.Handle(options.IPC, whileLeading(s, (*term).submit))
	rpc.SendJobPart.Handle(options.IPC, whileLeading(s, (*term).receive))
	rpc.WatchJob.Handle(options.IPC, whileLeading(s, (*term).watch))
	rpc.KillJob.Handle(options.IPC, whileLeading(s, (*term).kill))
	rpc.ReportJob.Handle(options.IPC, whileLeading(s, (*term).report))
	rpc.ListJobs.Handle(options.IPC, whileLeading(s, (*term).list))
	rpc.GetJob.Handle(options.IPC, whileLeading(s, (*term).get))
	rpc.JobLogs.Handle(options.IPC, whileLeading(s, (*term).logs))
	rpc.JobTimeline.Handle(options.IPC, whileLeading(s, (*term).timeline))
	return s
}

func whileLeading[Request, Reply any](s *Scheduler, answer func(*term, context.Context, *ipc.Call, *Request) (*Reply, error),
) func(context.Context, *ipc.Call, *Request) (*Reply, error) {
	return func(ctx context.Context, call *ipc.Call, request *Request) (*Reply, error) {
		t := s.current.Load()
		if t == nil {
			return nil, errNotLeading
		}
		reply, err := answer(t, ctx, call, request)
		if err != nil && t.ctx.Err() != nil {
			err = errNotLeading
		}
		return reply, err
	}
}

// Lead schedules jobs until ctx ends. The number must rise with each call, on
// whichever namenode.
func (s *Scheduler) Lead(ctx context.Context, number uint64) {
	for {
		t, err := beginTerm(ctx, s.options, number)
		if err == nil {
			s.current.Store(t)
			<-ctx.Done()
			s.current.CompareAndSwap(t, nil)
			t.end()
			return
		}
		select {
		case <-ctx.Done():
			return
		case <-time.After(retryPause):
			s.options.Log.Warn("cannot start to schedule jobs", "error", err)
		}
	}
}
