package workload

import (
	"bytes"
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"path"
	"slices"
	"time"

	"gofs/client"
	"gofs/internal/config"
	"gofs/internal/display"
	"gofs/internal/engine/submit"
	"gofs/internal/glob"
	"gofs/mapreduce"
	"gofs/mapreduce/jobs"
)

const (
	// mostCalls bounds what a fast cluster is left holding by one workload.
	mostCalls = 200_000
	// mostText bounds the job's input, which is also held in memory.
	mostText = 256 << 20
	// cleanUpTime is how long a cluster that has gone away delays the end.
	cleanUpTime = 30 * time.Second
)

// Survey runs every workload once on a user's cluster.
type Survey struct {
	Client   *client.Client
	Cluster  config.Cluster
	Settings config.Config
	// Callers make each kind of call until Limit.
	Callers int
	Limit   time.Duration
	// Size is that of the large file.
	Size  int64
	NoJob bool
}

// Run works in a new directory below parent, which it then removes, and prints a
// line for each workload as it ends.
func (s Survey) Run(ctx context.Context, parent string, out io.Writer) (err error) {
	if _, err := s.Client.Stat(ctx, parent); err != nil {
		return err
	}
	dir := path.Join(s.Client.Abs(parent), "gofs-bench-"+rand.Text()[:10])
	if err := s.Client.Mkdir(ctx, dir, 0o700); err != nil {
		return err
	}
	defer func() {
		ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), cleanUpTime)
		defer cancel()
		err = errors.Join(err, s.Client.RemoveAll(ctx, dir))
	}()
	fmt.Fprintf(out, "Measuring %s with %s, in %s\n\n", s.Client.URL(), display.Counted(s.Callers, "caller"), display.Escape(dir))
	table := table{out}
	table.line("WORK", "AMOUNT", "TIME", "PER SECOND")
	if err := s.timeCalls(ctx, dir, table); err != nil {
		return err
	}
	if err := s.timeLargeFile(ctx, dir+"/large", table); err != nil || s.NoJob {
		return err
	}
	if err := s.timeJob(ctx, dir, table); err != nil {
		return fmt.Errorf("the job, which --no-job leaves out: %w", err)
	}
	return nil
}

func (s Survey) timeCalls(ctx context.Context, dir string, table table) error {
	callers := slices.Repeat([]FS{Native(s.Client)}, s.Callers)
	dirs, err := Scatter(ctx, callers[0], dir)
	if err != nil {
		return err
	}
	for i, work := range []struct {
		name string
		run  Calls
	}{
		{"create", Create}, {"mkdir", Mkdir}, {"rename", Rename}, {"delete", Delete}, {"stat", Stat},
		{"write 4 KiB files", WriteSmall[FS]}, {"read 4 KiB files", ReadSmall[FS]},
	} {
		result, err := work.run(ctx, callers, Load{Dirs: dirs, Seed: uint64(i), Count: mostCalls, Limit: s.Limit})
		if err != nil {
			return fmt.Errorf("%s: %w", work.name, err)
		}
		table.line(work.name, fmt.Sprint(result.Calls), seconds(result.Took), fmt.Sprintf("%.0f", result.PerSecond()))
	}
	return nil
}

func (s Survey) timeLargeFile(ctx context.Context, name string, table table) error {
	fsys := Native(s.Client)
	start := time.Now()
	if err := Upload(ctx, fsys, name, Noise(s.Size)); err != nil {
		return err
	}
	table.transfer("write a large file", s.Size, time.Since(start))
	start = time.Now()
	if err := Remote(ctx, fsys, name)(io.Discard); err != nil {
		return err
	}
	table.transfer("read a large file", s.Size, time.Since(start))
	return Compare(Remote(ctx, fsys, name), Noise(s.Size))
}

func (s Survey) timeJob(ctx context.Context, dir string, table table) error {
	request := submit.Request{Inputs: []string{glob.Escape(dir + "/words")}, Output: dir + "/counts", Settings: s.Settings}
	var text bytes.Buffer
	if err := cmp.Or(Words(min(s.Size/4, mostText))(&text), s.Client.WriteFile(ctx, dir+"/words", text.Bytes())); err != nil {
		return err
	}
	job, _ := jobs.Find("wordcount")
	start := time.Now()
	if _, err := mapreduce.Submit(ctx, s.Cluster, job.Job, request); err != nil {
		return err
	}
	table.transfer("wordcount job", int64(text.Len()), time.Since(start))
	return Answer{Digest: CountLines(text.Bytes(), CountWords).Digest()}.Check(ctx, s.Client, request.Output)
}

// table has columns of a fixed width, so that each line can be shown at once.
type table struct{ out io.Writer }

func (t table) line(work, amount, took, rate string) {
	fmt.Fprintf(t.out, "%-18s %11s %9s %12s\n", work, amount, took, rate)
}

func (t table) transfer(work string, size int64, took time.Duration) {
	t.line(work, display.Bytes(size), seconds(took), display.Bytes(int64(float64(size)/took.Seconds())))
}

func seconds(d time.Duration) string { return fmt.Sprintf("%.2f s", d.Seconds()) }
