// Package shuffle carries map output from the worker that made it to a reducer.
//
// It shares the datanode's IPC port. After the proof of package auth:
//
//	reducer: "shuf", FetchRequest{job, attempt, partition}
//	worker:  FetchReply, then the partition's run as it lies on disk
package shuffle

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"os"
	"path/filepath"
	"strconv"
	"syscall"
	"time"

	"gofs/internal/engine/records"
	"gofs/internal/fserr"
	"gofs/internal/wire/auth"
	"gofs/internal/wire/frame"
	"gofs/internal/wire/ipc"
	"gofs/internal/wire/listen"
	"gofs/proto/gofspb"
)

const (
	magic = "shuf"
	// patience is how long either end waits for bytes that should be on their
	// way. A worker waits without limit for a reducer to take them.
	patience = 30 * time.Second
)

// FileName names a map attempt's output within its job's scratch directory.
func FileName(attempt int32) string { return "map-" + strconv.Itoa(int(attempt)) }

// Lookup returns the user and the scratch directory of a job on this worker.
type Lookup func(job string) (user, dir string, found bool)

// Serve makes server hand each job's map output to that job's user.
func Serve(server *ipc.Server, lookup Lookup) {
	server.HandleStream(magic, auth.User, func(ctx context.Context, conn net.Conn, r *bufio.Reader, peer auth.Peer) {
		var request gofspb.FetchRequest
		_ = conn.SetReadDeadline(time.Now().Add(patience))
		if frame.Read(r, &request) != nil {
			return
		}
		// A reducer notices a failure of any write here, and tells the scheduler.
		if err := send(conn, peer, &request, lookup); err != nil {
			if errors.Is(err, fserr.Permission) {
				listen.VisitOf(ctx).Refuse(peer, "fetch", err)
			}
			_ = frame.Write(conn, nil, &gofspb.FetchReply{Refusal: err.Error()})
		}
	})
}

// send returns an error only if it has sent nothing.
func send(conn net.Conn, peer auth.Peer, request *gofspb.FetchRequest, lookup Lookup) error {
	user, dir, found := lookup(request.Job)
	if !found || peer.Rank < auth.Owner && peer.User != user {
		return fserr.New(fserr.Permission, "user %q has no job %q on this worker", peer.User, request.Job)
	}
	file, err := openOutput(dir, request.Attempt)
	if err != nil {
		return err
	}
	defer func() { _ = file.Close() }()
	run, err := records.SeekRun(file, int(request.Partition))
	if err == nil && frame.Write(conn, nil, &gofspb.FetchReply{}) == nil {
		_, _ = io.Copy(conn, run)
	}
	return err
}

// openOutput opens only a plain file that the directory's owner has made. A task
// may have put a link or a FIFO in its place, for a worker with more rights to read.
func openOutput(dir string, attempt int32) (*os.File, error) {
	parent, err := os.Lstat(dir)
	if err != nil {
		return nil, err
	}
	file, err := os.OpenFile(filepath.Join(dir, FileName(attempt)), os.O_RDONLY|syscall.O_NOFOLLOW|syscall.O_NONBLOCK, 0)
	if err != nil {
		return nil, err
	}
	info, err := file.Stat()
	if err == nil && (!info.Mode().IsRegular() || ownerOf(info) != ownerOf(parent)) {
		err = fmt.Errorf("%s is not a file that the job has written", info.Name())
	}
	if err != nil {
		return nil, errors.Join(err, file.Close())
	}
	return file, nil
}

func ownerOf(info os.FileInfo) uint32 { return info.Sys().(*syscall.Stat_t).Uid }

// LostError says that a worker's map output cannot be had, so its maps must run again.
type LostError struct {
	Node string
	Err  error
}

func (e *LostError) Error() string {
	return fmt.Sprintf("cannot fetch map output from datanode %s: %v", e.Node, e.Err)
}

// Fetcher finds one partition of a job's map output.
type Fetcher struct {
	Job       string
	Partition int32
	// Node and Dir are the reducer's own worker and its scratch directory.
	Node, Dir  string
	Credential *auth.Credential
}

// Sources returns a source for each map, in the maps' order. They fail with a
// [LostError].
func (f Fetcher) Sources(ctx context.Context, workers []*gofspb.MapOutputs) []records.Source {
	maps := 0
	for _, worker := range workers {
		maps += len(worker.Maps)
	}
	sources := make([]records.Source, maps)
	for _, worker := range workers {
		for i, attempt := range worker.Attempts {
			open := func() (records.Stream, io.Closer, error) { return f.fetch(ctx, worker.Address, attempt) }
			if worker.Node == f.Node {
				open = records.FileSource(filepath.Join(f.Dir, FileName(attempt)), int(f.Partition))
			}
			sources[worker.Maps[i]] = blame(worker.Node, open)
		}
	}
	return sources
}

func (f Fetcher) fetch(ctx context.Context, address string, attempt int32) (records.Stream, io.Closer, error) {
	ctx, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	conn, err := auth.Dial(ctx, address, f.Credential)
	if err != nil {
		return nil, nil, err
	}
	r := bufio.NewReader(impatient{conn})
	var reply gofspb.FetchReply
	err = frame.Write(conn, []byte(magic), &gofspb.FetchRequest{Job: f.Job, Attempt: attempt, Partition: f.Partition})
	if err == nil {
		err = frame.Read(r, &reply)
	}
	if err == nil && reply.Refusal != "" {
		err = errors.New(reply.Refusal)
	}
	if err != nil {
		return nil, nil, errors.Join(err, conn.Close())
	}
	return records.ReadRun(r), conn, nil
}

// impatient fails a read that brings nothing for too long.
type impatient struct{ conn net.Conn }

func (r impatient) Read(p []byte) (int, error) {
	_ = r.conn.SetReadDeadline(time.Now().Add(patience))
	return r.conn.Read(p)
}

// blame makes every failure of a source name its worker.
func blame(node string, open records.Source) records.Source {
	return func() (records.Stream, io.Closer, error) {
		stream, closer, err := open()
		if err != nil {
			return nil, nil, &LostError{Node: node, Err: err}
		}
		return &blamedStream{Stream: stream, node: node}, closer, nil
	}
}

type blamedStream struct {
	records.Stream
	node string
}

func (s *blamedStream) Err() error {
	if err := s.Stream.Err(); err != nil {
		return &LostError{Node: s.node, Err: err}
	}
	return nil
}
