package scheduler

import (
	"context"
	"errors"
	"fmt"
	"net"
	"slices"
	"strconv"
	"sync"
	"time"

	"gofs/internal/wire/ipc"
	"gofs/internal/wire/rpc"
	"gofs/proto/gofspb"
	"gofs/proto/hadooppb"
)

const (
	// reviewInterval is how often a job looks for new workers and for stragglers.
	reviewInterval = 200 * time.Millisecond
	// workerWait is how long a job waits when it has no worker at all.
	workerWait = 30 * time.Second
	// answerWait is how long a worker has to clean up, or to hand over logs.
	answerWait = 5 * time.Second
	// maxStrikes is how often a worker may refuse or drop a job before it is left out.
	maxStrikes = 4
)

var errNoDatanode = errors.New("no datanode is alive")

// worker is a datanode's capacity for tasks, which all jobs share.
type worker struct {
	id          string
	slots, busy int
}

// link is one job's connection to one worker. One that is lost is replaced when
// the worker is back.
type link struct {
	*worker
	host, addr string
	client     *ipc.Client
	// open readies the worker for the job, the first time that it is called.
	open func() error

	used, opened, lost bool
	onTrial            bool // it gets no task until it has opened
	strikes            int  // against it and the links that it replaces
	// local are waiting maps whose input is there. A map is in the list of each
	// of its holders, so some may have been taken since.
	local []*task
	// mayTakeRemote is set once the worker has been without local maps for long enough.
	mayTakeRemote bool
	idleTimer     *time.Timer
}

func (l *link) usable() bool { return l != nil && !l.lost && !l.onTrial }

// findWorkers links the job to the live datanodes that it has no link to.
func (j *job) findWorkers() error {
	status, err := rpc.ClusterStatus.Call(j.ctx, j.term.namenode, &hadooppb.Empty{})
	if err != nil {
		return err
	}
	j.term.update(func() {
		for _, datanode := range status.Datanodes {
			if old := j.links[datanode.Node.Id]; datanode.Writable && (old == nil || old.lost && old.strikes < maxStrikes) {
				j.addLink(datanode.Node, old)
			}
		}
	})
	return nil
}

func (j *job) addLink(node *gofspb.Datanode, old *link) {
	t := j.term
	i := slices.IndexFunc(t.workers, func(w *worker) bool { return w.id == node.Id })
	if i < 0 { // it gets one task, until opening a job tells how many it takes
		i, t.workers = len(t.workers), append(t.workers, &worker{id: node.Id, slots: 1})
	}
	l := &link{worker: t.workers[i], host: node.Host, addr: net.JoinHostPort(node.Host, strconv.Itoa(int(node.IpcPort)))}
	l.client = ipc.NewClient(ipc.ClientConfig{Addrs: []string{l.addr}, Credential: t.Keys.Credential()})
	l.open = sync.OnceValue(func() error { return j.openOn(l) })
	j.links[node.Id] = l
	if old == nil {
		j.queueLocal(l)
		return
	}
	// The namenode takes a while to miss a dead datanode.
	l.used, l.onTrial, l.strikes = true, true, old.strikes
	j.calls.Go(func() {
		if err := l.open(); err != nil && j.ctx.Err() == nil {
			t.update(func() { j.loseWorker(l, err) })
		}
	})
}

func (j *job) openOn(l *link) error {
	t := j.term
	request := &gofspb.OpenJobRequest{Node: l.id, Spec: j.spec, Term: t.number, Dir: string(j.out.dir)}
	if j.spec.ShipsFiles {
		request.Record, request.Digest = t.dir.Running(j.spec.Id), j.digest
	}
	info, err := rpc.OpenJob.Call(j.ctx, l.client, request)
	if err != nil {
		return err
	}
	t.update(func() {
		l.slots, l.opened = int(info.Slots), true
		if l.onTrial {
			l.onTrial = false
			j.queueLocal(l)
		}
	})
	return nil
}

// queueLocal offers a worker that joins late the waiting maps whose input it has.
func (j *job) queueLocal(l *link) {
	for _, t := range j.maps.tasks {
		if j.admitted && t.state == waiting && t.isLocalTo(l) {
			l.local = append(l.local, t)
		}
	}
}

// loseWorker goes on without a worker, and without the map output that it has.
func (j *job) loseWorker(l *link, cause error) {
	if l.lost {
		return
	}
	l.lost = true
	l.client.Close() // ends the job there, if the worker is alive after all
	j.lastLoss = fmt.Errorf("the last was at %s: %w", l.addr, cause)
	if l.opened || !errors.Is(cause, ipc.ErrUnreachable) {
		l.strikes++
		j.term.Log.Warn("a job has lost a worker", "job", j.spec.Id, "datanode", l.id, "error", cause)
	}
	for _, t := range l.local {
		if t.state == waiting {
			j.enqueue(t)
		}
	}
	l.local = nil
	for _, t := range j.maps.tasks {
		if t.hasOutputOn(l) {
			j.redo(t)
		}
	}
}

// supervise returns when the job's tasks have stopped.
func (j *job) supervise() {
	ticker := time.NewTicker(reviewInterval)
	defer ticker.Stop()
	for hadWorker := time.Now(); ; {
		select {
		case <-j.ctx.Done():
			return
		case <-ticker.C:
		}
		_ = j.findWorkers() // the next review tries again
		j.term.update(func() {
			j.findStragglers()
			hopeful := len(j.links) == 0
			for _, l := range j.links {
				hopeful = hopeful || l.strikes < maxStrikes
				if l.usable() {
					hadWorker = time.Now()
				}
			}
			if !hopeful || time.Since(hadWorker) > workerWait {
				j.stop(fmt.Errorf("there is no worker to run it; %w", j.lastLoss))
			}
		})
	}
}

func (j *job) order() *gofspb.WorkerOrder {
	return &gofspb.WorkerOrder{Job: j.spec.Id, Term: j.term.number}
}

// askWorkers makes a call to each worker that has the job, and returns the logs
// of those that answer with any.
func (j *job) askWorkers(ctx context.Context, method ipc.Method[gofspb.WorkerOrder, gofspb.TaskLogs]) map[*link][]*gofspb.TaskLog {
	ctx, cancel := context.WithTimeout(ctx, answerWait)
	defer cancel()
	var calls sync.WaitGroup
	logs := map[*link][]*gofspb.TaskLog{}
	j.term.mu.Lock()
	for _, l := range j.links {
		if l.used && l.usable() {
			calls.Go(func() {
				reply, _ := method.Call(ctx, l.client, j.order())
				j.term.mu.Lock()
				defer j.term.mu.Unlock()
				if len(reply.GetLogs()) > 0 {
					logs[l] = reply.Logs
				}
			})
		}
	}
	j.term.mu.Unlock()
	calls.Wait()
	return logs
}

// closeLinks ends the job on the workers. Hanging up does that too, but would
// not say when the job's processes and files are gone, or what they printed.
func (j *job) closeLinks() map[*link][]*gofspb.TaskLog {
	logs := j.askWorkers(j.term.ctx, rpc.CloseJob)
	for _, l := range j.links {
		l.client.Close()
		if l.idleTimer != nil {
			l.idleTimer.Stop()
		}
	}
	return logs
}
