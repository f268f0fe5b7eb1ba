package mapreduce_test

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"log/slog"
	"math"
	"path/filepath"
	"strings"
	"sync"
	"syscall"
	"testing"

	"golang.org/x/sync/errgroup"

	"gofs/internal/config"
	"gofs/internal/engine/scheduler"
	"gofs/internal/engine/staging"
	"gofs/internal/engine/submit"
	"gofs/internal/testcluster"
	"gofs/internal/testcluster/wait"
	"gofs/internal/wire/auth"
	"gofs/internal/wire/ipc"
	"gofs/internal/wire/rpc"
	"gofs/proto/gofspb"
)

func (c *cluster) scheduler() *ipc.Client { return c.dial(c.Config()) }

func (c *cluster) dial(user config.Cluster) *ipc.Client {
	client := ipc.NewClient(ipc.ClientConfig{Addrs: user.Addrs, Credential: user.Credential, Patience: math.MaxInt64 / 2})
	c.t.Cleanup(client.Close)
	return client
}

// jobs returns the running jobs, or all.
func (c *cluster) jobs(all bool) []*gofspb.JobRecord {
	c.t.Helper()
	list, err := rpc.ListJobs.Call(c.t.Context(), c.scheduler(), &gofspb.ListJobsRequest{All: all})
	c.check(err)
	return list.Jobs
}

// manage returns what a method of [submit.Manager] prints for a user.
func (c *cluster) manage(user string, method func(*submit.Manager, context.Context, string) error, id string) (string, error) {
	var out strings.Builder
	manager := submit.NewManager(c.Config(), user, nil, &out)
	defer manager.Close()
	err := method(manager, c.t.Context(), id)
	return out.String(), err
}

func (c *cluster) wantPrinted(method func(*submit.Manager, context.Context, string) error, id string, phrases ...string) {
	c.t.Helper()
	text, err := c.manage(auth.ProcessUser(), method, id)
	for _, phrase := range phrases {
		if err != nil || !strings.Contains(text, phrase) {
			c.t.Errorf("got %q and %v, want %q", text, err, phrase)
		}
	}
}

func (c *cluster) termDir() staging.Term {
	c.t.Helper()
	terms, err := c.fs.ReadDir(c.t.Context(), staging.Root)
	c.check(err)
	return staging.Term(terms[0].Path())
}

func TestHungTasksEnd(t *testing.T) {
	t.Parallel()
	c := startCluster(t, testcluster.Options{})
	const timeout, once = "-Dmapreduce.task.timeout=1s", "-Dmapreduce.map.maxattempts=1"
	input := c.put("spin\n")
	c.wantFailure(c.run("troubled", "-Ddir="+t.TempDir(), timeout, once, input), input, "timed out after 1s", "spinning")

	// The map that crawls outlasts the timeout in the process of the one that hangs.
	o := c.run("troubled", "-Ddir="+t.TempDir(), timeout, "-Dmapreduce.map.speculative=false", splitSize+"10", c.put("spin once\n"), c.put("crawl\n"))
	c.wantOutput(o, "crawl\nspin once\n")
	if o.counters["Failed map tasks"] != 1 || o.counters["Launched map tasks"] != 3 {
		t.Errorf("the counters are %v", o.counters)
	}
}

func TestAStragglerIsOutrun(t *testing.T) {
	t.Parallel()
	c := startCluster(t, testcluster.Options{})
	dir := t.TempDir()
	o := c.run("troubled", "-Ddir="+dir, "-Dgofs.job.straggler.wait=0", splitSize+"10", c.put("spin once\n"), c.put("like that\n"))
	c.wantOutput(o, "like that\nspin once\n")
	if n := o.counters; n["Killed map tasks"] == 0 || n["Failed map tasks"] != 0 || n["Map input records"] != 2 {
		t.Errorf("the counters are %v", n)
	}
	held, err := filepath.Glob(dir + "/spun/held *")
	if err != nil || len(held) != 1 {
		t.Fatalf("the stragglers are %q, %v", held, err)
	}
	var pid int
	if _, err := fmt.Sscanf(filepath.Base(held[0]), "held %d", &pid); err != nil || !errors.Is(syscall.Kill(pid, 0), syscall.ESRCH) {
		t.Errorf("the straggler's process %d is still there (%v)", pid, err)
	}
}

