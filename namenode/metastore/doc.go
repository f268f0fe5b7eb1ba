// Package metastore keeps an ordered key-value state safe on several machines.
// It knows nothing of files, and it is the only package that knows of raft.
//
// The raft log makes a change durable; the database only catches up with it:
//
//	Submit ─► batch ─► raft log (synced on a majority) ─► apply ─► active changes
//	                                                                   │ freeze
//	View ◄── active, over frozen, over one bbolt transaction      frozen changes
//	                                                                   │ checkpoint
//	                                                               state.db
//
// The life of a directory, in the order of the calls:
//
//   - [Identity] writes "id". A wiped node gets a new one, and so cannot be
//     mistaken for the member whose votes it has forgotten.
//   - [Found] writes "state.db" as the first snapshot of a group of one. Other
//     nodes start empty, and the leader sends them its file.
//   - [Open] opens "raft", a [raftlog.Log]. Raft replays it from the last snapshot,
//     and entries that the database already holds are skipped.
//   - [Store.Submit] adds commands. Those that arrive while one entry is being
//     synced share the next, so there is no timer and an idle store adds no delay.
//   - A checkpoint writes the frozen changes and their log index in one synced
//     transaction. Raft's snapshots are checkpoints too, so trimming the log
//     every few seconds costs no copy of the database.
//
// Every value and log entry carries a CRC32C. A node that finds one wrong, or
// cannot write, stops: see [Store.Failure].
package metastore
