package scheduler

import (
	"context"
	"errors"
	"slices"
	"sync"
	"time"

	"golang.org/x/sync/errgroup"

	"gofs/client"
	"gofs/internal/engine/staging"
	"gofs/internal/fserr"
	"gofs/proto/gofspb"
)

const (
	maxRecords = 1000
	// A listing reads so many records at once, and for so long.
	listReaders = 16
	listWait    = 10 * time.Second
)

// history keeps a file for each of the latest jobs that have ended.
type history struct {
	fs  *client.Client
	dir staging.Term

	mu    sync.Mutex
	ended []string // oldest first
	// known has the records that this term has written or read. Those that are
	// on disk are here without their logs and timelines.
	known map[string]*gofspb.JobRecord
}

func (h *history) has(id string) bool {
	h.mu.Lock()
	defer h.mu.Unlock()
	return slices.Contains(h.ended, id)
}

// save writes a record, or else leaves none that could say otherwise.
func (h *history) save(ctx context.Context, record *gofspb.JobRecord) error {
	if err := h.dir.WriteOutcome(ctx, h.fs, record); err != nil {
		return errors.Join(err, h.fs.RemoveAll(ctx, h.dir.Ended(record.Spec.Id)))
	}
	return nil
}

// add notes how a job ended. It answers for the job even if the record is not
// saved, which a full disk would prevent just when there is a failure to explain.
func (h *history) add(record *gofspb.JobRecord, saved bool) {
	if saved {
		record = withoutDetails(record)
	}
	h.mu.Lock()
	defer h.mu.Unlock()
	h.ended, h.known[record.Spec.Id] = append(h.ended, record.Spec.Id), record
}

func withoutDetails(record *gofspb.JobRecord) *gofspb.JobRecord {
	return &gofspb.JobRecord{Spec: record.Spec, Status: record.Status}
}

// prune deletes the oldest records, to leave room for one more.
func (h *history) prune(ctx context.Context) (err error) {
	h.mu.Lock()
	extra := max(len(h.ended)+1-maxRecords, 0)
	oldest := h.ended[:extra]
	h.ended = h.ended[extra:]
	for _, id := range oldest {
		delete(h.known, id)
	}
	h.mu.Unlock()
	for _, id := range oldest {
		err = errors.Join(err, h.fs.RemoveAll(ctx, h.dir.Ended(id)))
	}
	return err
}

// get returns a job's spec and status.
func (h *history) get(ctx context.Context, id string) (*gofspb.JobRecord, error) {
	h.mu.Lock()
	record := h.known[id]
	h.mu.Unlock()
	switch {
	case record != nil:
		return withoutDetails(record), nil
	case !h.has(id):
		return nil, fserr.New(fserr.NotFound, "Could not find job %s", id)
	}
	record, err := h.dir.ReadOutcome(ctx, h.fs, id)
	if err != nil {
		return nil, err
	}
	h.mu.Lock()
	defer h.mu.Unlock()
	h.known[id] = withoutDetails(record)
	return h.known[id], nil
}

// details returns a job's record with its logs and timeline.
func (h *history) details(ctx context.Context, id string) (*gofspb.JobRecord, error) {
	h.mu.Lock()
	record := h.known[id]
	h.mu.Unlock()
	if record.GetTimeline() != nil { // it could not be saved
		return record, nil
	}
	return h.dir.ReadOutcome(ctx, h.fs, id)
}

// all returns the records, with nil for each that cannot be read.
func (h *history) all(ctx context.Context) []*gofspb.JobRecord {
	ctx, cancel := context.WithTimeout(ctx, listWait)
	defer cancel()
	h.mu.Lock()
	ended := slices.Clone(h.ended)
	h.mu.Unlock()
	records := make([]*gofspb.JobRecord, len(ended))
	var readers errgroup.Group
	readers.SetLimit(listReaders)
	for i, id := range ended {
		readers.Go(func() (err error) {
			records[i], err = h.get(ctx, id)
			return err
		})
	}
	_ = readers.Wait() // asking for the one job tells why
	return records
}
