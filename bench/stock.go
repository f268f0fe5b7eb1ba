package main

import (
	"context"
	"errors"
	"io"
	"io/fs"
	"time"

	"github.com/colinmarc/hdfs/v2"

	"gofs/internal/config"
	"gofs/internal/wire/auth"
	"gofs/internal/workload"
)

// stock is colinmarc's client as a [workload.FS]. It knows nothing of contexts.
type stock struct{ *hdfs.Client }

func dialStock(way config.Cluster) (stock, error) {
	c, err := hdfs.NewClient(hdfs.ClientOptions{Addresses: way.Addrs, User: auth.ProcessUser()})
	return stock{c}, err
}

func (s stock) WriteFile(ctx context.Context, name string, data []byte) error {
	return workload.Upload(ctx, s, name, func(w io.Writer) (err error) {
		if len(data) > 0 {
			_, err = w.Write(data)
		}
		return err
	})
}

func (s stock) ReadFile(_ context.Context, name string) ([]byte, error) {
	return s.Client.ReadFile(name)
}

func (s stock) MkdirAll(_ context.Context, name string, perm fs.FileMode) error {
	return s.Client.MkdirAll(name, perm)
}

func (s stock) Rename(_ context.Context, from, to string) error { return s.Client.Rename(from, to) }

func (s stock) RemoveAll(_ context.Context, name string) error { return s.Client.RemoveAll(name) }

func (s stock) Stat(_ context.Context, name string) (fs.FileInfo, error) { return s.Client.Stat(name) }

func (s stock) Open(_ context.Context, name string) (io.ReadCloser, error) {
	return s.Client.Open(name)
}

func (s stock) Create(ctx context.Context, name string) (io.WriteCloser, error) {
	w, err := s.CreateWithOverwrite(name) // plain Create makes one call more
	return stockWriter{ctx, w}, err
}

type stockWriter struct {
	ctx context.Context
	*hdfs.FileWriter
}

// Close asks again while HDFS's namenode has yet to hear from the datanodes.
func (w stockWriter) Close() error {
	for {
		if err := w.FileWriter.Close(); !errors.Is(err, hdfs.ErrReplicating) || w.ctx.Err() != nil {
			return err
		}
		time.Sleep(time.Millisecond)
	}
}
