package localcluster

import (
	"log/slog"
	"os"
	"path/filepath"

	"gofs/internal/logs"
)

const (
	logsDir = "logs"
	// maxLogSize bounds a log, and the one older file that is kept beside it.
	maxLogSize = 8 << 20
)

func (c *Cluster) logPath(process string) string {
	return filepath.Join(c.home.Path(logsDir), process+".log")
}

// logger writes to this process's standard error, which its start has pointed at its log.
func (c *Cluster) logger(process string) *slog.Logger {
	return logs.New(logs.File{Out: os.Stderr, Path: c.logPath(process), Limit: maxLogSize, Older: 1})
}
