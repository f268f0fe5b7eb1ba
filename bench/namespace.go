package main

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"log"
	"maps"
	"math/rand/v2"
	"net/http"
	"os"
	"path"
	"slices"
	"strings"
	"sync/atomic"
	"syscall"
	"time"

	"golang.org/x/sync/errgroup"

	"gofs/internal/localcluster"
	"gofs/internal/workload"
)

const (
	manyFiles   = 10_000_000
	filesPerDir = 1000
	// One file in dataEvery holds a block, and one in wideEvery is in a single directory.
	dataEvery, wideEvery = 10, 10
)

// namespace measures gofs alone, with a great many files.
type namespace struct {
	*visit
	servers *gofsCluster
	callers []workload.FS
	root    string
	// batches name the files, of which wide are in the wide directory and the rest in dirs.
	batches     []workload.Load
	dirs        []string
	total, wide int
	seed        uint64
	report      *report
}

func measureNamespace(ctx context.Context, l *lab, r *report) (err error) {
	t := &turn{lab: l, share: l.scale, memos: map[string]any{}}
	defer func() { err = errors.Join(err, t.end(ctx)) }()
	v, err := t.visit(ctx, gofs)
	if err != nil {
		return err
	}
	n := &namespace{visit: v, servers: v.cluster.(*gofsCluster), root: v.dir + "/tree", report: r}
	n.callers = slices.Repeat([]workload.FS{v.files}, manyCallers)
	for _, step := range []func(context.Context) error{n.grow, n.listWide, n.noteMemory, n.restart, n.changeWholeTree} {
		if err := step(ctx); err != nil {
			return err
		}
	}
	return nil
}

// grow fills the tree, and compares its rates with those at a hundredth of its size.
func (n *namespace) grow(ctx context.Context) error {
	total := max(100, int(n.turn.scaled(manyFiles)))
	if err := n.fill(ctx, total/100); err != nil {
		return err
	}
	before, err := n.rates(ctx)
	if err != nil {
		return err
	}
	if err := n.fill(ctx, total); err != nil {
		return err
	}
	after, err := n.rates(ctx)
	if err != nil {
		return err
	}
	for _, name := range slices.Sorted(maps.Keys(before)) {
		small := rival{entrant{name: fmt.Sprintf("gofs with %d files", total/100)}, 0.7}
		title := fmt.Sprintf("%s with %d files", name, total)
		n.report.add(row{title: title, unit: perSecond, rivals: []rival{small}}, after[name], []outcome{before[name]})
	}
	return nil
}

// fill adds files up to a total. The new ones go to new directories.
func (n *namespace) fill(ctx context.Context, total int) error {
	const batch = 100_000
	for n.total < total {
		log.Printf("%d files of %d", n.total, total)
		added := workload.Load{Seed: uint64(n.total), Count: min(batch, total-n.total)}
		for i := range max(1, added.Count/filesPerDir) {
			added.Dirs = append(added.Dirs, fmt.Sprint(n.root, "/", n.total, "/", i))
		}
		if _, err := workload.Each(ctx, n.callers, len(added.Dirs), 0, func(c workload.FS, i int) error {
			return c.MkdirAll(ctx, added.Dirs[i], 0o755)
		}); err != nil {
			return err
		}
		n.batches, n.dirs = append(n.batches, added), append(n.dirs, added.Dirs...)
		_, err := workload.Each(ctx, n.callers, added.Count, 0, func(c workload.FS, i int) error {
			name, data := n.file(added, i)
			return c.WriteFile(ctx, name, data)
		})
		if err != nil {
			return err
		}
		n.total += added.Count
		n.wide += (added.Count + wideEvery - 1) / wideEvery
	}
	return nil
}

func (n *namespace) file(batch workload.Load, i int) (name string, data []byte) {
	if name = batch.Name(i); i%wideEvery == 0 {
		name = n.root + "/wide/" + path.Base(name)
	}
	if i%dataEvery == dataEvery-1 {
		data = []byte(name)
	}
	return name, data
}

