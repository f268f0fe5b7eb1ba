package staging

import (
	"bytes"
	"context"
	"crypto/hmac"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"

	"gofs/client"
	"gofs/internal/wire/auth"
	"gofs/internal/wire/rpc"
	"gofs/proto/gofspb"
)

const (
	recordVersion = 1
	// maxRecord leaves room for what the scheduler adds to a request.
	maxRecord = rpc.MaxJobSize + 1<<20
)

// ErrForged says that a job's record is not what a scheduler wrote. Anyone who
// is the superuser of files can write one, which must not let them run code.
var ErrForged = errors.New("the job's record does not bear this cluster's seal")

// WriteRequest saves the [Term.Running] record of a job, followed by a seal that
// only a namenode can make. It returns the digest for [FetchRequest].
func (t Term) WriteRequest(ctx context.Context, fs *client.Client, keys *auth.Keyring, request *gofspb.SubmitJobRequest) (digest []byte, err error) {
	data, err := (&gofspb.JobRecord{Version: recordVersion, Request: request}).MarshalVT()
	if err != nil {
		return nil, err
	}
	sum, id := sha256.Sum256(data), request.Spec.Id
	return sum[:], fs.WriteFile(ctx, t.Running(id), append(data, seal(keys, id, sum[:])...))
}

// ReadRequest is the inverse of [Term.WriteRequest], for a namenode.
func (t Term) ReadRequest(ctx context.Context, fs *client.Client, keys *auth.Keyring, job string) (_ *gofspb.SubmitJobRequest, digest []byte, err error) {
	request, err := readSealed(ctx, fs, t.Running(job), func(sum, found []byte) bool {
		digest = sum
		return hmac.Equal(found, seal(keys, job, sum))
	})
	return request, digest, err
}

// FetchRequest is [Term.ReadRequest] for a worker. It cannot check the seal, and
// goes by the digest that the scheduler has told it.
func FetchRequest(ctx context.Context, fs *client.Client, name string, digest []byte) (*gofspb.SubmitJobRequest, error) {
	return readSealed(ctx, fs, name, func(sum, _ []byte) bool { return bytes.Equal(sum, digest) })
}

func seal(keys *auth.Keyring, job string, digest []byte) []byte {
	return keys.Seal("job request", []byte(job), digest)
}

func readSealed(ctx context.Context, fs *client.Client, name string, genuine func(digest, seal []byte) bool) (*gofspb.SubmitJobRequest, error) {
	data, err := read(ctx, fs, name)
	if err != nil {
		return nil, err
	}
	end := max(len(data)-sha256.Size, 0)
	if sum := sha256.Sum256(data[:end]); !genuine(sum[:], data[end:]) {
		return nil, ErrForged
	}
	record, err := decode(name, data[:end])
	return record.GetRequest(), err
}

// WriteOutcome saves the [Term.Ended] record of a job. Nothing in it is ever
// run, so it has no seal.
func (t Term) WriteOutcome(ctx context.Context, fs *client.Client, record *gofspb.JobRecord) error {
	record.Version = recordVersion
	data, err := record.MarshalVT()
	if err != nil {
		return err
	}
	return fs.WriteFile(ctx, t.Ended(record.Spec.Id), data)
}

// ReadOutcome is the inverse of [Term.WriteOutcome].
func (t Term) ReadOutcome(ctx context.Context, fs *client.Client, job string) (*gofspb.JobRecord, error) {
	name := t.Ended(job)
	data, err := read(ctx, fs, name)
	if err != nil {
		return nil, err
	}
	record, err := decode(name, data)
	if err == nil && (record.Spec.GetId() != job || record.Status == nil) {
		return nil, fmt.Errorf("%s is not the outcome of that job", name)
	}
	return record, err
}

func read(ctx context.Context, fs *client.Client, name string) ([]byte, error) {
	file, err := fs.Open(ctx, name)
	if err != nil {
		return nil, err
	}
	defer func() { _ = file.Close() }() // it was only read
	if file.Size() > maxRecord {
		return nil, ErrForged
	}
	data := make([]byte, file.Size())
	_, err = io.ReadFull(file, data)
	return data, err
}

func decode(name string, data []byte) (*gofspb.JobRecord, error) {
	record := new(gofspb.JobRecord)
	switch err := record.UnmarshalVT(data); {
	case err != nil:
		return nil, fmt.Errorf("%s is not the record of a job", name)
	case record.Version > recordVersion:
		return nil, fmt.Errorf("%s has format %d, and this gofs reads up to %d", name, record.Version, recordVersion)
	}
	return record, nil
}
