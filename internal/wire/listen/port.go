package listen

import (
	"cmp"
	"log/slog"
	"net"
	"net/netip"
	"slices"
	"sync"
	"sync/atomic"
	"syscall"

	"golang.org/x/sync/semaphore"

	"gofs/internal/audit"
	"gofs/internal/config"
	"gofs/internal/fserr"
	"gofs/internal/wire/auth"
)

// The limits are cut to these shares of the process's descriptors, so that neither
// one client nor the strangers at all five ports of a process can use those up.
const (
	allClientsShare   = 2
	oneClientShare    = 4
	unidentifiedShare = 16
)

var errCrowdedOut = fserr.New(fserr.Busy, "too many connections are unidentified, and this address has the most; see %s", config.MaxUnidentified.Name)

// Options are what the ports of one node have in common. Any may be left out.
type Options struct {
	Settings config.Config
	Log      *slog.Logger
	Audit    *audit.Log
}

// Port keeps count of who is connected to one port, and of who is refused there.
//
// A connection is unidentified until its protocol has had it recognized. Those
// compete only with each other, and a new one is always let in, so strangers can
// neither use up the clients' places nor block the way to them.
type Port struct {
	Name string
	Options
	maxClients, maxPerClient, maxUnidentified int

	refusals atomic.Int64

	mu           sync.Mutex
	unidentified []*Visit // oldest first
	crowds       map[netip.Addr]int
	clients      map[clientKey]*client
	counts       Counts
}

// Counts describe a port.
type Counts struct {
	// Open connections, by who has them.
	Unidentified, Clients, Nodes int
	// Refusals are all since the node started.
	Refusals int64
}

type clientKey struct {
	user string
	from netip.Addr
}

// client is what the connections of one user from one address share.
type client struct {
	key         clientKey
	connections int
	budget      *semaphore.Weighted
}

// NewPort returns a port with no connections. Its name is for the audit log and metrics.
func NewPort(name string, options Options) *Port {
	options.Log = cmp.Or(options.Log, slog.New(slog.DiscardHandler))
	var descriptors syscall.Rlimit
	_ = syscall.Getrlimit(syscall.RLIMIT_NOFILE, &descriptors) // fails only for a bad argument
	within := func(setting config.Setting[int], share uint64) int {
		return int(max(1, min(uint64(setting.Get(options.Settings)), descriptors.Cur/share)))
	}
	return &Port{
		Name: name, Options: options, crowds: map[netip.Addr]int{}, clients: map[clientKey]*client{},
		maxClients:      within(config.MaxConnections, allClientsShare),
		maxPerClient:    within(config.MaxClientConnections, oneClientShare),
		maxUnidentified: within(config.MaxUnidentified, unidentifiedShare),
	}
}

// Counts returns the port's present state.
func (p *Port) Counts() Counts {
	p.mu.Lock()
	defer p.mu.Unlock()
	counts := p.counts
	counts.Unidentified, counts.Refusals = len(p.unidentified), p.refusals.Load()
	return counts
}

// Record adds an event at this port to the audit log.
func (p *Port) Record(event *audit.Event) {
	if event.Port = p.Name; event.Result == audit.Refused {
		p.refusals.Add(1)
	}
	p.Audit.Record(event)
}

// Enter takes in a new connection, closing another if there is no room. The visit must be ended.
func (p *Port) Enter(socket net.Conn) *Visit {
	v := &Visit{port: p, socket: socket, from: auth.AddrOf(socket.RemoteAddr())}
	if evicted := p.enter(v); evicted != nil {
		_ = evicted.socket.Close()
		evicted.Refuse(auth.Peer{}, "connect", errCrowdedOut)
	}
	return v
}

func (p *Port) enter(v *Visit) (evicted *Visit) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.unidentified = append(p.unidentified, v)
	p.crowds[v.from]++
	if len(p.unidentified) > p.maxUnidentified {
		// Of equals MaxFunc returns the first, which is the oldest.
		evicted = slices.MaxFunc(p.unidentified, func(a, b *Visit) int { return p.crowds[a.from] - p.crowds[b.from] })
		p.vacate(evicted)
	}
	return evicted
}

func (p *Port) recognize(v *Visit, peer auth.Peer) error {
	p.mu.Lock()
	defer p.mu.Unlock()
	if v.standing != unidentified {
		return nil
	}
	if peer.Rank == auth.Node {
		p.vacate(v)
		p.counts.Nodes++
		v.standing = ofNode
		return nil
	}

	// Whatever is the caller's to choose must not make it a new client.
	key := clientKey{from: v.from}
	if peer.Rank >= auth.User {
		key.user = peer.User
	}
	if key.from.IsLoopback() {
		key.from = netip.IPv6Loopback()
	}
	c := p.clients[key]
	switch {
	case c != nil && c.connections >= p.maxPerClient:
		return fserr.New(fserr.Busy, "Too many connections: this port takes %d from one client; see %s", p.maxPerClient, config.MaxClientConnections.Name)
	case p.counts.Clients >= p.maxClients:
		return fserr.New(fserr.Busy, "Too many connections: this port takes %d in all; see %s", p.maxClients, config.MaxConnections.Name)
	case c == nil:
		c = &client{key: key, budget: semaphore.NewWeighted(Budget)}
		p.clients[key] = c
	}
	p.vacate(v)
	p.counts.Clients++
	c.connections++
	v.standing, v.client = ofClient, c
	return nil
}

// vacate gives up the place that a visit has.
func (p *Port) vacate(v *Visit) {
	switch v.standing {
	case unidentified:
		at := slices.Index(p.unidentified, v)
		p.unidentified = slices.Delete(p.unidentified, at, at+1)
		if p.crowds[v.from]--; p.crowds[v.from] == 0 {
			delete(p.crowds, v.from)
		}
	case ofClient:
		p.counts.Clients--
		if v.client.connections--; v.client.connections == 0 {
			delete(p.clients, v.client.key)
		}
	case ofNode:
		p.counts.Nodes--
	}
	v.standing = gone
}
