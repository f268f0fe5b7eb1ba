package ipc

import (
	"context"
	"time"

	"gofs/internal/audit"
	"gofs/internal/fserr"
	"gofs/internal/wire/listen"
)

const (
	// maxCallerContext is HDFS's limit too.
	maxCallerContext = 128
	// unknownMethod stands for every name that the server does not have.
	unknownMethod = "unknown"
)

type callerContextKey struct{}

// WithCallerContext has the calls made with ctx say what they are for, as Spark's
// name their application. The audit log quotes that, and nothing relies on it.
func WithCallerContext(ctx context.Context, text string) context.Context {
	return context.WithValue(ctx, callerContextKey{}, text)
}

// Observe has observer told of each call that the server has answered or passed
// on. It must be called before Serve. The names of methods are a fixed set.
func (s *Server) Observe(observer func(method string, took time.Duration, err error)) {
	s.observer = observer
}

// Audit records a call in the audit log. The server does so itself for a refusal,
// and for a [Method] that is marked as a change. Either message may be nil.
func (s *Server) Audit(call *Call, request, reply any, err error) {
	if fserr.KindOf(err) == fserr.Retry {
		return // nothing was done, and the call will come again
	}
	event := &audit.Event{Op: call.name.method, Peer: call.Caller, From: call.Host, Context: call.context, Result: audit.ResultOf(err), Err: err}
	event.Describe(request, reply)
	s.port.Record(event)
}

// Port returns the port that the server was made for.
func (s *Server) Port() *listen.Port { return s.port }
