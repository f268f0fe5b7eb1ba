package rpc

import (
	"gofs/internal/wire/auth"
	"gofs/internal/wire/ipc"
	"gofs/proto/gofspb"
	"gofs/proto/hadooppb"
)

var (
	// The scheduler asks more of those who bring their own code.
	jobs  = ipc.Protocol{Name: "gofs.Jobs", Rank: auth.User}
	tasks = ipc.Protocol{Name: "gofs.Tasks", Rank: auth.Node}
)

// Limits of a job's request.
const (
	// JobPartSize is what fits into one call of any user's. A larger request goes in parts.
	JobPartSize = 1 << 20
	MaxJobSize  = 120 << 20
	// MaxMaps keeps a reduce's list of map outputs within one message.
	MaxMaps = 100_000
)

// From a job's submitter to the scheduler.
var (
	SubmitJob   = change[gofspb.SubmitJobRequest, hadooppb.Empty](jobs, "submitJob")
	SendJobPart = method[gofspb.JobPart, gofspb.JobReceipt](jobs, "sendJobPart")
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
