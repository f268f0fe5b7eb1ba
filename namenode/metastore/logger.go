package metastore

import (
	"io"
	"slices"

	"github.com/hashicorp/go-hclog"
	"github.com/hashicorp/raft"
)

// routine are errors by raft's account that come with any join or stop.
var routine = []string{
	"failed to get log",
	"failed to decode incoming command",
	"failed to flush response",
	"failed to heartbeat to",
	"peer has newer term, stopping replication",
	"failed to appendEntries to",
}

// telling are the warnings that say why there was an election.
var telling = []string{
	"failed to contact quorum of nodes, stepping down",
	"heartbeat timeout reached, starting election",
}

// raftLogger passes on those and raft's errors.
func (s *Store) raftLogger() hclog.Logger {
	return hclog.New(&hclog.LoggerOptions{
		Level: hclog.Warn, Output: io.Discard,
		Exclude: func(level hclog.Level, message string, args ...any) bool {
			if level < hclog.Error && !slices.Contains(telling, message) {
				return true
			}
			if at := slices.Index(args, "last-leader-id"); at >= 0 && args[at+1] == raft.ServerID("") {
				return true // every start has an election
			}
			if s.ctx.Err() == nil && !slices.Contains(routine, message) {
				s.log.Warn("raft: "+message, args...)
			}
			return true
		},
	})
}
