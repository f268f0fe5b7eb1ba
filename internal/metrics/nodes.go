package metrics

import (
	"strings"

	"gofs/internal/engine/scheduler"
	"gofs/namenode/placement"
	"gofs/proto/gofspb"
)

// Namenode reports a namenode's place in raft and, if it leads, the state of the
// cluster. So a sum over all namenodes counts the cluster once.
func Namenode(view func() (*gofspb.ClusterStatus, error)) Source {
	return func(s samples) {
		status, err := view()
		if err != nil {
			return // the node is stopping
		}
		s.flag("raft_leader", "Whether this namenode leads and takes calls.", status.Serving)
		s.flag("raft_has_leader", "Whether this namenode knows of a leader.", status.Leader != "")
		s.gauge("raft_term", "Rises with each election.", int64(status.RaftTerm))
		s.gauge("raft_applied_index", "The last entry of the log that this namenode has applied.", int64(status.AppliedIndex))
		s.gauge("raft_members", "Namenodes in the group.", int64(len(status.Namenodes)))
		if status.Serving {
			s.namespace(status)
			s.datanodes(status.Datanodes)
		}
	}
}

func (s samples) namespace(status *gofspb.ClusterStatus) {
	contents, repair := status.Contents, status.Repair
	s.flag("safe_mode", "Whether the file system is read-only.", status.SafeMode)
	s.gauge("files", "Files below the root.", contents.Files)
	s.gauge("directories", "Directories, the root included.", contents.Directories)
	s.gauge("file_bytes", "The length of all files, before replication.", contents.Bytes)
	s.gauge("blocks", "Blocks, however many replicas each has.", contents.Blocks)
	s.gauge("pending_deletions", "Replicas that datanodes have yet to delete.", contents.PendingDeletions)
	s.gauge("under_replicated_blocks", "Blocks that can be read, but are short of replicas.", repair.UnderReplicated)
	s.gauge("missing_blocks", "Blocks of which no live datanode has a good replica.", repair.Missing)
	s.gauge("corrupt_blocks", "Missing blocks that have a damaged replica.", repair.Corrupt)
	s.counter("repaired_blocks_total", "Blocks given all their replicas back by this leader.", repair.Repaired)
}

func (s samples) datanodes(nodes []*gofspb.DatanodeStatus) {
	counts := map[string]int64{"live": 0, "stale": 0, "dead": 0, "retiring": 0}
	var storages []*gofspb.Storage
	for _, node := range nodes {
		switch {
		case node.Dead:
			counts["dead"]++
			continue
		case node.Retiring:
			counts["retiring"]++
		case node.Writable:
			counts["live"]++
		default:
			counts["stale"]++
		}
		storages = append(storages, node.Storages...)
	}
	for state, count := range counts {
		s.gauge("datanodes", "Datanodes that the cluster knows.", count, "state", state)
	}
	s.space("cluster", storages)
}

func (s samples) space(whose string, storages []*gofspb.Storage) {
	space, failed := placement.SumSpace(storages), int64(0)
	for _, storage := range storages {
		if storage.Failed {
			failed++
		}
	}
	s.gauge(whose+"_capacity_bytes", "The size of the disks that work.", space.Capacity)
	s.gauge(whose+"_used_bytes", "What replicas take.", space.Used)
	s.gauge(whose+"_remaining_bytes", "Room for more replicas.", space.Remaining)
	s.gauge(whose+"_failed_disks", "Data directories that cannot be used.", failed)
}

// Datanode reports what a datanode says in its heartbeats.
func Datanode(heartbeat func() *gofspb.Heartbeat) Source {
	return func(s samples) {
		beat := heartbeat()
		s.space("datanode", beat.Storages)
		s.gauge("datanode_transfers", "Reads, writes and copies under way.", int64(beat.Transfers))
		s.counter("datanode_read_bytes_total", "Bytes of replicas sent to readers, or to other nodes in repair.", beat.Traffic.BytesRead)
		s.counter("datanode_written_bytes_total", "Bytes of replicas received.", beat.Traffic.BytesWritten)
	}
}

// Jobs reports on a scheduler while it leads.
func Jobs(jobs *scheduler.Scheduler) Source {
	return func(s samples) {
		load, leading := jobs.Load()
		if !leading {
			return
		}
		s.gauge("jobs_running", "Jobs that have not ended.", int64(load.Jobs))
		s.gauge("tasks_running", "Attempts at tasks that are on a worker.", int64(load.Attempts))
		for _, state := range []gofspb.JobStatus_State{gofspb.JobStatus_SUCCEEDED, gofspb.JobStatus_FAILED, gofspb.JobStatus_KILLED} {
			s.counter("jobs_ended_total", "Jobs that have ended under this leader.", load.Ended[state], "state", strings.ToLower(state.String()))
		}
	}
}
