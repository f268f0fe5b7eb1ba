package scheduler

import (
	"context"
	"io/fs"
	"sync"

	"golang.org/x/sync/errgroup"

	"gofs/client"
	"gofs/internal/config"
	"gofs/internal/engine/staging"
	"gofs/internal/wire/ipc"
	"gofs/proto/gofspb"
)

const (
	// passable lets a job's user reach its directory, and see no other.
	passable fs.FileMode = 0o711
	private  fs.FileMode = 0o700
	// recordUmask leaves those two, and makes records the superuser's alone.
	recordUmask = "066"
)

// term is the scheduler for one spell of leadership.
type term struct {
	Options
	ctx      context.Context
	number   uint64
	fs       *client.Client // the superuser's
	namenode *ipc.Client
	dir      staging.Term
	history  *history
	uploads  uploads
	jobs     sync.WaitGroup
	// inherited has a channel for each job that earlier terms left running. It
	// is closed once the job is running again, or in the history.
	inherited map[string]chan struct{}

	// mu guards what follows, and the tasks and links of every job.
	mu      sync.Mutex
	running map[string]*job
	placing []*job // the running jobs whose tasks may be launched
	workers []*worker
	ended   map[gofspb.JobStatus_State]int64
}

func beginTerm(ctx context.Context, options Options, number uint64) (*term, error) {
	cluster := config.Cluster{Addrs: []string{options.Addr}, Credential: options.Keys.Credential()}
	superuser, err := client.Connect(ctx, client.WithCluster(cluster), client.WithUser(cluster.Credential.User()),
		client.WithSettings(config.Config{config.Umask.Name: recordUmask}))
	if err != nil {
		return nil, err
	}
	t := &term{
		Options: options, ctx: ctx, number: number, fs: superuser, dir: staging.TermDir(number),
		namenode: ipc.NewClient(ipc.ClientConfig{Addrs: cluster.Addrs, Credential: cluster.Credential}),
		running:  map[string]*job{}, inherited: map[string]chan struct{}{}, uploads: uploads{open: map[uploadKey]*upload{}},
		ended: map[gofspb.JobStatus_State]int64{},
	}
	if err := t.takeOver(); err != nil {
		t.end()
		return nil, err
	}
	return t, nil
}

// end waits for the term's jobs, which stop with its context.
func (t *term) end() {
	t.mu.Lock() // a call of start that has seen the context alive finishes first
	t.namenode.Close()
	t.mu.Unlock()
	_ = t.fs.Close() // always nil
	t.jobs.Wait()
}

// start runs a job in the background, unless it is running already or has ended.
// The digest is that of its record, if an earlier term has written one.
func (t *term) start(request *gofspb.SubmitJobRequest, out *output, digest []byte) (err error) {
	weight := weigh(request)
	t.mu.Lock()
	defer t.mu.Unlock()
	if digest == nil {
		err = t.checkShare(request.Spec, weight)
	}
	if err != nil || t.ctx.Err() != nil || t.running[request.Spec.Id] != nil || t.history.has(request.Spec.Id) {
		if out != nil {
			out.close()
		}
		return err
	}
	j := newJob(t, request, out)
	j.weight, j.digest = weight, digest
	t.running[j.spec.Id] = j
	if digest != nil {
		request = nil
	}
	t.jobs.Go(func() { j.run(request) })
	return nil
}

// retire deletes what a job that has ended needs no more, and then makes its
// outcome known.
func (t *term) retire(record *gofspb.JobRecord, saveErr error) {
	id := record.Spec.Id
	var tidying errgroup.Group
	tidying.Go(func() error { return saveErr })
	tidying.Go(func() error { return t.fs.RemoveAll(t.ctx, t.dir.Staging(id)) })
	tidying.Go(func() error { return t.fs.RemoveAll(t.ctx, t.dir.Running(id)) })
	tidying.Go(func() error { return t.history.prune(t.ctx) })
	err := tidying.Wait()
	if t.ctx.Err() != nil {
		return // the job is the next term's, which alone can tell what has got through
	}
	if err != nil {
		t.Log.Warn("cannot tidy up after a job", "job", id, "error", err)
	}
	t.update(func() {
		t.history.add(record, saveErr == nil)
		t.ended[record.Status.GetState()]++
		if j := t.running[id]; j != nil {
			delete(t.running, id)
			j.announce()
		}
	})
}
