package mapreduce_test

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"

	"gofs/client"
	"gofs/internal/testcluster"
	"gofs/internal/testcluster/wait"
	"gofs/mapreduce"
)

// troubled copies its lines, and obeys some of them. It talks to the test
// through files in the local directory that the setting "dir" names.
var troubled = mapreduce.Job[string, struct{}]{
	Name: "troubled",
	Map: func(in *mapreduce.Input, out *mapreduce.Emitter[string, struct{}]) error {
		dir := in.Setting("dir")
		for line := range in.Lines() {
			text := string(line)
			switch text {
			case "panic":
				panic("as asked")
			case "exit":
				fmt.Fprintln(os.Stderr, "last words\x1b[2J")
				os.Exit(3)
			case "exit once":
				if os.Mkdir(dir+"/exited", 0o700) == nil {
					os.Exit(3)
				}
			case "hold":
				hold(dir)
			case "spin", "spin once":
				if text == "spin" || os.Mkdir(dir+"/spun", 0o700) == nil {
					fmt.Fprintln(in.Stderr(), "spinning")
					hold(dir + "/spun") // which is never released, and heeds no context
				}
			case "crawl":
				for range 150 {
					in.Progress()
					time.Sleep(10 * time.Millisecond)
				}
			case "print":
				fmt.Println("to the process")
				fmt.Fprintln(in.Stderr(), "to the attempt")
			case "environment":
				text = strings.Join(os.Environ(), " ")
			case "where":
				text = in.Path() + " " + thisDatanode()
			}
			out.Emit(text, struct{}{})
		}
		return nil
	},
}

// thisDatanode relies on how startCluster names the workers' directories.
func thisDatanode() string { return filepath.Base(filepath.Dir(os.Getenv("HOME"))) }

func hold(dir string) {
	_ = os.WriteFile(fmt.Sprint(dir, "/held ", os.Getpid(), " ", thisDatanode()), nil, 0o600) // the test times out if not
	for _, err := os.Stat(dir + "/release"); err != nil; _, err = os.Stat(dir + "/release") {
		time.Sleep(time.Millisecond)
	}
}

// heldJob is a job with a map that is waiting at the line "hold".
type heldJob struct {
	c        *cluster
	dir      string
	output   string
	pid      int
	datanode string
	kill     context.CancelFunc
	outcome  chan outcome
}

func (c *cluster) startHeld(args ...string) *heldJob {
	c.t.Helper()
	h := &heldJob{c: c, dir: c.t.TempDir(), outcome: make(chan outcome, 1)}
	ctx, kill := context.WithCancel(c.t.Context())
	request := c.request("troubled", append([]string{"-Ddir=" + h.dir}, args...)...)
	h.kill, h.output = kill, request.Output
	go func() { h.outcome <- c.submit(ctx, request) }()
	wait.Until(c.t, "a map is held", func() bool {
		held, _ := filepath.Glob(h.dir + "/held *")
		for _, name := range held {
			_, err := fmt.Sscanf(filepath.Base(name), "held %d %s", &h.pid, &h.datanode)
			c.check(err)
		}
		return len(held) > 0
	})
	return h
}

func (h *heldJob) release() outcome {
	h.c.check(os.WriteFile(h.dir+"/release", nil, 0o600))
	return <-h.outcome
}

func (h *heldJob) processIsGone() bool { return errors.Is(syscall.Kill(h.pid, 0), syscall.ESRCH) }

// putOn is put, with the only replica on one datanode.
func (c *cluster) putOn(datanode int, text string) string {
	c.t.Helper()
	return c.put(text, client.Replication(1), client.NearDatanode(c.addresses[c.DatanodeID(datanode)]))
}

func TestMapsRunWhereTheirBlocksAre(t *testing.T) {
	t.Parallel()
	c := startCluster(t, testcluster.Options{Datanodes: 4})
	// With no wait at all, maps of any length count as slow ones.
	args := []string{splitSize + "6", "-Dgofs.job.locality.wait=0", "-Dgofs.job.straggler.wait=1h"}
	holder := map[string]string{}
	for datanode, blocks := range []int{19, 8, 5, 0} {
		for range blocks {
			name := c.putOn(datanode, "where\n")
			args, holder[name] = append(args, name), c.DatanodeID(datanode)
		}
	}
	o := c.run("troubled", args...)
	var local int64
	for line := range strings.Lines(c.parts(o)[0]) {
		if fields := strings.Fields(line); holder[fields[0]] == fields[1] {
			local++
		}
	}
	if local < 29 || o.counters["Data-local map tasks"] != local || o.counters["Launched map tasks"] != 32 {
		t.Errorf("%d of 32 maps ran beside their block, and the counters are %v", local, o.counters)
	}
}

func TestFailedTasksAreRetriedAndThenFailTheJob(t *testing.T) {
	t.Parallel()
	c := startCluster(t, testcluster.Options{Datanodes: 2})
	o := c.run("troubled", "-Ddir="+t.TempDir(), c.putOn(0, "a\nexit once\n"))
	c.wantOutput(o, "a\nexit once\n")
	if n := o.counters; n["Failed map tasks"] != 1 || n["Launched map tasks"] != 2 || n["Data-local map tasks"] != 1 || n["Map input records"] != 2 {
		t.Errorf("the counters are %v", n)
	}

	input := c.put("a\npanic\n")
	c.wantFailure(c.run("troubled", input), input+", near byte 2", "attempt 4 of 4", "panic: as asked", "engine_test.go")
	input = c.put("exit\n")
	c.wantFailure(c.run("troubled", "-Dmapreduce.map.maxattempts=2", input), input, "attempt 2 of 2", "exit status 3", "last words\\x1b[2J")
}

