package trash

import (
	"context"
	"errors"
	"log/slog"
	"path"
	"time"

	"gofs/client"
	"gofs/internal/config"
	"gofs/internal/ids"
)

// RunEmptier tends every user's trash until ctx ends. The client must be the
// superuser's. What was removed is kept for the whole trash interval, and is
// gone at most one checkpoint interval after that.
func RunEmptier(ctx context.Context, c *client.Client, settings config.Config, log *slog.Logger) {
	interval := config.TrashInterval.Get(settings)
	if interval == 0 {
		return
	}
	period := config.TrashCheckpointInterval.Get(settings)
	if period == 0 || period > interval {
		period = interval
	}
	e := emptier{client: c, interval: interval, period: period, log: log}
	nextCheckpoint := time.Now().Add(period)
	for ctx.Err() == nil {
		checkpointDue := !time.Now().Before(nextCheckpoint)
		if checkpointDue {
			nextCheckpoint = time.Now().Add(period)
		}
		nextExpiry := e.round(ctx, checkpointDue)
		select {
		case <-time.After(time.Until(earlier(nextCheckpoint, nextExpiry))):
		case <-ctx.Done():
		}
	}
}

type emptier struct {
	client           *client.Client
	interval, period time.Duration
	log              *slog.Logger
}

// round tends each trash once, and returns when the next checkpoint expires.
func (e emptier) round(ctx context.Context, checkpointDue bool) (next time.Time) {
	for home, err := range e.client.List(ctx, "/user") {
		if err == nil && home.IsDir() {
			var due time.Time
			can := &Can{client: e.client, root: path.Join(home.Path(), ids.TrashName), interval: e.interval}
			due, err = e.tend(ctx, can, checkpointDue)
			next = earlier(next, due)
		}
		if ctx.Err() != nil {
			break
		}
		if ignoreMissing(err) != nil {
			e.log.Warn("cannot empty a trash", "error", err)
		}
	}
	return next
}

// tend checkpoints and expires one trash. An old Current does not wait for its
// turn, or a cluster that runs only for short spells would never empty it.
func (e emptier) tend(ctx context.Context, can *Can, checkpointDue bool) (next time.Time, err error) {
	current, err := e.client.Stat(ctx, path.Join(can.root, currentName))
	if err == nil && (checkpointDue || time.Since(current.ModTime()) > e.period) {
		err = can.Checkpoint(ctx, time.Now())
	}
	next, expireErr := can.Expire(ctx, time.Now())
	return next, errors.Join(ignoreMissing(err), expireErr)
}
