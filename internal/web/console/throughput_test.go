package console

import (
	"testing"
	"time"

	"gofs/proto/gofspb"
)

func TestThroughputIsMeasuredBetweenHeartbeats(t *testing.T) {
	var history throughput
	for _, step := range []struct {
		what                    string
		heardMs, read, wantRate int64
		silent                  bool
	}{
		{what: "bytes from before the first sample", heardMs: 1000, read: 9000},
		{what: "one heartbeat later", heardMs: 2000, read: 9100, wantRate: 100},
		{what: "three heartbeats later", heardMs: 5000, read: 9400, wantRate: 100},
		{what: "no heartbeat yet", heardMs: 5000, read: 9400, wantRate: 100},
		{what: "gone silent", heardMs: 5000, read: 9400, silent: true},
		{what: "restarted", heardMs: 9000, read: 10},
	} {
		history.add(time.Now(), []*gofspb.DatanodeStatus{{
			Node: &gofspb.Datanode{Id: "a"}, Writable: !step.silent, LastContactMs: step.heardMs,
			Traffic: &gofspb.Traffic{BytesRead: step.read, BytesWritten: 2 * step.read},
		}})
		if got := history.samples[len(history.samples)-1]; got.Read != step.wantRate || got.Written != 2*step.wantRate {
			t.Errorf("%s: got %+v, want a read rate of %d", step.what, got, step.wantRate)
		}
	}
	for range 2 * maxSamples {
		history.add(time.Now(), nil)
	}
	if kept := len(history.recent()); kept != maxSamples || len(history.meters) != 0 {
		t.Errorf("%d samples and %d meters are kept", kept, len(history.meters))
	}
}