func TestKillingAJob(t *testing.T) {
	t.Parallel()
	c := startCluster(t, testcluster.Options{})
	h := c.startHeld(c.put("hold\n"))
	c.wantOutput(c.run("troubled", c.put("meanwhile\n")), "meanwhile\n")
	h.kill()
	c.wantFailure(<-h.outcome, "was killed")
	if !h.processIsGone() {
		t.Error("the task process is still there")
	}
}

func TestAnExistingOutputIsNeverTouched(t *testing.T) {
	t.Parallel()
	c := startCluster(t, testcluster.Options{})
	h := c.startHeld(c.put("hold\n"))
	c.check(c.fs.Mkdir(t.Context(), h.output, 0o755))
	again := c.request("troubled", c.put("panic\n"))
	again.Output = h.output
	for _, o := range []outcome{c.submit(t.Context(), again), h.release()} {
		files, err := c.fs.ReadDir(t.Context(), h.output)
		if o.err == nil || !strings.Contains(o.err.Error(), h.output+" already exists") || len(files) > 0 || err != nil {
			t.Errorf("the job's error is %v, and the directory has %v, %v", o.err, files, err)
		}
	}
}

func TestInputIsPinned(t *testing.T) {
	t.Parallel()
	c := startCluster(t, testcluster.Options{})
	ctx := t.Context()
	first, moved, grown := c.put("hold\n"), c.put("moved\n"), c.put("grown\n")
	// Two held maps fill the worker's slots, so the others have opened nothing.
	h := c.startHeld(splitSize+"6", first, first, moved, grown)
	c.check(c.fs.Rename(ctx, moved, c.newPath()))
	c.check(c.fs.WriteFile(ctx, moved, []byte("impostor\n")))
	appender, err := c.fs.Append(ctx, grown)
	c.check(err)
	fmt.Fprintln(appender, "too late")
	c.check(appender.Close())
	c.wantOutput(h.release(), "grown\nhold\nhold\nmoved\n")

	h = c.startHeld(splitSize+"9", first, first, moved)
	c.check(c.fs.Remove(ctx, moved))
	c.wantFailure(h.release(), moved+" was deleted")
}

func TestAJobSurvivesTheLossOfAWorker(t *testing.T) {
	t.Parallel()
	for _, test := range []struct {
		name string
		lose func(c *cluster, busy int)
	}{
		{"that is running a map", func(c *cluster, busy int) { c.StopDatanode(busy) }},
		{"that is done with its maps", func(c *cluster, busy int) { c.StopDatanode(1 - busy) }},
	} {
		t.Run(test.name, func(t *testing.T) {
			t.Parallel()
			c := startCluster(t, testcluster.Options{Datanodes: 2})
			h := c.startHeld(splitSize+"5", "-Dmapreduce.job.reduces=2", c.put("hold\n"), c.put("aaaa\n"), c.put("bbbb\n"), c.put("cccc\n"))
			wait.Until(t, "the other maps are done", func() bool { return len(c.mapOutputs()) == 3 })
			busy := 0
			if h.datanode == c.DatanodeID(1) {
				busy = 1
			}
			test.lose(c, busy)
			c.wantOutput(h.release(), "hold\n", "aaaa\nbbbb\ncccc\n")
		})
	}
}

func (c *cluster) mapOutputs() []string {
	files, err := filepath.Glob(filepath.Join(c.scratch, "*", "*", "map-*"))
	c.check(err)
	return files
}

func TestDamagedMapOutputIsMadeAgain(t *testing.T) {
	t.Parallel()
	c := startCluster(t, testcluster.Options{})
	h := c.startHeld(splitSize+"5", c.put("hold\n"), c.put("good\n"))
	wait.Until(t, "the other map is done", func() bool { return len(c.mapOutputs()) == 1 })
	name := c.mapOutputs()[0]
	c.check(os.WriteFile(name, []byte(strings.Replace(c.readLocal(name), "good", "evil", 1)), 0o600))
	o := h.release()
	c.wantOutput(o, "good\nhold\n")
	if o.counters["Failed Shuffles"] != 1 || o.counters["Map input records"] != 2 {
		t.Errorf("the counters are %v", o.counters)
	}
}

func TestJobsRunAsTheirSubmitter(t *testing.T) {
	t.Setenv("HADOOP_USER_NAME", "")
	c := startCluster(t, testcluster.Options{})
	ctx := t.Context()
	public, private := c.put("environment\n"), c.put("secret\n", client.Mode(0o600))
	t.Setenv("HADOOP_USER_NAME", "alice")

	request := c.request("troubled", public)
	c.wantFailure(c.submit(ctx, request), "Permission denied") // alice cannot write to /
	request.Output = "results/first"
	o := c.submit(ctx, request)
	o.output = "/user/alice/results/first"
	if environment := c.parts(o)[0]; !strings.Contains(environment, "PATH=") || strings.Contains(environment, "HADOOP_USER_NAME") {
		t.Errorf("the task's environment is %s", environment)
	}
	if part, err := c.fs.Stat(ctx, o.output+"/part-r-00000"); err != nil || part.Owner() != "alice" {
		t.Errorf("the part file is %v, %v", part, err)
	}

	request.Inputs, request.Output = []string{private}, "/user/alice/second"
	c.wantFailure(c.submit(ctx, request), private, "Permission denied")
}
