package mapreduce_test

import (
	"fmt"
	"slices"
	"testing"

	"gofs/internal/testcluster"
	"gofs/internal/wire/rpc"
	"gofs/proto/gofspb"
)

func TestTheTimelineSaysWhereAndHowAttemptsRan(t *testing.T) {
	t.Parallel()
	c := startCluster(t, testcluster.Options{Datanodes: 2})
	h := c.startHeld(c.putOn(0, "exit once\nhold\n"))
	id := c.jobs(false)[0].Spec.Id
	wantMaps := func(want ...string) (reduces int) {
		t.Helper()
		timeline, err := rpc.JobTimeline.Call(t.Context(), c.scheduler(), &gofspb.JobRequest{Id: id})
		c.check(err)
		var got []string
		for _, worker := range timeline.Workers {
			for _, a := range worker.Attempts {
				if a.Reduce {
					reduces++
					continue
				}
				got = append(got, fmt.Sprintf("%d %v holder=%v local=%v ended=%v", a.Number, a.Outcome, worker.Node == c.DatanodeID(0), a.Local, a.EndMs >= a.StartMs))
			}
		}
		if slices.Sort(got); !slices.Equal(got, want) {
			t.Errorf("the maps are %q, want %q", got, want)
		}
		return reduces
	}
	const first = "1 FAILED holder=true local=true ended=true"
	wantMaps(first, "2 RUNNING holder=false local=false ended=false")
	c.check(h.release().err)
	if reduces := wantMaps(first, "2 SUCCEEDED holder=false local=false ended=true"); reduces != 1 {
		t.Errorf("%d reduces are on the timeline", reduces)
	}
}