func TestAFreeSlotGoesToTheJobWithTheFewest(t *testing.T) {
	t.Parallel()
	c := startCluster(t, testcluster.Options{})
	blocker := c.startHeld(c.put("hold\n"))
	input := c.put("hold\n")
	greedy := c.startHeld(splitSize+"5", input, input, input)
	request, short := c.request("troubled", c.put("short\n")), make(chan outcome)
	go func() { short <- c.submit(t.Context(), request) }()
	wait.Until(t, "the short job waits for a slot", func() bool {
		staged, _ := c.fs.Glob(t.Context(), staging.Root+"/*/staging/*/output")
		return len(staged) == 3
	})
	blocker.kill()
	c.wantOutput(<-short, "short\n")
	c.wantOutput(greedy.release(), "hold\nhold\nhold\n")
	<-blocker.outcome
}

func TestAWorkerThatReturnsIsUsedAgain(t *testing.T) {
	t.Parallel()
	c := startCluster(t, testcluster.Options{})
	h := c.startHeld("-Dmapreduce.map.maxattempts=1", c.put("hold\n"))
	wait.Until(t, "the job is on record", func() bool {
		records, _ := c.fs.ReadDir(t.Context(), c.termDir().Running(""))
		return len(records) == 1
	})
	c.StopDatanode(0)
	wait.Until(t, "the task process has ended", h.processIsGone)
	c.StartDatanode(0)
	c.wantOutput(h.release(), "hold\n")
}

func TestADeposedSchedulerCannotPublish(t *testing.T) {
	t.Parallel()
	c := startCluster(t, testcluster.Options{})
	h := c.startHeld(c.put("hold\n"))
	wait.Until(t, "the job is on record", func() bool {
		records, _ := c.fs.ReadDir(t.Context(), c.termDir().Running(""))
		return len(records) == 1
	})
	// A later term begins, and the scheduler of the job is not told. The job is
	// hidden from the later one, so any output would be the earlier one's.
	c.check(c.fs.RemoveAll(t.Context(), c.termDir().Running("")))
	log := slog.New(slog.DiscardHandler)
	successor := scheduler.New(scheduler.Options{IPC: ipc.NewServer(nil, nil, nil), Addr: c.Addrs()[0], Keys: c.Keys(), Log: log})
	var leading sync.WaitGroup
	t.Cleanup(leading.Wait)
	leading.Go(func() { successor.Lead(t.Context(), math.MaxUint64) })
	wait.Until(t, "the old term is fenced", func() bool {
		staged, err := c.fs.Stat(t.Context(), staging.TermDir(math.MaxUint64).Staging(""))
		return err == nil && staged.Children() == 0
	})
	c.wantFailure(h.release(), "failed")
}

// The test leaves the files as a leader does that dies just before, or just
// after, it publishes an output.
func TestANewLeaderTellsWhetherAJobWasPublished(t *testing.T) {
	t.Parallel()
	c := startCluster(t, testcluster.Options{})
	ctx := t.Context()
	for _, published := range []bool{false, true} {
		h := c.startHeld(c.put("hold\n"))
		id := c.jobs(false)[0].Spec.Id
		var running []byte
		wait.Until(t, "the job is on record", func() (ok bool) {
			running, _ = c.fs.ReadFile(ctx, c.termDir().Running(id))
			return len(running) > 0
		})
		o := h.release()
		c.check(c.fs.WriteFile(ctx, c.termDir().Running(id), running))
		if !published {
			c.check(c.fs.Rename(ctx, o.output, c.termDir().Staging(id)))
		}
		c.StopNamenode(0)
		c.StartNamenode(0)
		wait.Until(t, "the job has ended", func() bool { return len(c.jobs(false)) == 0 })
		c.wantPrinted((*submit.Manager).Status, id, "Job state: SUCCEEDED", "Map input records=1")
		c.wantOutput(o, "hold\n")
	}
	if left := c.leftovers(); len(left) > 0 {
		t.Errorf("left behind: %q", left)
	}
}

