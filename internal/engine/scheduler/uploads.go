package scheduler

import (
	"context"
	"sync"
	"time"

	"google.golang.org/protobuf/encoding/protowire"
	"google.golang.org/protobuf/reflect/protoreflect"

	"gofs/internal/fserr"
	"gofs/internal/wire/auth"
	"gofs/internal/wire/ipc"
	"gofs/internal/wire/rpc"
	"gofs/proto/gofspb"
)

const (
	// maxPlainJob is the size of a request from a user who may bring no program.
	maxPlainJob = 32 << 20
	// maxUploading bounds the requests that are on their way, of all users together.
	maxUploading = 3 * rpc.MaxJobSize
	// partWait is how long a request is kept when no more of it comes.
	partWait = 20 * time.Second
	// A request may have a value for each so many bytes of its limit. One of two
	// bytes takes a hundred once it is decoded.
	bytesPerValue = 32
)

var errBusy = fserr.New(fserr.Retry, "too many large jobs are being submitted just now")

// uploads are the requests that are arriving in parts.
type uploads struct {
	mu   sync.Mutex
	open map[uploadKey]*upload
}

// uploadKey has the rank, so that a user cannot add to what the owner sends in their name.
type uploadKey struct {
	user, job string
	rank      auth.Rank
}

type upload struct {
	data   []byte // its capacity is the size of the whole
	expiry *time.Timer
}

// receive takes a part of a request, and submits that once it is whole.
func (t *term) receive(ctx context.Context, call *ipc.Call, part *gofspb.JobPart) (*gofspb.JobReceipt, error) {
	caller, limit := call.Caller, maxPlainJob
	if t.mayRunCode(caller.User, caller.Rank >= auth.Owner) {
		limit = rpc.MaxJobSize
	}
	if err := checkPart(part, limit); err != nil {
		return nil, err
	}
	key := uploadKey{caller.User, part.Id, caller.Rank}
	data, completed, err := t.uploads.add(key, part, limit)
	if !completed {
		return &gofspb.JobReceipt{Received: int64(len(data))}, err
	}
	defer t.uploads.drop(key)
	request, err := decodeRequest(data, limit/bytesPerValue)
	if err == nil {
		_, err = t.submit(ctx, call, request)
	}
	if err == nil { // one entry for the whole; the server records refusals
		t.IPC.Audit(call, request, nil, nil)
	}
	return &gofspb.JobReceipt{Received: part.Size}, err
}

func checkPart(part *gofspb.JobPart, limit int) error {
	switch {
	case part.Size > rpc.MaxJobSize:
		return fserr.New(fserr.InvalidArgument, "a job may take %d MiB", rpc.MaxJobSize>>20)
	case part.Size > int64(limit):
		return fserr.New(fserr.Permission, "Permission denied: a job of over %d MiB is only for those "+
			"whom the cluster's owner has listed with `gofs admin allow-code`", limit>>20)
	case part.Size <= rpc.JobPartSize, part.Offset < 0, part.Offset >= part.Size,
		int64(len(part.Data)) != min(rpc.JobPartSize, part.Size-part.Offset):
		return fserr.New(fserr.InvalidArgument, "%d bytes at %d are no part of a job of %d", len(part.Data), part.Offset, part.Size)
	}
	return checkID(part.Id)
}

// add returns what has arrived, and whether this part has completed it. Then the
// upload keeps its room until it is dropped. One user's may take up to limit.
func (u *uploads) add(key uploadKey, part *gofspb.JobPart, limit int) (data []byte, completed bool, err error) {
	u.mu.Lock()
	defer u.mu.Unlock()
	up, size := u.open[key], int(part.Size)
	switch {
	case up == nil && part.Offset > 0:
		return nil, false, nil
	case up == nil && !u.hasRoom(key.user, size, limit):
		return nil, false, errBusy
	case up == nil:
		up = &upload{data: make([]byte, 0, size), expiry: time.AfterFunc(partWait, func() { u.drop(key) })}
		u.open[key] = up
	case cap(up.data) != size, len(up.data) == size: // an earlier call has yet to answer for it
		return nil, false, errBusy
	case int(part.Offset) != len(up.data):
		return up.data, false, nil
	}
	up.data = append(up.data, part.Data...)
	if completed = len(up.data) == size; completed {
		up.expiry.Stop()
	} else {
		up.expiry.Reset(partWait)
	}
	return up.data, completed, nil
}

func (u *uploads) hasRoom(user string, size, limit int) bool {
	all, users := size, size
	for key, up := range u.open {
		if all += cap(up.data); key.user == user {
			users += cap(up.data)
		}
	}
	return all <= maxUploading && users <= limit
}

func (u *uploads) drop(key uploadKey) {
	u.mu.Lock()
	defer u.mu.Unlock()
	delete(u.open, key)
}

func decodeRequest(data []byte, maxValues int) (*gofspb.SubmitJobRequest, error) {
	request := new(gofspb.SubmitJobRequest)
	values, err := countValues(data, request.ProtoReflect().Descriptor())
	if values > maxValues {
		return nil, fserr.New(fserr.InvalidArgument, "the job has too many input files; it may have about %d", maxValues/2)
	}
	if err == nil {
		err = request.UnmarshalVT(data)
	}
	if err != nil {
		return nil, fserr.New(fserr.InvalidArgument, "malformed job: %v", err)
	}
	return request, nil
}

// countValues counts the strings and messages within an encoded message, without making any.
func countValues(data []byte, message protoreflect.MessageDescriptor) (values int, err error) {
	for len(data) > 0 && err == nil {
		number, kind, size := protowire.ConsumeField(data)
		if size < 0 {
			return 0, protowire.ParseError(size)
		}
		if field := message.Fields().ByNumber(number); field != nil && kind == protowire.BytesType {
			var inner int
			if field.Message() != nil {
				_, _, tagSize := protowire.ConsumeTag(data)
				content, _ := protowire.ConsumeBytes(data[tagSize:])
				inner, err = countValues(content, field.Message())
			}
			values += 1 + inner
		}
		data = data[size:]
	}
	return values, err
}
