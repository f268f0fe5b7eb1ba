package scheduler

import (
	"maps"

	"gofs/proto/gofspb"
)

// Load is what a scheduler is doing, and has done in its term.
type Load struct {
	Jobs, Attempts int // that are running
	Ended          map[gofspb.JobStatus_State]int64
}

// Load returns the present load, unless another namenode schedules the jobs.
func (s *Scheduler) Load() (load Load, leading bool) {
	t := s.current.Load()
	if t == nil {
		return Load{}, false
	}
	t.mu.Lock()
	defer t.mu.Unlock()
	load = Load{Jobs: len(t.running), Ended: maps.Clone(t.ended)}
	for _, w := range t.workers {
		load.Attempts += w.busy
	}
	return load, true
}