// statAny asks about a random file of the tree.
func (n *namespace) statAny(ctx context.Context, c workload.FS) error {
	batch := n.batches[rand.N(len(n.batches))]
	name, data := n.file(batch, rand.N(batch.Count))
	info, err := c.Stat(ctx, name)
	if err == nil && info.Size() != int64(len(data)) {
		return fmt.Errorf("%s has %d bytes, not %d", name, info.Size(), len(data))
	}
	return err
}

// rates times calls on random names in the tree's directories.
func (n *namespace) rates(ctx context.Context) (map[string]outcome, error) {
	stat := func(ctx context.Context, callers []workload.FS, l workload.Load) (workload.Result, error) {
		return workload.Each(ctx, callers, 10*l.Count, l.Limit, func(c workload.FS, _ int) error { return n.statAny(ctx, c) })
	}
	rates := map[string]outcome{}
	for _, work := range append(changes(), namedCalls{"stat", stat}) {
		for range n.turn.lab.rounds {
			n.seed-- // down from the top, clear of the tree's own
			n.turn.settle(ctx)
			result, err := work.calls(ctx, n.callers, workload.Load{Dirs: n.dirs, Seed: n.seed, Count: int(n.turn.scaled(10_000)), Limit: callLimit})
			if err != nil {
				return nil, err
			}
			rates[work.name] = append(rates[work.name], result.PerSecond())
		}
	}
	return rates, nil
}

// listWide follows the shell's memory while it lists the wide directory.
func (n *namespace) listWide(ctx context.Context) error {
	cmd := n.servers.command(ctx, "-ls", n.root+"/wide")
	var lines int
	var peak float64
	cmd.Stdout = writerFunc(func(text []byte) {
		lines += bytes.Count(text, []byte(n.root))
		peak = max(peak, memoryOf(cmd.Process.Pid, "VmHWM"))
	})
	seconds, err := n.turn.time(ctx, cmd.Run)
	if err == nil && lines != n.wide {
		err = fmt.Errorf("-ls shows %d of %d entries", lines, n.wide)
	}
	if err != nil {
		return err
	}
	n.report.addLimit(fmt.Sprintf("-ls of %d entries", n.wide), elapsed, seconds, 0)
	n.report.addLimit("the shell's peak memory in that", memory, peak, 0)
	return nil
}

type writerFunc func([]byte)

func (f writerFunc) Write(text []byte) (int, error) {
	f(text)
	return len(text), nil
}

// memoryOf returns the bytes of a line in a process's status, or 0 once it has ended.
func memoryOf(pid int, name string) float64 {
	status, _ := os.ReadFile(fmt.Sprintf("/proc/%d/status", pid))
	_, line, _ := strings.Cut(string(status), name+":")
	var kibibytes float64
	_, _ = fmt.Sscan(line, &kibibytes)
	return kibibytes * 1024
}

func (n *namespace) noteMemory(ctx context.Context) error {
	status, err := n.servers.status(ctx)
	if err != nil {
		return err
	}
	anonymous := memoryOf(status.Namenodes[0].PID, "RssAnon")
	if anonymous == 0 {
		return errors.New("the namenode has ended")
	}
	n.report.addLimit("the namenode's anonymous memory", memory, anonymous, 300e6)
	return nil
}

func (n *namespace) restart(ctx context.Context) error {
	status, err := n.servers.status(ctx)
	if err != nil {
		return err
	}
	seconds, err := n.revive(ctx, status.Namenodes[0], func() error { return n.statAny(ctx, n.files) })
	if err != nil {
		return err
	}
	n.report.addLimit("the namenode's start after kill -9, to a read", elapsed, seconds, 1)

	datanode := status.Datanodes[0]
	seconds, err = n.revive(ctx, datanode, func() error {
		_, err := httpCall(ctx, http.DefaultClient, http.MethodGet, "http://"+datanode.HTTP+"/readyz", nil)
		return err
	})
	if err != nil {
		return err
	}
	n.report.addLimit(fmt.Sprintf("a datanode's start after kill -9, with %d replicas", n.total/dataEvery), elapsed, seconds, 3)
	return nil
}

