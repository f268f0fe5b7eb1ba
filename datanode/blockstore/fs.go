package blockstore

import (
	"errors"
	"io"

	"golang.org/x/sys/unix"

	"gofs/internal/fserr"
	"gofs/internal/vfs"
)

// lockDir keeps other datanodes out of dir until the result is closed.
func lockDir(dir string) (io.Closer, error) {
	lock, err := vfs.LockDir(dir)
	if errors.Is(err, vfs.ErrLocked) {
		return nil, unusable("%s is already in use by a datanode", dir)
	}
	return lock, err
}

// closeQuietly closes what was only read, or whose writes count only once synced.
func closeQuietly(c io.Closer) { _ = c.Close() }

// isFull counts a limit on the size of files too: the disk itself is sound.
func isFull(err error) bool {
	return errors.Is(err, unix.ENOSPC) || errors.Is(err, unix.EDQUOT) || errors.Is(err, unix.EFBIG)
}

// isShortage tells the errors that pass by themselves from those of a bad disk.
func isShortage(err error) bool {
	return isFull(err) || errors.Is(err, unix.EMFILE) || errors.Is(err, unix.ENFILE) || errors.Is(err, unix.ENOMEM)
}

// unusable returns the error for a directory that the operator must see to. It
// stops a node from starting, which a merely broken disk does not.
func unusable(format string, args ...any) error {
	return fserr.New(fserr.Unsupported, format, args...)
}

// formatVersion is the version of every file that this package writes.
const formatVersion = 1

func checkVersion(path string, version uint32) error {
	if version > formatVersion {
		return unusable("%s has format version %d, and this gofs reads up to %d; use a newer gofs", path, version, formatVersion)
	}
	return nil
}
