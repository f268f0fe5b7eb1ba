// Package jobs holds the jobs that are built into gofs. They use only what any
// user's job can.
package jobs

import (
	"slices"

	"gofs/mapreduce"
	"gofs/mapreduce/streaming"
)

// Builtin describes a job that every worker can run.
type Builtin struct {
	Name string
	// Aliases are the names of the classic Java programs that it stands in for.
	Aliases []string
	// Summary is one line, and Help the rest, with a sample record.
	Summary, Help string
	Job           mapreduce.Runnable
}

// All returns the built-in jobs.
func All() []Builtin {
	return []Builtin{orderCount(), wordCount(), musicCount(), dailyAccess(), accessSort(), maxTemp(), orderJoin(), sortLines()}
}

// Names returns the names of the built-in jobs. Any user may run them, so none
// may let a setting choose a command or a local file.
func Names() (names []string) {
	for _, job := range All() {
		names = append(names, job.Name)
	}
	return names
}

// Find returns the job with a name or alias.
func Find(name string) (job Builtin, found bool) {
	for _, job := range All() {
		if job.Name == name || slices.Contains(job.Aliases, name) {
			return job, true
		}
	}
	return Builtin{}, false
}

// RunTaskIfAsked returns at once, unless a worker has started this process to
// run a built-in job's tasks. Then it never returns.
func RunTaskIfAsked() {
	jobs := []mapreduce.Runnable{streaming.Job()}
	for _, builtin := range All() {
		jobs = append(jobs, builtin.Job)
	}
	mapreduce.ServeTasks(jobs...)
}

type counts = mapreduce.Emitter[[]byte, int64]

// counting completes a job that adds up what its Map emits for each key.
func counting(about Builtin, mapper func(*mapreduce.Input, *counts) error) Builtin {
	about.Job = mapreduce.Job[[]byte, int64]{Name: about.Name, Map: mapper, Combine: func(a, b int64) int64 { return a + b }}
	return about
}
