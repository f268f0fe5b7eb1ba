package main

import (
	"bytes"
	"cmp"
	"context"
	"crypto/rand"
	"fmt"
	"io"
	"os"
	"os/exec"
	"slices"

	"gofs/client"
	"gofs/internal/config"
	"gofs/internal/peers"
	"gofs/internal/workload"
)

const datanodes = 3

// cluster is a running gofs or HDFS.
type cluster interface {
	service
	// locate returns the way in, with the leading namenode first.
	locate(ctx context.Context) (config.Cluster, error)
	// shell returns a command of the cluster's own shell.
	shell(ctx context.Context, args ...string) (*exec.Cmd, error)
}

// side is a file system to measure.
type side = system[cluster]

// visit is a turn's use of a cluster.
type visit struct {
	cluster
	turn   *turn
	way    config.Cluster
	client *client.Client
	files  workload.FS // the same client
	dir    string      // the turn's end removes it
}

// visit wakes a cluster for the rest of the turn.
func (t *turn) visit(ctx context.Context, s side) (*visit, error) {
	return once(t.memos, "visit "+s.name, func() (v *visit, err error) {
		v = &visit{turn: t, dir: "/" + rand.Text()[:8]}
		if v.cluster, err = s.wake(ctx, t); err != nil {
			return nil, err
		}
		if v.way, err = v.locate(ctx); err != nil {
			return nil, err
		}
		if v.client, err = client.Connect(ctx, client.WithCluster(v.way)); err != nil {
			return nil, err
		}
		v.files = workload.Native(v.client)
		t.atEnd(v.client.Close)
		before, err := v.client.Capacity(ctx)
		if err != nil {
			return nil, err
		}
		t.atEnd(func() error { return v.leave(ctx, before.Used) })
		return v, v.client.MkdirAll(ctx, v.dir, 0o755)
	})
}

// visiting is an entrant whose rounds are on one side's cluster.
func visiting(s side, tool string, round func(ctx context.Context, t *turn, v *visit) (float64, error)) entrant {
	return entrant{s.name + ", " + tool, func(ctx context.Context, t *turn) (float64, error) {
		v, err := t.visit(ctx, s)
		if err != nil {
			return 0, err
		}
		return round(ctx, t, v)
	}}
}

// leave removes the visit's files, and waits until the disk has their room back.
func (v *visit) leave(ctx context.Context, usedBefore int64) error {
	const slack = 1 << 30 // the room of small files comes back later
	if err := v.client.RemoveAll(ctx, v.dir); err != nil {
		return err
	}
	return poll(ctx, func() error {
		now, err := v.client.Capacity(ctx)
		if kept := now.Used - usedBefore; kept > slack {
			return fmt.Errorf("the datanodes keep %d bytes of deleted files", kept)
		}
		return err
	})
}

// vacant returns the name for a round's output, after removing that of the last.
func (v *visit) vacant(ctx context.Context) (string, error) {
	name := v.dir + "/output"
	return name, v.client.RemoveAll(ctx, name)
}

// upload returns the name of a copy of an input, which it makes once in a turn.
func (v *visit) upload(ctx context.Context, in input) (string, error) {
	name := v.dir + "/" + in.fileName(v.turn)
	return once(v.turn.memos, name, func() (string, error) {
		local, err := in.local(v.turn)
		if err != nil {
			return "", err
		}
		if in.linesPerFile > 0 {
			return name, v.uploadPieces(ctx, name, local, in.linesPerFile)
		}
		return name, workload.Upload(ctx, v.files, name, fileSource(local))
	})
}

func (v *visit) uploadPieces(ctx context.Context, dir, local string, lines int) error {
	text, err := os.ReadFile(local)
	if err != nil {
		return err
	}
	pieces := slices.Collect(slices.Chunk(slices.Collect(bytes.Lines(text)), lines))
	_, err = workload.Each(ctx, slices.Repeat([]workload.FS{v.files}, manyCallers), len(pieces), 0, func(c workload.FS, i int) error {
		return c.WriteFile(ctx, fmt.Sprint(dir, "/", i), bytes.Join(pieces[i], nil))
	})
	return err
}

// run runs the shell, and drops its output unless stdout is set.
func (v *visit) run(ctx context.Context, stdout io.Writer, args ...string) error {
	cmd, err := v.shell(ctx, args...)
	if err != nil {
		return err
	}
	cmd.Stdout = cmp.Or[io.Writer](stdout, devNull)
	_, err = peers.Output(cmd)
	return err
}

// driver is a client library.
type driver struct {
	name    string
	callers func(v *visit, n int) ([]workload.FS, error)
}

// nativeDriver shares one client, as its users do.
var nativeDriver = driver{"`client`", func(v *visit, n int) ([]workload.FS, error) {
	return slices.Repeat([]workload.FS{v.files}, n), nil
}}

// stockDriver has a client for each caller, since one makes a call at a time.
var stockDriver = driver{"colinmarc", func(v *visit, n int) ([]workload.FS, error) {
	return once(v.turn.memos, fmt.Sprint("stock", v.dir, n), func() (callers []workload.FS, err error) {
		for range n {
			c, err := dialStock(v.way)
			if err != nil {
				return nil, err
			}
			v.turn.atEnd(c.Close)
			callers = append(callers, c)
		}
		return callers, nil
	})
}}
