package placement

import (
	"cmp"
	"context"
	"maps"
	"net"
	"slices"
	"strconv"
	"sync"
	"time"

	"gofs/internal/config"
	"gofs/internal/ids"
	"gofs/namenode/namespace"
	"gofs/proto/gofspb"
	"gofs/proto/hadooppb"
)

// Health is how far a storage can be counted on. Higher is better.
type Health int

// The states of a storage.
const (
	Lost  Health = iota // its node is dead, or no longer has it
	Stale               // its node has been silent for a while, or is stopping
	Live
)

// Registry tracks the datanodes. It is safe for concurrent use.
type Registry struct {
	now                   func() time.Duration
	staleAfter, deadAfter time.Duration
	// startUp is how long after our own start a datanode may need to find us.
	startUp time.Duration

	mu       sync.RWMutex
	nodes    map[string]*node
	storages map[ids.Storage]*node
	choices  uint64
	// heard is closed and replaced when a node becomes live.
	heard chan struct{}
}

type node struct {
	id       *gofspb.Datanode
	info     *hadooppb.DatanodeInfo // shared with replies, so never changed
	storages []*gofspb.Storage
	traffic  *gofspb.Traffic

	everHeard   bool
	leaving     bool
	retiring    bool
	returned    bool // from retirement, since its last heartbeat
	lastHeard   time.Duration
	lastContact time.Time
	// lastChosen orders nodes by when they last got a block.
	lastChosen uint64
}

// NewRegistry returns an empty registry that tells time by now.
func NewRegistry(now func() time.Duration, settings config.Config) *Registry {
	return &Registry{
		now: now, staleAfter: config.StaleAfter.Get(settings), deadAfter: config.DeadAfter.Get(settings),
		startUp: 2 * config.HeartbeatInterval.Get(settings),
		nodes:   map[string]*node{}, storages: map[ids.Storage]*node{}, heard: make(chan struct{}),
	}
}

// Expect makes the registry list the datanodes that the records do. The replicas
// of one that has not been heard from count until it has had time to call.
func (r *Registry) Expect(view *namespace.View) {
	r.mu.Lock()
	defer r.mu.Unlock()
	for id, n := range r.nodes {
		if view.Datanode(id) == nil {
			r.dropStorages(n)
			delete(r.nodes, id)
		}
	}
	for record := range view.Datanodes() {
		n := r.nodes[record.Node.Id]
		if n == nil {
			beat := &gofspb.Heartbeat{Node: record.Node}
			for _, id := range record.Storages {
				beat.Storages = append(beat.Storages, &gofspb.Storage{Id: id})
			}
			n = r.describe(beat)
		}
		n.returned = n.returned || n.retiring && !record.Retiring
		n.retiring = record.Retiring
	}
}

func (r *Registry) dropStorages(n *node) {
	for _, old := range n.storages {
		if r.storages[ids.Storage(old.Id)] == n {
			delete(r.storages, ids.Storage(old.Id))
		}
	}
}

// Heard takes in a heartbeat. It reports whether some storage has come back
// from being lost, and so may hold replicas that the records have forgotten.
func (r *Registry) Heard(beat *gofspb.Heartbeat) (returned bool) {
	r.mu.Lock()
	defer r.mu.Unlock()
	known := r.nodes[beat.Node.Id]
	wasLive := known != nil && r.nodeHealth(known) == Live
	for _, storage := range beat.Storages {
		returned = returned || known != nil && !storage.Failed && r.health(ids.Storage(storage.Id)) == Lost
	}
	n := r.describe(beat)
	returned = returned || n.returned
	n.everHeard, n.leaving, n.returned = true, beat.Leaving, false
	if !wasLive {
		close(r.heard)
		r.heard = make(chan struct{})
	}
	return returned
}

func (r *Registry) describe(beat *gofspb.Heartbeat) *node {
	n := r.nodes[beat.Node.Id]
	if n == nil {
		n = new(node)
		r.nodes[beat.Node.Id] = n
	}
	r.dropStorages(n)
	n.id, n.storages, n.lastHeard, n.lastContact = beat.Node, beat.Storages, r.now(), time.Now()
	n.info, n.traffic = Describe(beat, n.lastContact), beat.Traffic
	if n.retiring {
		n.info.AdminState = hadooppb.DatanodeInfo_DECOMMISSIONING.Enum()
	}
	for _, storage := range n.storages {
		r.storages[ids.Storage(storage.Id)] = n
	}
	return n
}

// Describe returns a datanode as Hadoop's clients see it.
func Describe(beat *gofspb.Heartbeat, heard time.Time) *hadooppb.DatanodeInfo {
	id, space := beat.Node, SumSpace(beat.Storages)
	return &hadooppb.DatanodeInfo{
		Id: &hadooppb.DatanodeID{
			Ip: &id.Host, Host: &id.Host, Uuid: &id.Id,
			TransferPort: &id.TransferPort, HttpPort: &id.HttpPort, IpcPort: &id.IpcPort,
		},
		Capacity: &space.Capacity, Used: &space.Used, PoolUsed: &space.Used, Remaining: &space.Remaining,
		LastContactMs: new(heard.UnixMilli()), Transfers: &beat.Transfers, Rack: &id.Rack,
	}
}