func TestSubmittingTwiceMakesOneJob(t *testing.T) {
	t.Parallel()
	c := startCluster(t, testcluster.Options{})
	request := &gofspb.SubmitJobRequest{Spec: &gofspb.JobSpec{Id: "job_twice", Name: "troubled", Output: "/out"}}
	send := func() error {
		_, err := rpc.SubmitJob.Call(t.Context(), c.scheduler(), request)
		return err
	}
	var senders errgroup.Group
	senders.Go(send)
	senders.Go(send)
	c.check(senders.Wait())
	wait.Until(t, "the job has ended", func() bool { return len(c.jobs(false)) == 0 })
	c.check(send())
	if jobs := c.jobs(true); len(jobs) != 1 || jobs[0].Status.State != gofspb.JobStatus_SUCCEEDED {
		t.Errorf("the jobs are %v", jobs)
	}
}

func TestHistoryOutlivesARestartAndIsBoundedAndPrivate(t *testing.T) {
	t.Parallel()
	c := startCluster(t, testcluster.Options{})
	const limit = 1000
	input := c.put("print\n")
	c.wantOutput(c.run("troubled", input), "print\n")
	id, dir := c.jobs(true)[0].Spec.Id, c.termDir()
	var older errgroup.Group
	for i := range limit {
		older.Go(func() error { return c.fs.MkdirAll(t.Context(), dir.Ended(fmt.Sprint("job_0_", i)), 0o700) })
	}
	c.check(older.Wait())
	c.StopNamenode(0)
	c.StartNamenode(0)

	c.wantOutput(c.run("troubled", input), "print\n")
	if info, err := c.fs.Stat(t.Context(), c.termDir().Ended("")); err != nil || info.Children() != limit {
		t.Errorf("the records are %v, %v", info, err)
	}
	c.wantPrinted((*submit.Manager).Status, id, "Job state: SUCCEEDED", "Map input records=1")
	c.wantPrinted((*submit.Manager).Logs, id, "to the process", "map 0 ("+input+")", "to the attempt")
	for _, method := range []func(*submit.Manager, context.Context, string) error{
		(*submit.Manager).Status, (*submit.Manager).Logs, (*submit.Manager).Kill,
	} {
		if text, err := c.manage("alice", method, id); !errors.Is(err, fs.ErrPermission) {
			t.Errorf("another user got %q, %v", text, err)
		}
	}
	if info, err := c.fs.Stat(t.Context(), c.termDir().Ended(id)); err != nil || info.Mode().Perm() != 0o600 {
		t.Errorf("the record is %v, %v", info, err)
	}
}

func TestARunElsewhereIsListedAndCanBeKilled(t *testing.T) {
	t.Parallel()
	c := startCluster(t, testcluster.Options{})
	began, ended := make(chan string), make(chan error)
	go func() {
		ended <- submit.Track(t.Context(), c.Config(), submit.Request{Name: "jar"}, func(ctx context.Context, id string, log io.Writer) error {
			fmt.Fprintln(log, "working")
			began <- id
			<-ctx.Done()
			return ctx.Err()
		})
	}()
	id := <-began
	c.StopNamenode(0)
	c.StartNamenode(0)
	wait.Until(t, "the new leader has the log", func() bool {
		text, _ := c.manage(auth.ProcessUser(), (*submit.Manager).Logs, id)
		return strings.Contains(text, "working")
	})
	c.wantPrinted((*submit.Manager).Kill, id, "Killed job "+id)
	if err := <-ended; err == nil || err.Error() != id+" was killed" {
		t.Errorf("the run ended with %v", err)
	}

	silent := &gofspb.JobSpec{Id: "job_silent", Elsewhere: true, Settings: map[string]string{"gofs.job.submitter.timeout": "100ms"}}
	_, err := rpc.SubmitJob.Call(t.Context(), c.scheduler(), &gofspb.SubmitJobRequest{Spec: silent})
	c.check(err)
	wait.Until(t, "the silent job has ended", func() bool { return len(c.jobs(false)) == 0 })
	c.wantPrinted((*submit.Manager).Status, silent.Id, "Job state: FAILED", "not been heard from")
}
