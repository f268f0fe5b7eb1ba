// Package workload holds the work that "gofs bench" and the comparison with Hadoop
// both time. It works through any client that fits [FS], and checks every answer.
package workload

import (
	"context"
	"io"
	"io/fs"

	"gofs/client"
)

// Store keeps small files.
type Store interface {
	WriteFile(ctx context.Context, name string, data []byte) error
	ReadFile(ctx context.Context, name string) ([]byte, error)
}

// FS is a client of a file system. Its errors match those of package io/fs.
type FS interface {
	Store
	MkdirAll(ctx context.Context, name string, perm fs.FileMode) error
	Rename(ctx context.Context, from, to string) error
	RemoveAll(ctx context.Context, name string) error
	Stat(ctx context.Context, name string) (fs.FileInfo, error)
	Create(ctx context.Context, name string) (io.WriteCloser, error)
	Open(ctx context.Context, name string) (io.ReadCloser, error)
}

// Native returns gofs's own client as an FS.
func Native(c *client.Client) FS { return native{c} }

type native struct{ *client.Client }

func (n native) WriteFile(ctx context.Context, name string, data []byte) error {
	return n.Client.WriteFile(ctx, name, data)
}

func (n native) ReadFile(ctx context.Context, name string) ([]byte, error) {
	return n.Client.ReadFile(ctx, name)
}

func (n native) Stat(ctx context.Context, name string) (fs.FileInfo, error) {
	return n.Client.Stat(ctx, name)
}

func (n native) Create(ctx context.Context, name string) (io.WriteCloser, error) {
	return n.Client.Create(ctx, name)
}

func (n native) Open(ctx context.Context, name string) (io.ReadCloser, error) {
	return n.Client.Open(ctx, name)
}
