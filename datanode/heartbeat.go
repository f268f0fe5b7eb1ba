package datanode

import (
	"context"
	"errors"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"gofs/internal/config"
	"gofs/internal/fserr"
	"gofs/internal/wire/auth"
	"gofs/internal/wire/ipc"
	"gofs/internal/wire/rpc"
	"gofs/proto/gofspb"
)

const (
	// firstRetry is the pause after the first heartbeat that finds no leader. It
	// grows slowly, so that a cluster is whole soon after a start or an election.
	firstRetry       = 10 * time.Millisecond
	heartbeatTimeout = 5 * time.Second
	farewellTimeout  = 500 * time.Millisecond
)

// namenodes keeps in touch with every namenode, so that any can lead at once.
type namenodes struct {
	server   *Server
	interval time.Duration
	leader   atomic.Pointer[ipc.Client] // nil while none is known
	named    atomic.Pointer[[]string]   // the namenodes that they themselves name
	renamed  signal
}

func newNamenodes(s *Server) *namenodes {
	n := &namenodes{server: s, interval: config.HeartbeatInterval.Get(s.options.Settings), renamed: newSignal()}
	n.named.Store(new([]string))
	return n
}

// keepInTouch runs a goroutine for each namenode as they come and go, until ctx
// ends or one of them is another cluster's, or has locked this host out.
func (n *namenodes) keepInTouch(parent context.Context) error {
	ctx, fail := context.WithCancelCause(parent)
	defer fail(nil)
	var links sync.WaitGroup
	defer links.Wait()

	running := map[string]context.CancelFunc{}
	for pause := firstRetry; ctx.Err() == nil; pause = n.backOff(pause) {
		wanted := n.server.Namenodes()
		for _, addr := range wanted {
			if running[addr] == nil {
				linked, unlink := context.WithCancel(ctx)
				running[addr] = unlink
				links.Go(func() { n.link(ctx, linked, addr, fail) })
			}
		}
		for addr, unlink := range running {
			if !slices.Contains(wanted, addr) {
				unlink()
				delete(running, addr)
			}
		}
		select {
		case <-time.After(pause):
		case <-n.renamed:
		case <-ctx.Done():
		}
	}
	if parent.Err() != nil {
		return nil
	}
	return context.Cause(ctx)
}

func (n *namenodes) backOff(pause time.Duration) time.Duration {
	return min(pause+pause/8, n.interval)
}

// link sends heartbeats to one namenode until linked ends, and a last one if
// that is because the node stops.
func (n *namenodes) link(running, linked context.Context, addr string, fail func(error)) {
	client := ipc.NewClient(ipc.ClientConfig{Addrs: []string{addr}, Credential: n.server.options.Keys.Credential()})
	defer client.Close()
	defer n.leader.CompareAndSwap(client, nil)

	retry, complained := firstRetry, false
	for pause := time.Duration(0); sleep(linked, pause); {
		err := n.beat(linked, client)
		if _, foreign := errors.AsType[foreignCluster](err); foreign || auth.IsRemoved(err) {
			fail(err)
			return
		}
		if err == nil && n.leader.Load() != nil {
			pause, retry, complained = n.interval, firstRetry, false
			continue
		}
		pause, retry = min(retry, n.interval), n.backOff(retry)
		if err != nil && pause == n.interval && !complained && linked.Err() == nil {
			complained = true
			n.server.log.Warn("a namenode takes no heartbeats", "namenode", addr, "error", err)
		}
	}
	if running.Err() != nil {
		ctx, cancel := context.WithTimeout(context.WithoutCancel(running), farewellTimeout)
		defer cancel()
		farewell := n.server.Heartbeat()
		farewell.Leaving = true
		_, _ = rpc.Heartbeat.Call(ctx, client, farewell) // silence says the same, later
	}
}

// foreignCluster is the error of a node that was pointed at the wrong namenodes.
type foreignCluster struct{ error }

func (n *namenodes) beat(ctx context.Context, client *ipc.Client) error {
	ctx, cancel := context.WithTimeout(ctx, heartbeatTimeout)
	defer cancel()
	// The leader must know of a storage before it takes a report of it.
	reportDue := n.server.reporter.wanted.Load()
	reply, err := rpc.Heartbeat.Call(ctx, client, n.server.Heartbeat())
	if err == nil && reply.ClusterId != "" {
		if err = n.server.store.Follow(reply.ClusterId, reply.Term); errors.Is(err, fserr.Permission) {
			err = foreignCluster{err}
		}
	}
	if err != nil || reply.Term == 0 {
		n.leader.CompareAndSwap(client, nil)
	}
	if err != nil {
		return err
	}
	n.server.options.Keys.Adopt(reply.Charter)
	if reply.Term != 0 {
		n.leader.Store(client)
		n.server.reporter.grant(reportDue)
	}
	if reply.SendReport {
		n.server.reporter.wantAll()
	}
	if named := *n.named.Load(); (reply.Term != 0 || len(named) == 0) && !slices.Equal(named, reply.Namenodes) {
		n.named.Store(&reply.Namenodes)
		if tell := n.server.options.OnNamenodes; tell != nil && reply.Term != 0 {
			tell(reply.Namenodes)
		}
		n.renamed.raise()
	}
	return nil
}

// Heartbeat returns what the node would tell a namenode now.
func (s *Server) Heartbeat() *gofspb.Heartbeat {
	beat := &gofspb.Heartbeat{ClusterId: s.store.Membership().Cluster, Node: s.node, Transfers: s.transfers.Load()}
	beat.Traffic = &gofspb.Traffic{BytesRead: s.bytesRead.Load(), BytesWritten: s.bytesWritten.Load()}
	beat.PolicyVersion = s.options.Keys.Policy().GetVersion()
	for _, storage := range s.store.Storages() {
		beat.Storages = append(beat.Storages, &gofspb.Storage{
			Id: uint64(storage.ID), Capacity: storage.Capacity, Used: storage.Used, Remaining: storage.Remaining, Failed: storage.Failed,
		})
	}
	return beat
}