// revive kills a node, and times "gofs start" and the wait until the node serves.
func (n *namespace) revive(ctx context.Context, node localcluster.NodeStatus, serves func() error) (float64, error) {
	if !slices.Contains(n.servers.pids, node.PID) {
		return 0, fmt.Errorf("%s has ended by itself", node.Name)
	}
	groups{node.PID}.signal(syscall.SIGKILL)
	if err := poll(ctx, func() error {
		if _, resident := (groups{node.PID}).usage(); resident > 0 {
			return errors.New(node.Name + " outlives kill -9")
		}
		return nil
	}); err != nil {
		return 0, err
	}
	seconds, err := n.turn.time(ctx, func() error {
		if err := n.servers.start(ctx); err != nil {
			return err
		}
		return poll(ctx, serves)
	})
	n.turn.awake = n.servers.groups()
	return seconds, err
}

// changeWholeTree times shell commands on the root, beside a caller that must not be held up.
func (n *namespace) changeWholeTree(ctx context.Context) error {
	summary, err := n.client.ContentSummary(ctx, n.root)
	if err == nil && summary.Files < int64(n.total) {
		err = fmt.Errorf("the tree has %d of %d files", summary.Files, n.total)
	}
	full, capacityErr := n.client.Capacity(ctx)
	if err := cmp.Or(err, capacityErr); err != nil {
		return err
	}
	moved := n.root + "-moved"
	for _, command := range []struct {
		title  string
		args   []string
		prints any
	}{
		{"-du -s", []string{"-du", "-s", n.root}, summary.Length},
		{"-count", []string{"-count", n.root}, summary.Files},
		{"-mv", []string{"-mv", n.root, moved}, ""},
		{"-rm -r", []string{"-rm", "-r", "-skipTrash", moved}, "Deleted"},
	} {
		n.turn.settle(ctx)
		stop := n.watchDelays(ctx)
		var out strings.Builder
		start := time.Now()
		err := n.run(ctx, &out, command.args...)
		seconds := time.Since(start).Seconds()
		time.Sleep(time.Second) // some of the work comes after the answer
		longest, watchErr := stop()
		if err := cmp.Or(err, watchErr); err != nil {
			return err
		}
		if !strings.Contains(out.String(), fmt.Sprint(command.prints)) {
			return fmt.Errorf("%s printed %q, without %v", command.title, &out, command.prints)
		}
		n.report.addLimit(command.title+" of the whole tree", elapsed, seconds, 0.1)
		n.report.addLimit("the slowest other call, until a second later", elapsed, longest.Seconds(), 0.1)
	}
	return n.awaitRoom(ctx, full.Used)
}

// watchDelays makes one call after another until stop, which returns the slowest.
func (n *namespace) watchDelays(ctx context.Context) (stop func() (time.Duration, error)) {
	var stopped atomic.Bool
	var longest time.Duration
	var group errgroup.Group
	group.Go(func() (err error) {
		for err == nil && !stopped.Load() {
			start := time.Now()
			err = n.client.Chtimes(ctx, n.dir, start, start) // a change, since reads take no lock
			longest = max(longest, time.Since(start))
		}
		return err
	})
	return func() (time.Duration, error) {
		stopped.Store(true)
		err := group.Wait()
		return longest, err
	}
}

// awaitRoom reports how much the datanodes keep of the deleted tree.
func (n *namespace) awaitRoom(ctx context.Context, used int64) error {
	patience := time.Duration(n.turn.scaled(int64(10 * time.Minute)))
	for start := time.Now(); ; time.Sleep(time.Second) {
		now, err := n.client.Capacity(ctx)
		if err != nil {
			return err
		}
		if now.Used <= used/10 || time.Since(start) > patience {
			title := fmt.Sprintf("what datanodes keep of %s, %.0f s after that", memory.format(float64(used)), time.Since(start).Seconds())
			n.report.addLimit(title, memory, float64(now.Used), float64(used/10))
			return nil
		}
	}
}
