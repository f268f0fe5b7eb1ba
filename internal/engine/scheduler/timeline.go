package scheduler

import (
	"cmp"
	"context"
	"slices"

	"google.golang.org/protobuf/proto"

	"gofs/internal/wire/ipc"
	"gofs/proto/gofspb"
)

// maxCharted bounds the attempts of each phase on a job's timeline, so that many
// maps do not crowd out the reduces. One takes about 30 bytes of the job's record.
const maxCharted = 2500

// chart gives a new attempt its entry, and puts that on the timeline if there is room.
func (j *job) chart(a *attempt) {
	t, l := a.task, a.link
	a.entry = &gofspb.Timeline_Attempt{
		Number: a.number, Reduce: t.split == nil, Task: t.index, Local: t.isLocalTo(l), StartMs: a.began.UnixMilli(),
	}
	if t.phase.charted == maxCharted {
		j.timeline.LeftOut++
		return
	}
	t.phase.charted++
	i, found := slices.BinarySearchFunc(j.timeline.Workers, l.id, func(w *gofspb.Timeline_Worker, id string) int { return cmp.Compare(w.Node, id) })
	if !found {
		j.timeline.Workers = slices.Insert(j.timeline.Workers, i, &gofspb.Timeline_Worker{Node: l.id, Host: l.host})
	}
	j.timeline.Workers[i].Attempts = append(j.timeline.Workers[i].Attempts, a.entry)
}

// copyTimeline returns a timeline that can be read without the term's mutex.
func (j *job) copyTimeline() *gofspb.Timeline { return proto.CloneOf(&j.timeline) }

func (t *term) timeline(ctx context.Context, call *ipc.Call, request *gofspb.JobRequest) (*gofspb.Timeline, error) {
	j, _, err := t.find(ctx, call, request.Id)
	if err != nil {
		return nil, err
	}
	if j != nil {
		t.mu.Lock()
		defer t.mu.Unlock()
		return j.copyTimeline(), nil
	}
	record, err := t.history.details(ctx, request.Id)
	return cmp.Or(record.GetTimeline(), new(gofspb.Timeline)), err
}