// SumSpace adds up the space of the storages that work.
func SumSpace(storages []*gofspb.Storage) *gofspb.Storage {
	sum := new(gofspb.Storage)
	for _, storage := range storages {
		if !storage.Failed {
			sum.Capacity += storage.Capacity
			sum.Used += storage.Used
			sum.Remaining += storage.Remaining
		}
	}
	return sum
}

func (r *Registry) nodeHealth(n *node) Health {
	switch silence := r.now() - n.lastHeard; {
	case silence > r.deadAfter:
		return Lost
	case silence > r.staleAfter || n.leaving || !n.everHeard:
		return Stale
	default:
		return Live
	}
}

func (r *Registry) health(id ids.Storage) Health {
	n := r.storages[id]
	if n == nil || slices.ContainsFunc(n.storages, func(s *gofspb.Storage) bool { return s.Id == uint64(id) && s.Failed }) {
		return Lost
	}
	return r.nodeHealth(n)
}

// Holder is a storage and the node that it is on.
type Holder struct {
	Storage ids.Storage
	Health  Health
	// Retiring holders can be read, but their replicas do not count.
	Retiring bool
	// Node and Info are nil for a storage that no node has.
	Node *gofspb.Datanode
	Info *hadooppb.DatanodeInfo
}

func (h Holder) counts() bool { return h.Health != Lost && !h.Retiring }

func isLive(h Holder) bool { return h.Health == Live }

func onlyLive(holders []Holder) []Holder {
	return slices.DeleteFunc(slices.Clone(holders), func(h Holder) bool { return !isLive(h) })
}

func hostPort(host string, port int32) string { return net.JoinHostPort(host, strconv.Itoa(int(port))) }

// Holders looks up storages, in order.
func (r *Registry) Holders(storages ...uint64) []Holder {
	r.mu.RLock()
	defer r.mu.RUnlock()
	holders := make([]Holder, len(storages))
	for i, id := range storages {
		holders[i] = r.holder(ids.Storage(id))
	}
	return holders
}

func (r *Registry) holder(id ids.Storage) Holder {
	holder := Holder{Storage: id, Health: r.health(id)}
	if n := r.storages[id]; n != nil {
		holder.Node, holder.Info, holder.Retiring = n.id, n.info, n.retiring
	}
	return holder
}

// HoldersOn returns the storages of one node.
func (r *Registry) HoldersOn(nodeID string) []Holder {
	r.mu.RLock()
	defer r.mu.RUnlock()
	var holders []Holder
	if n := r.nodes[nodeID]; n != nil {
		for _, storage := range n.storages {
			holders = append(holders, r.holder(ids.Storage(storage.Id)))
		}
	}
	return holders
}

// StoragesOf returns the holders' storages, as records name them.
func StoragesOf(holders []Holder) []uint64 {
	storages := make([]uint64, len(holders))
	for i, holder := range holders {
		storages[i] = uint64(holder.Storage)
	}
	return storages
}

// Count returns how many datanodes are known, dead or alive.
func (r *Registry) Count() int {
	r.mu.RLock()
	defer r.mu.RUnlock()
	return len(r.nodes)
}

// Status describes every datanode, by ID.
func (r *Registry) Status() []*gofspb.DatanodeStatus {
	r.mu.RLock()
	defer r.mu.RUnlock()
	var all []*gofspb.DatanodeStatus
	for _, n := range slices.SortedFunc(maps.Values(r.nodes), func(a, b *node) int { return cmp.Compare(a.id.Id, b.id.Id) }) {
		health := r.nodeHealth(n)
		all = append(all, &gofspb.DatanodeStatus{
			Node: n.id, Storages: n.storages, Traffic: n.traffic, LastContactMs: n.lastContact.UnixMilli(),
			Writable: health == Live && !n.retiring, Dead: health == Lost, Retiring: n.retiring,
		})
	}
	return all
}

// AwaitDatanodes waits, until ctx ends, for a live datanode. Just after our own
// start it also waits for the others that the records name, so that the first
// writes are not made with too few replicas.
func (r *Registry) AwaitDatanodes(ctx context.Context) {
	for {
		ready, heard := r.readiness()
		if ready {
			return
		}
		select {
		case <-heard:
		case <-time.After(r.startUp):
		case <-ctx.Done():
			return
		}
	}
}

func (r *Registry) readiness() (ready bool, heard <-chan struct{}) {
	r.mu.RLock()
	defer r.mu.RUnlock()
	starting := r.now() < r.startUp
	for _, n := range r.nodes {
		if starting && !n.everHeard {
			return false, r.heard
		}
		if ready = ready || r.nodeHealth(n) == Live; ready && !starting {
			break
		}
	}
	return ready, r.heard
}
