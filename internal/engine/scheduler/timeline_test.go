package scheduler

import (
	"testing"

	"gofs/proto/gofspb"
)

func TestTheTimelineIsBoundedAndKeepsRoomForReduces(t *testing.T) {
	j := newJob(&term{ctx: t.Context()}, &gofspb.SubmitJobRequest{Spec: &gofspb.JobSpec{}, Splits: []*gofspb.Split{{}}}, nil)
	l := &link{worker: &worker{id: "only"}}
	for range maxCharted + 7 {
		j.chart(&attempt{task: j.maps.tasks[0], link: l})
	}
	j.chart(&attempt{task: j.reduces.tasks[0], link: l})
	if kept := j.timeline.Workers[0].Attempts; len(kept) != maxCharted+1 || !kept[maxCharted].Reduce || j.timeline.LeftOut != 7 {
		t.Errorf("%d attempts are kept and %d left out", len(kept), j.timeline.LeftOut)
	}
}
