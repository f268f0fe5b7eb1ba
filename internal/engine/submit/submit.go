// Package submit is a job as its user's process sees it: it reads the command
// line, cuts the input into splits, hands the job to the scheduler, and follows
// it to its end.
package submit

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"os"
	"path"
	"runtime"
	"strings"
	"time"

	"gofs/client"
	"gofs/internal/config"
	"gofs/internal/fserr"
	"gofs/internal/wire/ipc"
	"gofs/internal/wire/rpc"
	"gofs/proto/gofspb"
)

// Request is a job to run.
type Request struct {
	Name string
	// Program is the local file that holds the job, unless it is built in.
	Program  string
	Inputs   []string
	Output   string
	Settings config.Config
	// Files are side files: local files or directories, or hdfs:// URLs, each with
	// an optional #name.
	Files []string
	// PartPrefix and PartSuffix go around the number of each part file.
	PartPrefix, PartSuffix string
	// URL is the cluster that -fs names, if any.
	URL string
	// Progress, if set, gets progress and then counters.
	Progress io.Writer
	// Inspect, if set, sees the splits and returns the job's final settings.
	Inspect func(context.Context, *client.Client, []*gofspb.Split) (config.Config, error)
}

// ClusterURL returns the cluster that -fs or a full path names, or "".
func (r Request) ClusterURL() string {
	for _, name := range append([]string{r.Output}, r.Inputs...) {
		if r.URL == "" && strings.HasPrefix(name, "hdfs://") {
			return name
		}
	}
	return r.URL
}

// Run runs a job and returns its counters. If ctx ends, it kills the job, and
// waits until nothing is left of it.
func Run(ctx context.Context, cluster config.Cluster, r Request) (counters map[string]int64, err error) {
	if counters, err = run(ctx, cluster, r); err != nil {
		return nil, printableError{err}
	}
	return counters, nil
}

func run(ctx context.Context, cluster config.Cluster, r Request) (counters map[string]int64, err error) {
	job, user, err := prepare(ctx, cluster, r)
	if err != nil {
		return nil, err
	}
	scheduler := dial(cluster, user, r.Settings)
	defer scheduler.Close()
	if err := hand(ctx, scheduler, cluster, job); err != nil {
		return nil, err
	}
	report := newReport(r.Progress, job.Spec)
	status, err := follow(ctx, scheduler, job.Spec.Id, report)
	switch {
	case err != nil:
		return nil, fmt.Errorf("lost track of %s, which may yet finish (see \"gofs job -status\"): %w", job.Spec.Id, err)
	case status.State == gofspb.JobStatus_KILLED:
		return nil, fmt.Errorf("%s was killed", job.Spec.Id)
	case status.State == gofspb.JobStatus_FAILED:
		return nil, fmt.Errorf("%s failed: %s", job.Spec.Id, status.Failure)
	}
	report.success(status)
	return status.Counters, nil
}

func dial(cluster config.Cluster, user string, settings config.Config) *ipc.Client {
	return ipc.NewClient(ipc.ClientConfig{
		Addrs: cluster.Addrs, Credential: cluster.Credential, User: user, Patience: config.FailoverPatience.Get(settings),
	})
}

// hand gives a job to the scheduler. It goes on if ctx ends, since giving up
// would leave it open whether there is a job to kill.
func hand(ctx context.Context, scheduler *ipc.Client, cluster config.Cluster, job *gofspb.SubmitJobRequest) error {
	err := send(context.WithoutCancel(ctx), scheduler, job)
	if errors.Is(err, fserr.NoSuchProtocol) {
		return fmt.Errorf("%s runs no gofs jobs: %w", strings.Join(cluster.Addrs, ","), err)
	}
	return err
}

func send(ctx context.Context, scheduler *ipc.Client, job *gofspb.SubmitJobRequest) error {
	if job.SizeVT() <= rpc.JobPartSize {
		_, err := rpc.SubmitJob.Call(ctx, scheduler, job)
		return err
	}
	whole, err := job.MarshalVT()
	if err != nil {
		return err
	}
	for size, offset := int64(len(whole)), int64(0); 0 <= offset && offset < size; {
		part := &gofspb.JobPart{Id: job.Spec.Id, Size: size, Offset: offset, Data: whole[offset:min(offset+rpc.JobPartSize, size)]}
		receipt, err := rpc.SendJobPart.Call(ctx, scheduler, part)
		if err != nil {
			return err
		}
		offset = receipt.Received
	}
	return nil
}

func prepare(ctx context.Context, cluster config.Cluster, r Request) (job *gofspb.SubmitJobRequest, user string, err error) {
	c, err := client.Connect(ctx, client.WithCluster(cluster), client.WithSettings(r.Settings))
	if err != nil {
		return nil, "", err
	}
	defer func() { _ = c.Close() }() // it only reads

	job = &gofspb.SubmitJobRequest{Spec: &gofspb.JobSpec{
		Id: newID(), Name: r.Name, Output: c.Abs(r.Output), Settings: r.Settings, PartPrefix: r.PartPrefix, PartSuffix: r.PartSuffix,
	}}
	if !path.IsAbs(job.Spec.Output) || len(r.Inputs) == 0 {
		return nil, "", fmt.Errorf("a job needs input and an output directory on %s, not %q and %q", c.URL(), r.Inputs, r.Output)
	}
	files, err := findInputs(ctx, c, r.Inputs)
	if err == nil {
		job.Splits, err = splitInputs(ctx, c, files, r.Settings)
	}
	if err == nil && r.Inspect != nil {
		job.Spec.Settings, err = r.Inspect(ctx, c, job.Splits)
	}
	if err == nil && r.Program != "" {
		job.Spec.Platform = runtime.GOOS + "/" + runtime.GOARCH
		job.Program, err = os.ReadFile(r.Program)
	}
	if err == nil {
		job.Files, err = readSideFiles(ctx, c, r.Files)
	}
	if err == nil && job.SizeVT() > rpc.MaxJobSize {
		err = fmt.Errorf("the job's program (%d MiB), its side files and its list of %d files are together over the limit of %d MiB",
			len(job.Program)>>20, len(files), rpc.MaxJobSize>>20)
	}
	return job, c.User(), err
}

// newID returns an ID that sorts by time.
func newID() string {
	return "job_" + time.Now().UTC().Format("20060102_150405") + "_" + strings.ToLower(rand.Text()[:8])
}

func follow(ctx context.Context, scheduler *ipc.Client, id string, report *report) (*gofspb.JobStatus, error) {
	for status := new(gofspb.JobStatus); ; report.progress(status) {
		var err error
		status, err = rpc.WatchJob.Call(ctx, scheduler, &gofspb.WatchJobRequest{Id: id, MapsDone: status.MapsDone, ReducesDone: status.ReducesDone})
		if err != nil && ctx.Err() != nil {
			return rpc.KillJob.Call(context.WithoutCancel(ctx), scheduler, &gofspb.JobRequest{Id: id})
		}
		if err != nil || status.State != gofspb.JobStatus_RUNNING {
			return status, err
		}
	}
}
