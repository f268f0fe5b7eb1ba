// Package vfs is all that the block store and the raft log ask of a disk. Their
// tests replace it with package crashfs, which fails, and forgets what was not synced.
package vfs

import (
	"errors"
	"io"
	"os"
)

// CreateFlags opens a file empty, whether or not it was there.
const CreateFlags = os.O_RDWR | os.O_CREATE | os.O_TRUNC

// FS is a file system. A change of names is durable only after SyncDir.
type FS interface {
	Open(path string, flag int) (File, error)
	Mkdir(path string) error
	Rename(from, to string) error
	Remove(path string) error
	List(dir string) ([]string, error)
	Size(path string) (int64, error)
	SyncDir(dir string) error
	Space(dir string) (capacity, free int64, err error)
}

// File is an open file.
type File interface {
	io.ReaderAt
	io.WriterAt
	io.Closer
	Truncate(size int64) error
	// Sync makes the contents and the size durable, but not the name.
	Sync() error
	// StartWriteback hints that a range can go to the disk now.
	StartWriteback(offset, length int64)
	SendTo(w io.Writer, offset, length int64) error
}

// EnsureDir makes a directory, unless it is there. It does not sync the parent.
func EnsureDir(fs FS, path string) error {
	if err := fs.Mkdir(path); !errors.Is(err, os.ErrExist) {
		return err
	}
	return nil
}
