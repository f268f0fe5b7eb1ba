package listen

import (
	"context"
	"net"
	"net/netip"

	"golang.org/x/sync/semaphore"

	"gofs/internal/audit"
	"gofs/internal/wire/auth"
)

// Budget is how many bytes of one client's requests a port holds at once.
const Budget = 256 << 20

type standing int

const (
	unidentified standing = iota
	ofClient
	ofNode
	gone
)

// Visit is one connection's place at a port.
type Visit struct {
	port   *Port
	socket net.Conn
	from   netip.Addr

	// These change under the port's lock.
	standing standing
	client   *client
}

type visitKey struct{}

// VisitOf returns the visit of the connection that a handler was given with ctx.
func VisitOf(ctx context.Context) *Visit { return ctx.Value(visitKey{}).(*Visit) }

// From returns the IP address of the other end.
func (v *Visit) From() string { return v.from.String() }

// Recognize moves the connection from among the unidentified ones to those of a
// peer that has been let in, unless there are too many. Only the first success counts.
func (v *Visit) Recognize(peer auth.Peer) error { return v.port.recognize(v, peer) }

// Budget returns a semaphore of [Budget] bytes, after Recognize. All connections
// of a client share one, so that opening more gains it nothing.
func (v *Visit) Budget() *semaphore.Weighted {
	if v.client == nil {
		return semaphore.NewWeighted(Budget)
	}
	return v.client.budget
}

// Record adds an event on this connection to the audit log.
func (v *Visit) Record(event *audit.Event) {
	event.From = v.From()
	v.port.Record(event)
}

// Refuse records that the peer has been turned away.
func (v *Visit) Refuse(peer auth.Peer, op string, cause error, paths ...string) {
	v.Record(&audit.Event{Op: op, Peer: peer, Paths: paths, Result: audit.Refused, Err: cause})
}

// End gives up the connection's place. It may be called again.
func (v *Visit) End() {
	v.port.mu.Lock()
	defer v.port.mu.Unlock()
	v.port.vacate(v)
}
