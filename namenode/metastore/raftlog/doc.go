// Package raftlog keeps raft's log, term and vote on disk, at one sync for each write.
//
// The log is a directory of numbered segments, of which only the newest is
// written to. Numbers are big-endian, sums are CRC32C, and sizes are in bytes:
//
//	segment  │ header │ frame │ frame │ ... │ zeros │
//	header   │ "gofsraft" │ version 4 │ salt 4 │ first index 8 │ restarts 1 │ sum 4 │
//	frame    │ size of body 4 │ sum of body 4 │ sum of those 4 │ body │
//	body     │ 'e' │ entry │ entry │ ... │    or    │ 'v' │ term and vote, as JSON │
//	entry    │ size of the rest 4 │ term 8 │ type 1 │ data │
//
// Each write is one frame. It lands on zeros that were synced beforehand, so its
// own sync changes no size, allocates no block, and need not wait for the file
// system's journal. A new log starts with a small segment, named "new" until it is
// ready. When a segment is half full, a large one is filled in the background,
// as "spare".
//
// A segment's entries count up from its first index, and give way to those of any
// later segment. So the way to drop the end of the log is to begin a segment:
//
//	0000000007   10 11 12 13
//	0000000008               14 15 (16 17)
//	0000000009                      16 17 18
//
// After the gap that a snapshot leaves, a segment "restarts" the log, and all
// before it are void. Trimming removes whole segments, oldest first, in the
// background. Each segment begins with the term and vote, so [Open] reads only the
// newest one, the headers of the others, and the entries that raft will replay.
//
// A frame is written only when the one before it is synced, so a crash can tear
// only the last, which nobody was told of. That one is dropped. A bad frame with a
// good one anywhere after it is damage, and an error. The sums of a frame start
// from the segment's salt and the frame's offset, so that no data can pass for
// one. This rests on the disk writing each sector whole or not at all.
//
// All methods may be called at once, and reads never wait for a sync. After a write
// has failed, in the background too, all later ones fail: the kernel may have
// dropped the pages, and a second sync would succeed without them.
package raftlog
