package rpc

import (
	"gofs/internal/wire/auth"
	"gofs/internal/wire/ipc"
	"gofs/proto/gofspb"
	"gofs/proto/hadooppb"
)

var (
	// A job runs code with the rights of the nodes' OS user.
	jobs  = ipc.Protocol{Name: "gofs.Jobs", Rank: auth.Owner}
	tasks = ipc.Protocol{Name: "gofs.Tasks", Rank: auth.Node}
)

// From a job's submitter to the scheduler.
var (
	SubmitJob   = change[gofspb.SubmitJobRequest, hadooppb.Empty](jobs, "submitJob")
	WatchJob    = method[gofspb.WatchJobRequest, gofspb.JobStatus](jobs, "watchJob")
	KillJob     = change[gofspb.JobRequest, gofspb.JobStatus](jobs, "killJob")
	ReportJob   = method[gofspb.JobReport, gofspb.JobStatus](jobs, "reportJob")
	ListJobs    = method[gofspb.ListJobsRequest, gofspb.JobRecords](jobs, "listJobs")
	GetJob      = method[gofspb.JobRequest, gofspb.JobRecord](jobs, "getJob")
	JobLogs     = method[gofspb.JobRequest, gofspb.TaskLogs](jobs, "jobLogs")
	JobTimeline = method[gofspb.JobRequest, gofspb.Timeline](jobs, "jobTimeline")
)

// From the scheduler to a worker. RunTask answers when the task has ended.
var (
	OpenJob     = method[gofspb.OpenJobRequest, gofspb.WorkerInfo](tasks, "openJob")
	RunTask     = method[gofspb.Task, gofspb.TaskResult](tasks, "runTask")
	AbandonTask = method[gofspb.WorkerOrder, hadooppb.Empty](tasks, "abandonTask")
	TaskLogs    = method[gofspb.WorkerOrder, gofspb.TaskLogs](tasks, "taskLogs")
	CloseJob    = method[gofspb.WorkerOrder, gofspb.TaskLogs](tasks, "closeJob")
)
