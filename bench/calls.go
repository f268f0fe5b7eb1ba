package main

import (
	"context"
	"time"

	"gofs/internal/workload"
)

const (
	manyCallers = 64
	// callLimit ends a slow side's round before its count.
	callLimit = 2 * time.Second
)

// The most calls in a round.
const (
	mutations     = 20_000
	loneMutations = 3000
	stats         = 200_000
	smallWrites   = 10_000
	smallReads    = 50_000
)

type namedCalls struct {
	name  string
	calls workload.Calls
}

func changes() []namedCalls {
	return []namedCalls{{"create", workload.Create}, {"mkdir", workload.Mkdir}, {"rename", workload.Rename}, {"delete", workload.Delete}}
}

// calling measures the calls a second of a client library on one side.
func calling(s side, d driver, callers int, calls workload.Calls, count int64) entrant {
	return visiting(s, d.name, func(ctx context.Context, t *turn, v *visit) (float64, error) {
		clients, err := d.callers(v, callers)
		if err != nil {
			return 0, err
		}
		dir, err := v.vacant(ctx)
		if err != nil {
			return 0, err
		}
		dirs, err := workload.Scatter(ctx, v.files, dir)
		if err != nil {
			return 0, err
		}
		t.settle(ctx)
		result, err := calls(ctx, clients, workload.Load{Dirs: dirs, Count: int(t.scaled(count)), Limit: callLimit})
		return result.PerSecond(), err
	})
}

type seaweedCalls func(context.Context, []*seaweedCaller, workload.Load) (workload.Result, error)

func callingSeaweed(calls seaweedCalls, count int64) entrant {
	return entrant{"SeaweedFS, unnamed blobs", func(ctx context.Context, t *turn) (float64, error) {
		s, err := seaweed.wake(ctx, t)
		if err != nil {
			return 0, err
		}
		if err := s.awaitWrites(ctx); err != nil { // after a thaw, its servers may have to meet again
			return 0, err
		}
		t.settle(ctx)
		result, err := calls(ctx, s.callers(manyCallers), workload.Load{Dirs: []string{""}, Count: int(t.scaled(count)), Limit: callLimit})
		return result.PerSecond(), err
	}}
}
