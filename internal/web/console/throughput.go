package console

import (
	"context"
	"slices"
	"sync"
	"time"

	"gofs/proto/gofspb"
)

const (
	sampleInterval = 2 * time.Second
	maxSamples     = int(10*time.Minute/sampleInterval) + 1
)

// sample is the bytes a second that all datanodes together read and wrote.
type sample struct {
	Ms      int64 `json:"ms"`
	Read    int64 `json:"read"`
	Written int64 `json:"written"`
}

// throughput is a short history, so that the plot is not empty when a page opens.
type throughput struct {
	meters map[string]meter // by datanode

	mu      sync.Mutex
	samples []sample
}

// meter is a datanode's latest heartbeat, and its rates since the one that was sampled before.
type meter struct {
	heardMs       int64
	traffic       *gofspb.Traffic
	read, written int64
}

func (t *throughput) follow(ctx context.Context, status func() (*gofspb.ClusterStatus, error)) {
	for ticks := time.Tick(sampleInterval); ; {
		select {
		case <-ctx.Done():
			return
		case now := <-ticks:
			if view, err := status(); err == nil {
				t.add(now, view.Datanodes)
			}
		}
	}
}

// add divides by the time between heartbeats. The time between samples would
// make a steady load look uneven, as it holds now more heartbeats and now fewer.
func (t *throughput) add(now time.Time, datanodes []*gofspb.DatanodeStatus) {
	total, meters := sample{Ms: now.UnixMilli()}, map[string]meter{}
	for _, node := range datanodes {
		m := t.meters[node.Node.Id]
		if elapsed := node.LastContactMs - m.heardMs; elapsed > 0 {
			rate := func(count func(*gofspb.Traffic) int64) int64 {
				if m.traffic == nil {
					return 0
				}
				return max(0, count(node.Traffic)-count(m.traffic)) * 1000 / elapsed // a restart lowers the counts
			}
			m = meter{node.LastContactMs, node.Traffic, rate((*gofspb.Traffic).GetBytesRead), rate((*gofspb.Traffic).GetBytesWritten)}
		} else if !node.Writable {
			m.read, m.written = 0, 0
		}
		meters[node.Node.Id] = m
		total.Read += m.read
		total.Written += m.written
	}
	t.meters = meters
	t.mu.Lock()
	defer t.mu.Unlock()
	t.samples = append(t.samples[max(0, len(t.samples)+1-maxSamples):], total)
}

func (t *throughput) recent() []sample {
	t.mu.Lock()
	defer t.mu.Unlock()
	return slices.Clone(t.samples)
}
