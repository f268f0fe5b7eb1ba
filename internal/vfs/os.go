package vfs

import (
	"errors"
	"io"
	"os"

	"golang.org/x/sys/unix"

	"gofs/internal/durable"
)

// OS is the real file system. What it makes is private to its owner.
type OS struct{}

// Open implements [FS].
func (OS) Open(path string, flag int) (File, error) {
	opened, err := os.OpenFile(path, flag, 0o600)
	if err != nil {
		return nil, err
	}
	return osFile{opened}, nil
}

// Mkdir implements [FS].
func (OS) Mkdir(path string) error { return os.Mkdir(path, 0o700) }

// Rename implements [FS].
func (OS) Rename(from, to string) error { return os.Rename(from, to) }

// Remove implements [FS].
func (OS) Remove(path string) error { return os.Remove(path) }

// SyncDir implements [FS].
func (OS) SyncDir(dir string) error { return durable.SyncDir(dir) }

// List implements [FS].
func (OS) List(dir string) ([]string, error) {
	opened, err := os.Open(dir)
	if err != nil {
		return nil, err
	}
	defer func() { _ = opened.Close() }()
	return opened.Readdirnames(0)
}

// Size implements [FS].
func (OS) Size(path string) (int64, error) {
	info, err := os.Stat(path)
	if err != nil {
		return 0, err
	}
	return info.Size(), nil
}

// Space implements [FS].
func (OS) Space(dir string) (capacity, free int64, err error) {
	var stat unix.Statfs_t
	if err := unix.Statfs(dir, &stat); err != nil {
		return 0, 0, &os.PathError{Op: "statfs", Path: dir, Err: err}
	}
	return int64(stat.Blocks * uint64(stat.Bsize)), int64(stat.Bavail * uint64(stat.Bsize)), nil
}

type osFile struct{ *os.File }

// SendTo uses sendfile when w is a TCP connection.
func (f osFile) SendTo(w io.Writer, offset, length int64) error {
	if _, err := f.Seek(offset, io.SeekStart); err != nil {
		return err
	}
	_, err := io.CopyN(w, f.File, length)
	return err
}

// ErrLocked says that a directory is in use.
var ErrLocked = errors.New("another process has it open")

// LockDir keeps other processes out of a real directory until the result is closed.
func LockDir(dir string) (io.Closer, error) {
	opened, err := os.Open(dir)
	if err != nil {
		return nil, err
	}
	if err = unix.Flock(int(opened.Fd()), unix.LOCK_EX|unix.LOCK_NB); err == nil {
		return dirLock{opened}, nil
	}
	_ = opened.Close()
	if errors.Is(err, unix.EWOULDBLOCK) {
		err = ErrLocked
	}
	return nil, &os.PathError{Op: "lock", Path: dir, Err: err}
}

type dirLock struct{ dir *os.File }

// Close unlocks first, since a child process that is just starting shares the descriptor.
func (l dirLock) Close() error {
	return errors.Join(unix.Flock(int(l.dir.Fd()), unix.LOCK_UN), l.dir.Close())
}
