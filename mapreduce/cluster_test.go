package mapreduce_test

import (
	"context"
	"fmt"
	"log/slog"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"

	"gofs/client"
	"gofs/datanode"
	"gofs/internal/config"
	"gofs/internal/engine/scheduler"
	"gofs/internal/engine/staging"
	"gofs/internal/engine/submit"
	"gofs/internal/engine/worker"
	"gofs/internal/testcluster"
	"gofs/mapreduce"
	"gofs/mapreduce/jobs"
	"gofs/mapreduce/streaming"
	"gofs/namenode"
)

// The workers of these tests start this test binary as their task process.
func TestMain(m *testing.M) {
	all := append(slices.Clone(testJobs), streaming.Job())
	for _, builtin := range jobs.All() {
		all = append(all, builtin.Job)
	}
	mapreduce.ServeTasks(all...)
	os.Exit(m.Run())
}

// cluster is a test cluster that runs jobs.
type cluster struct {
	*testcluster.Cluster
	t       *testing.T
	fs      *client.Client
	scratch string

	mu        sync.Mutex
	addresses map[string]string // where each datanode takes blocks
	lastDir   int
}

func startCluster(t *testing.T, options testcluster.Options) *cluster {
	t.Helper()
	c := &cluster{t: t, scratch: t.TempDir(), addresses: map[string]string{}}
	log := slog.New(slog.DiscardHandler)
	var workers sync.WaitGroup
	t.Cleanup(workers.Wait)
	options.OnNamenode = func(tc *testcluster.Cluster, nn *namenode.Server) {
		builtins := append(jobs.Names(), troubled.Name, numbers.Name, latest.Name, offsets.Name, hog.Name)
		nn.WhileLeading(scheduler.New(scheduler.Options{IPC: nn.IPC(), Addr: nn.Addr(), Keys: tc.Keys(), Log: log, Builtins: builtins}).Lead)
	}
	options.OnDatanode = func(tc *testcluster.Cluster, dn *datanode.Server) {
		node, settings := dn.Node(), config.Config{config.TaskSlots.Name: "2"}
		maps.Copy(settings, tc.Settings())
		w, err := worker.New(worker.Options{
			IPC: dn.IPC(), Node: node, Dir: filepath.Join(c.scratch, node.Id), Namenodes: tc.Addrs,
			Keys: tc.Keys(), Settings: settings, Log: log,
		})
		if err != nil {
			t.Fatal(err)
		}
		workers.Go(func() { _ = w.Run(t.Context()) })
		c.addresses[node.Id] = fmt.Sprintf("%s:%d", node.Host, node.TransferPort)
	}
	c.Cluster = testcluster.Start(t, options)
	var err error
	if c.fs, err = client.Connect(t.Context(), client.WithCluster(c.Config())); err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = c.fs.Close() })
	return c
}

func (c *cluster) check(err error) {
	c.t.Helper()
	if err != nil {
		c.t.Fatal(err)
	}
}

// newPath returns a path that nothing has yet.
func (c *cluster) newPath() string {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.lastDir++
	return fmt.Sprintf("/path%d", c.lastDir)
}

// put writes text to a new file, and returns its path.
func (c *cluster) put(text string, options ...client.CreateOption) string {
	c.t.Helper()
	name := c.newPath()
	c.check(c.fs.WriteFile(c.t.Context(), name, []byte(text), options...))
	return name
}

// outcome is how a job ended.
type outcome struct {
	counters map[string]int64
	err      error
	output   string
}

// request takes the arguments of "gofs jar" but for the output.
func (c *cluster) request(name string, args ...string) submit.Request {
	c.t.Helper()
	request, err := submit.ParseArgs(append(args, c.newPath()))
	c.check(err)
	request.Name = name
	return request
}

func (c *cluster) submit(ctx context.Context, request submit.Request) outcome {
	o := outcome{output: request.Output}
	if builtin, found := jobs.Find(request.Name); found {
		o.counters, o.err = mapreduce.Submit(ctx, c.Config(), builtin.Job, request)
	} else {
		o.counters, o.err = submit.Run(ctx, c.Config(), request)
	}
	return o
}

func (c *cluster) run(name string, args ...string) outcome {
	c.t.Helper()
	return c.submit(c.t.Context(), c.request(name, args...))
}

// parts returns the part files of a job that must have succeeded.
func (c *cluster) parts(o outcome) (parts []string) {
	c.t.Helper()
	c.check(o.err)
	files, err := c.fs.ReadDir(c.t.Context(), o.output)
	c.check(err)
	if files[0].Name() != "_SUCCESS" || files[0].Size() != 0 {
		c.t.Errorf("the output starts with %s, not an empty _SUCCESS", files[0].Name())
	}
	for i, file := range files[1:] {
		if want := fmt.Sprintf("part-r-%05d", i); file.Name() != want {
			c.t.Errorf("found %s in place of %s", file.Name(), want)
		}
		data, err := c.fs.ReadFile(c.t.Context(), file.Path())
		c.check(err)
		parts = append(parts, string(data))
	}
	return parts
}

func (c *cluster) wantOutput(o outcome, want ...string) {
	c.t.Helper()
	if got := c.parts(o); !slices.Equal(got, want) {
		c.t.Errorf("got %.500q, want %.500q", got, want)
	}
}

// wantFailure expects a job to have said all of phrases, and to have left nothing.
func (c *cluster) wantFailure(o outcome, phrases ...string) {
	c.t.Helper()
	for _, phrase := range phrases {
		if o.err == nil || !strings.Contains(o.err.Error(), phrase) {
			c.t.Errorf("got the error %v, want one with %q", o.err, phrase)
		}
	}
	if exists, err := c.fs.Exists(c.t.Context(), o.output); exists || err != nil {
		c.t.Errorf("the output of a failed job: exists %v, %v", exists, err)
	}
	if left := c.leftovers(); len(left) > 0 {
		c.t.Errorf("left behind: %q", left)
	}
}

// leftovers lists what jobs have on the workers and in staging.
func (c *cluster) leftovers() []string {
	c.t.Helper()
	left, err := filepath.Glob(c.scratch + "/*/*")
	c.check(err)
	files, err := c.fs.Glob(c.t.Context(), staging.Root+"/*/{running,staging}/*")
	c.check(err)
	for _, file := range files {
		left = append(left, file.Path())
	}
	return left
}
