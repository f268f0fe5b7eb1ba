package workload

import (
	"context"
	"math/rand/v2"
	"strconv"
	"sync/atomic"
	"time"

	"golang.org/x/sync/errgroup"
)

const scatterDirs = 16

// Load says how many calls to make, and where.
type Load struct {
	// Dirs exist. The calls' names are random, and spread over them.
	Dirs []string
	// Seed chooses the names, so loads that share directories need their own.
	Seed uint64
	// Each step ends after Count calls or at its Limit. It makes at least one.
	Count int
	Limit time.Duration
}

// Scatter makes a few directories below dir, for a [Load].
func Scatter(ctx context.Context, fsys FS, dir string) ([]string, error) {
	dirs := make([]string, scatterDirs)
	for i := range dirs {
		dirs[i] = dir + "/" + strconv.Itoa(i)
		if err := fsys.MkdirAll(ctx, dirs[i], 0o755); err != nil {
			return nil, err
		}
	}
	return dirs, nil
}

// Name returns the path of the i-th call.
func (l Load) Name(i int) string {
	n := rand.NewPCG(l.Seed, uint64(i)).Uint64()
	return l.Dirs[n%uint64(len(l.Dirs))] + "/" + strconv.FormatUint(n, 16)
}

// Result is the timed part of a workload.
type Result struct {
	Calls int
	Took  time.Duration
}

// PerSecond returns the rate of calls.
func (r Result) PerSecond() float64 { return float64(r.Calls) / r.Took.Seconds() }

// Each makes calls numbered from 0, with one under way for each caller. A zero
// limit is none.
func Each[C any](ctx context.Context, callers []C, count int, limit time.Duration, call func(caller C, i int) error) (Result, error) {
	var next atomic.Int64
	group, ctx := errgroup.WithContext(ctx)
	start := time.Now()
	for _, caller := range callers {
		group.Go(func() error {
			for ctx.Err() == nil {
				i := int(next.Add(1) - 1)
				if i >= count {
					return nil
				}
				if err := call(caller, i); err != nil || limit > 0 && time.Since(start) > limit {
					return err
				}
			}
			return context.Cause(ctx)
		})
	}
	err := group.Wait()
	return Result{min(count, int(next.Load())), time.Since(start)}, err
}

// timeAndCheck times calls, and then checks each that was made.
func timeAndCheck[C any](ctx context.Context, callers []C, l Load, call, check func(caller C, name string) error) (Result, error) {
	result, err := Each(ctx, callers, l.Count, l.Limit, func(c C, i int) error { return call(c, l.Name(i)) })
	if err == nil {
		_, err = Each(ctx, callers, result.Calls, 0, func(c C, i int) error { return check(c, l.Name(i)) })
	}
	return result, err
}

// revisit makes some files, and then times calls that go round them.
func revisit[C any](ctx context.Context, callers []C, l Load, create, call func(caller C, name string) error) (Result, error) {
	const files = 1000
	made, err := Each(ctx, callers, min(files, l.Count), l.Limit, func(c C, i int) error { return create(c, l.Name(i)) })
	if err != nil {
		return Result{}, err
	}
	return Each(ctx, callers, l.Count, l.Limit, func(c C, i int) error { return call(c, l.Name(i%made.Calls)) })
}
