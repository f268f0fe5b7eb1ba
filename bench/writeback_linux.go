package main

import (
	"os"

	"golang.org/x/sys/unix"
)

func startWriteback(file *os.File, offset, length int64) error {
	return unix.SyncFileRange(int(file.Fd()), offset, length, unix.SYNC_FILE_RANGE_WRITE)
}
