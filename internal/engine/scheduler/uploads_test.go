package scheduler

import (
	"bytes"
	"errors"
	"fmt"
	"testing"

	"gofs/internal/wire/rpc"
	"gofs/proto/gofspb"
)

func TestUploadsGoOnWhereTheyAreAndShareTheirRoom(t *testing.T) {
	const size = 2 * rpc.JobPartSize
	u := uploads{open: map[uploadKey]*upload{}}
	for i, step := range []struct {
		user, job        string
		offset, received int
		err              error
	}{
		{"alice", "a", rpc.JobPartSize, 0, nil}, // as after a change of leader
		{"alice", "a", 0, rpc.JobPartSize, nil},
		{"alice", "a", 0, rpc.JobPartSize, nil},
		{"alice", "b", 0, 0, errBusy},
		{"bob", "a", rpc.JobPartSize, 0, nil},
		{"bob", "b", 0, rpc.JobPartSize, nil},
		{"alice", "a", rpc.JobPartSize, size, nil},
	} {
		part := &gofspb.JobPart{Size: size, Offset: int64(step.offset), Data: make([]byte, rpc.JobPartSize)}
		data, completed, err := u.add(uploadKey{user: step.user, job: step.job}, part, size)
		if len(data) != step.received || completed != (step.received == size) || !errors.Is(err, step.err) {
			t.Errorf("step %d: %d bytes, %v, %v", i, len(data), completed, err)
		}
	}
}

func TestOneUsersJobsAreBounded(t *testing.T) {
	term, alice := &term{running: map[string]*job{}}, &gofspb.JobSpec{User: "alice"}
	for i := range maxShare / jobWeight {
		if err := term.checkShare(alice, jobWeight); err != nil {
			t.Fatal(err)
		}
		term.running[fmt.Sprint(i)] = &job{spec: alice, weight: jobWeight}
	}
	if term.checkShare(alice, jobWeight) == nil || term.checkShare(&gofspb.JobSpec{User: "bob"}, jobWeight) != nil {
		t.Error("the limit is not each user's own")
	}
}

func FuzzARequestDecodesToNoMoreThanWasCounted(f *testing.F) {
	const limit = 10
	for _, pieces := range []int{limit - 1, limit + 1} {
		seed, _ := (&gofspb.SubmitJobRequest{Splits: []*gofspb.Split{{Pieces: make([]*gofspb.Piece, pieces)}}}).MarshalVT()
		f.Add(seed)
	}
	f.Add(bytes.Repeat([]byte{2<<3 | 2, 0}, limit+1)) // empty splits
	f.Fuzz(func(t *testing.T, data []byte) {
		request, _ := decodeRequest(data, limit)
		values := len(request.GetSplits()) + len(request.GetFiles()) + len(request.GetSpec().GetSettings())
		for _, split := range request.GetSplits() {
			values += len(split.Pieces) + len(split.Holders)
		}
		if values > limit {
			t.Errorf("%d values were let through", values)
		}
	})
}
