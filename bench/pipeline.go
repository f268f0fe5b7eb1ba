package main

import (
	"cmp"
	"context"
	"errors"
	"io"
	"net"
	"os"
	"path/filepath"
	"slices"
	"strconv"

	"golang.org/x/sync/errgroup"

	"gofs/internal/workload"
)

// barePipeline is the least that a replicated write must do: each of three hops over
// loopback checksums the bytes, writes them to a file, passes them on, and syncs.
var barePipeline = entrant{"bare synced pipeline", func(ctx context.Context, t *turn) (float64, error) {
	local, err := blob.local(t)
	if err != nil {
		return 0, err
	}
	dir, err := os.MkdirTemp(t.lab.dir, "pipeline")
	if err != nil {
		return 0, err
	}
	sums := make([]uint32, 1+datanodes)
	seconds, err := t.time(ctx, func() error { return replicate(fileSource(local), dir, sums) })
	if err == nil && len(slices.Compact(sums)) > 1 {
		err = errors.New("the hops saw different bytes")
	}
	for hop := 1; hop <= datanodes; hop++ {
		err = cmp.Or(err, workload.Compare(fileSource(filepath.Join(dir, strconv.Itoa(hop))), fileSource(local)))
	}
	return seconds, cmp.Or(err, os.RemoveAll(dir))
}}

// replicate fills sums with the checksums of the sender and then of each hop.
func replicate(source workload.Source, dir string, sums []uint32) error {
	var stages errgroup.Group
	for stage := range sums {
		var next io.WriteCloser = nopCloser{io.Discard}
		in := source
		if stage < len(sums)-1 {
			sender, receiver, err := socketPair()
			if err != nil {
				return err
			}
			next, source = sender, workload.Drain(func() (io.ReadCloser, error) { return receiver, nil })
		}
		stages.Go(func() error {
			sum := workload.NewChecksum()
			defer func() { sums[stage] = sum.Sum32() }()
			if stage == 0 {
				return cmp.Or(in(io.MultiWriter(sum, next)), next.Close())
			}
			file, err := os.Create(filepath.Join(dir, strconv.Itoa(stage)))
			if err != nil {
				return errors.Join(err, next.Close())
			}
			return cmp.Or(in(io.MultiWriter(sum, next, &eagerFile{File: file})), next.Close(), file.Sync(), file.Close())
		})
	}
	return stages.Wait()
}

type nopCloser struct{ io.Writer }

func (nopCloser) Close() error { return nil }

func socketPair() (sender, receiver net.Conn, err error) {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		return nil, nil, err
	}
	defer func() { _ = listener.Close() }()
	if sender, err = net.Dial("tcp", listener.Addr().String()); err == nil {
		receiver, err = listener.Accept()
	}
	return sender, receiver, err
}

// eagerFile keeps the disk busy during the write, so that little is left for the sync.
type eagerFile struct {
	*os.File
	written, started int64
}

func (f *eagerFile) Write(data []byte) (int, error) {
	n, err := f.File.Write(data)
	if f.written += int64(n); f.written-f.started >= 8<<20 {
		err = cmp.Or(err, startWriteback(f.File, f.started, f.written-f.started))
		f.started = f.written
	}
	return n, err
}
