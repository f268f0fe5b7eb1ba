package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"syscall"
	"time"

	"golang.org/x/sys/unix"
)

// warmUpShare is the part of a round's work that a pass of the warm-up does.
const warmUpShare = 1.0 / 8

// lab holds what one run has started and made.
type lab struct {
	options
	dir      string
	running  map[string]service // by the name of its system
	versions []string
	memos    map[string]any
}

func openLab(o options) (_ *lab, err error) {
	l := &lab{options: o, running: map[string]service{}, memos: map[string]any{}}
	if l.program, err = filepath.Abs(o.program); err != nil {
		return nil, err
	}
	if err := l.noteVersion(exec.Command(l.program, "version")); err != nil {
		return nil, err
	}
	if l.dir, err = os.MkdirTemp("", "gofs-bench"); err != nil {
		return nil, err
	}
	l.inputs, err = filepath.Abs(cmp.Or(o.inputs, filepath.Join(l.dir, "inputs")))
	return l, err
}

func (l *lab) close() (err error) {
	for _, s := range l.running {
		s.groups().signal(syscall.SIGCONT)
		err = errors.Join(err, s.stop())
	}
	return errors.Join(err, os.RemoveAll(l.dir))
}

// once returns what create returned for a key when it first succeeded.
func once[T any](memos map[string]any, key string, create func() (T, error)) (T, error) {
	if value, ok := memos[key].(T); ok {
		return value, nil
	}
	value, err := create()
	if err == nil {
		memos[key] = value
	}
	return value, err
}

// entrant is one side of a row.
type entrant struct {
	name string
	// round does the work once, checks the answer, and returns a figure in the row's unit.
	round func(ctx context.Context, t *turn) (float64, error)
}

// outcome is the figures of an entrant's rounds. It is empty if one has failed.
type outcome []float64

// measure gives an entrant its turn: a warm-up, and then the rounds.
func (l *lab) measure(ctx context.Context, r row, e entrant) outcome {
	if ctx.Err() != nil {
		return nil
	}
	t, start := &turn{lab: l, memos: map[string]any{}}, time.Now()
	figures, err := t.play(ctx, e)
	if err = errors.Join(err, t.end(ctx)); err != nil {
		if ctx.Err() == nil {
			log.Printf("%s, %s: %v", r.name, e.name, err)
		}
		return nil
	}
	log.Printf("%s, %s: %s (took %.0f s)", r.name, e.name, r.unit.summary(figures), time.Since(start).Seconds())
	return figures
}

// turn is the time in which an entrant has the machine to itself.
type turn struct {
	lab *lab
	// share multiplies every size and count.
	share float64
	awake groups
	// java says that something awake gets faster as it runs.
	java     bool
	memos    map[string]any
	cleanUps []func() error
}

func (t *turn) play(ctx context.Context, e entrant) (figures outcome, err error) {
	t.share = t.lab.scale * warmUpShare
	if _, err := e.round(ctx, t); err != nil { // this one may have servers to start
		return nil, err
	}
	for start := time.Now(); t.java && time.Since(start) < t.lab.warmUp; {
		if _, err := e.round(ctx, t); err != nil {
			return nil, err
		}
	}
	t.share = t.lab.scale
	for start := time.Now(); len(figures) == 0 || len(figures) < t.lab.rounds && time.Since(start) < t.lab.budget; {
		figure, err := e.round(ctx, t)
		if err != nil {
			return nil, err
		}
		figures = append(figures, figure)
	}
	return figures, nil
}

// end cleans up, and freezes what the turn woke.
func (t *turn) end(ctx context.Context) (err error) {
	for _, cleanUp := range slices.Backward(t.cleanUps) {
		err = errors.Join(err, cleanUp())
	}
	t.awake.awaitQuiet(ctx)
	t.awake.signal(syscall.SIGSTOP)
	return err
}

func (t *turn) atEnd(cleanUp func() error) { t.cleanUps = append(t.cleanUps, cleanUp) }

// scaled returns the turn's share of a size or count, and at least 1.
func (t *turn) scaled(n int64) int64 { return max(1, int64(float64(n)*t.share)) }

// settle keeps earlier work out of what is timed next. A warm-up need not wait.
func (t *turn) settle(ctx context.Context) {
	if t.share == t.lab.scale {
		unix.Sync()
		t.awake.awaitQuiet(ctx)
	}
}

// time returns the seconds that work takes on a quiet machine.
func (t *turn) time(ctx context.Context, work func() error) (float64, error) {
	t.settle(ctx)
	start := time.Now()
	err := work()
	return time.Since(start).Seconds(), err
}

// service is a running system.
type service interface {
	groups() groups
	stop() error
}

// system is a set of servers. It starts when a turn first needs it.
type system[S service] struct {
	name string
	java bool
	// start keeps all its files in dir.
	start func(ctx context.Context, t *turn, dir string) (S, error)
}

// wake starts or thaws the system for the rest of a turn.
func (s system[S]) wake(ctx context.Context, t *turn) (S, error) {
	return once(t.memos, s.name, func() (running S, err error) {
		running, started := t.lab.running[s.name].(S)
		if !started {
			log.Println("starting", s.name)
			dir, err := os.MkdirTemp(t.lab.dir, "system")
			if err != nil {
				return running, err
			}
			if running, err = s.start(ctx, t, dir); err != nil {
				return running, fmt.Errorf("cannot start %s: %w", s.name, err)
			}
			t.lab.running[s.name] = running
		}
		running.groups().signal(syscall.SIGCONT)
		t.awake, t.java = append(t.awake, running.groups()...), t.java || s.java
		t.awake.awaitQuiet(ctx)
		return running, nil
	})
}

// poll calls try until it succeeds, and returns its last error after a minute.
func poll(ctx context.Context, try func() error) error {
	for deadline := time.Now().Add(time.Minute); ; time.Sleep(20 * time.Millisecond) {
		if err := try(); err == nil || ctx.Err() != nil || time.Now().After(deadline) {
			return err
		}
	}
}
