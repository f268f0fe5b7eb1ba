package logs

import (
	"context"
	"io"
	"log/slog"
	"sync"
	"time"
)

const (
	// A warning may come burst times in a row, and then once in each interval.
	burst    = 5
	interval = time.Minute
	// maxMessages bounds the table, should a library put details into its messages.
	maxMessages = 1000
)

// New returns a node's log: one line of key=value pairs for each event.
func New(w io.Writer) *slog.Logger { return slog.New(Damped(slog.NewTextHandler(w, nil))) }

// Damped thins out warnings and errors that keep coming with the same message, so
// that a loop which fails may log each time. The next line says how many were left out.
func Damped(next slog.Handler) slog.Handler {
	return damped{next, &repeats{byMessage: map[string]repeat{}}}
}

type damped struct {
	slog.Handler
	*repeats
}

func (d damped) WithAttrs(attrs []slog.Attr) slog.Handler {
	return damped{d.Handler.WithAttrs(attrs), d.repeats}
}

func (d damped) WithGroup(name string) slog.Handler {
	return damped{d.Handler.WithGroup(name), d.repeats}
}

func (d damped) Handle(ctx context.Context, record slog.Record) error {
	if record.Level >= slog.LevelWarn {
		skipped, due := d.count(record.Message, record.Time)
		if !due {
			return nil
		}
		if skipped > 0 {
			record = record.Clone()
			record.Add("skipped", skipped)
		}
	}
	return d.Handler.Handle(ctx, record)
}

type repeats struct {
	mu        sync.Mutex
	byMessage map[string]repeat
}

type repeat struct {
	// paidUntil moves on by one interval for each line that is written.
	paidUntil time.Time
	skipped   int
}

func (r *repeats) count(message string, now time.Time) (skipped int, due bool) {
	r.mu.Lock()
	defer r.mu.Unlock()
	seen := r.byMessage[message]
	if seen.paidUntil.Sub(now) > (burst-1)*interval {
		r.byMessage[message] = repeat{seen.paidUntil, seen.skipped + 1}
		return 0, false
	}
	if seen.paidUntil.Before(now) {
		seen.paidUntil = now
	}
	if len(r.byMessage) >= maxMessages {
		clear(r.byMessage)
	}
	r.byMessage[message] = repeat{paidUntil: seen.paidUntil.Add(interval)}
	return seen.skipped, true
}
