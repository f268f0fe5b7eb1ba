package console

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"gofs/internal/wire/rpc"
	"gofs/proto/gofspb"
	"gofs/proto/hadooppb"
)

func (c *call) jobRequest() *gofspb.JobRequest { return &gofspb.JobRequest{Id: c.query.Get("id")} }

func describeJob(record *gofspb.JobRecord) object {
	spec, status := record.Spec, record.Status
	return object{
		"id": spec.Id, "name": spec.Name, "user": spec.User, "output": spec.Output, "elsewhere": spec.Elsewhere,
		"state": words(status.State), "failure": status.Failure, "counters": status.Counters, "startMs": spec.StartMs, "endMs": status.EndMs,
		"maps": status.Maps, "mapsDone": status.MapsDone, "reduces": status.Reduces, "reducesDone": status.ReducesDone,
	}
}

// words turns GIVEN_UP into "given up".
func words(value fmt.Stringer) string {
	return strings.ToLower(strings.ReplaceAll(value.String(), "_", " "))
}

// listJobs returns the running jobs and then the others, the latest first.
func (c *call) listJobs() (any, error) {
	list, err := rpc.ListJobs.Call(c.ctx, c.namenode, &gofspb.ListJobsRequest{All: true})
	if err != nil {
		return nil, err
	}
	var running, ended []object
	for _, record := range slices.Backward(list.Jobs) {
		if record.Status.State == gofspb.JobStatus_RUNNING {
			running = append(running, describeJob(record))
		} else {
			ended = append(ended, describeJob(record))
		}
	}
	return object{"jobs": slices.Concat(running, ended), "unreadable": list.Unreadable, "nowMs": time.Now().UnixMilli()}, nil
}

func (c *call) job() (any, error) {
	record, err := rpc.GetJob.Call(c.ctx, c.namenode, c.jobRequest())
	if err != nil {
		return nil, err
	}
	timeline, err := rpc.JobTimeline.Call(c.ctx, c.namenode, c.jobRequest())
	if err != nil {
		return nil, err
	}
	status, err := rpc.ClusterStatus.Call(c.ctx, c.namenode, &hadooppb.Empty{})
	if err != nil {
		return nil, err
	}
	return object{"job": describeJob(record), "timeline": describeTimeline(timeline, status.Datanodes), "nowMs": time.Now().UnixMilli()}, nil
}

// describeTimeline names each worker as the other pages name its datanode, if that is still known.
func describeTimeline(timeline *gofspb.Timeline, datanodes []*gofspb.DatanodeStatus) object {
	addresses := map[string]string{}
	for _, datanode := range datanodes {
		addresses[datanode.Node.Id] = addressOf(datanode)
	}
	var workers []object
	for _, worker := range timeline.Workers {
		var attempts []object
		for _, a := range worker.Attempts {
			attempts = append(attempts, object{
				"number": a.Number, "reduce": a.Reduce, "task": a.Task, "local": a.Local, "startMs": a.StartMs, "endMs": a.EndMs, "outcome": words(a.Outcome),
			})
		}
		workers = append(workers, object{"address": cmp.Or(addresses[worker.Node], worker.Host), "attempts": attempts})
	}
	return object{"workers": workers, "leftOut": timeline.LeftOut}
}

func (c *call) jobLogs() (any, error) {
	reply, err := rpc.JobLogs.Call(c.ctx, c.namenode, c.jobRequest())
	var logs []object
	for _, log := range reply.GetLogs() {
		logs = append(logs, object{"title": log.Title, "text": string(log.Text)})
	}
	return object{"logs": logs}, err
}

func (c *call) killJob() (any, error) {
	_, err := rpc.KillJob.Call(c.ctx, c.namenode, c.jobRequest())
	return object{}, err
}
