package main

import (
	"cmp"
	"context"
	"errors"
	"os"
	"time"

	"gofs/internal/workload"
)

// idleTime is how long a fresh cluster rests before its memory is read.
const idleTime = 3 * time.Second

// starting times a new cluster from nothing to its first closed file.
func starting(s side) entrant {
	return fresh(s, func(_ *turn, _ cluster, seconds float64) float64 { return seconds })
}

// idling measures the resident memory of a new cluster's nodes, after that file.
func idling(s side) entrant {
	return fresh(s, func(t *turn, c cluster, _ float64) float64 {
		time.Sleep(time.Duration(min(1, t.share) * float64(idleTime)))
		_, resident := c.groups().usage()
		return float64(resident)
	})
}

func fresh(s side, figure func(t *turn, c cluster, seconds float64) float64) entrant {
	return entrant{s.name, func(ctx context.Context, t *turn) (_ float64, err error) {
		dir, err := os.MkdirTemp(t.lab.dir, "fresh")
		if err != nil {
			return 0, err
		}
		t.settle(ctx)
		start := time.Now()
		c, err := s.start(ctx, t, dir)
		if err != nil {
			return 0, err
		}
		defer func() { err = errors.Join(err, c.stop(), os.RemoveAll(dir)) }()
		written, err := writeFirstFile(ctx, c)
		return figure(t, c, written.Sub(start).Seconds()), err
	}}
}

// writeFirstFile returns when the file was closed, and then checks it.
func writeFirstFile(ctx context.Context, c cluster) (closed time.Time, err error) {
	way, err := c.locate(ctx)
	if err != nil {
		return closed, err
	}
	files, err := dialStock(way)
	if err != nil {
		return closed, err
	}
	const name = "/first"
	content := workload.Noise(100)
	err = workload.Upload(ctx, files, name, content)
	closed = time.Now()
	return closed, cmp.Or(err, workload.Compare(workload.Remote(ctx, files, name), content), files.Close())
}
