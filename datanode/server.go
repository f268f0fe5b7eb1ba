// Package datanode stores replicas of blocks and serves them to clients.
//
// A datanode knows nothing of files. Clients reach it on the transfer port with
// a block token from a namenode, to read a replica or to write one through a
// pipeline of datanodes. It tells the namenodes that it lives and what it holds,
// and the leader orders it, on the IPC port, to inspect, copy, recover or delete
// replicas. It checks its replicas for rot, but deletes none of its own accord.
package datanode

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"net"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"gofs/datanode/blockstore"
	"gofs/internal/audit"
	"gofs/internal/config"
	"gofs/internal/web"
	"gofs/internal/wire/auth"
	"gofs/internal/wire/ipc"
	"gofs/internal/wire/listen"
	"gofs/proto/gofspb"
)

// The store is looked after at the pace of the heartbeats, within these bounds.
const (
	minUpkeepInterval = 100 * time.Millisecond
	maxUpkeepInterval = time.Second
)

// Identity returns the ID of the node that owns dirs, and makes one at first use.
func Identity(dirs ...string) (id string, err error) {
	return blockstore.Identity(dirs...)
}

// ClusterID returns the cluster that a data directory belongs to, or "" if none.
func ClusterID(dir string) string { return blockstore.ClusterID(dir) }

// Options configure a [Server].
type Options struct {
	// Dirs are the data directories, one for each disk.
	Dirs     []string
	Settings config.Config
	Keys     *auth.Keyring
	Log      *slog.Logger

	// HTTP may be nil.
	Transfer, IPC, HTTP net.Listener
	// These are the host:port by which others reach the listeners. They default to
	// the listeners' own.
	AdvertiseTransfer, AdvertiseIPC, AdvertiseHTTP string

	// Namenodes is asked again at each heartbeat. Those that the namenodes name
	// in their replies are added.
	Namenodes func() []string
	// OnNamenodes, if set, is told when the namenodes name others than before.
	OnNamenodes func(addrs []string)
}

// Server is a datanode.
type Server struct {
	options Options
	log     *slog.Logger
	audit   *audit.Log
	node    *gofspb.Datanode
	gate    *auth.Gate
	ipc     *ipc.Server
	http    *web.Server
	store   *blockstore.Store

	transferPort *listen.Port
	peers        *peerPool
	namenodes    *namenodes
	reporter     *reporter
	scanner      *scanner
	authority    authority
	transfers    atomic.Int32

	bytesRead, bytesWritten atomic.Int64
}

// Open opens the data directories. The node serves once [Server.Run] is called.
func Open(options Options) (*Server, error) {
	transferAddr := cmp.Or(options.AdvertiseTransfer, options.Transfer.Addr().String())
	host, transferPort, err := config.SplitAdvertised(transferAddr)
	if err != nil {
		return nil, err
	}
	ipcPort, err := advertisedPort(host, options.AdvertiseIPC, options.IPC)
	if err != nil {
		return nil, err
	}
	httpPort, err := advertisedPort(host, options.AdvertiseHTTP, options.HTTP)
	if err != nil {
		return nil, err
	}

	s := &Server{options: options, log: cmp.Or(options.Log, slog.Default())}
	s.namenodes = newNamenodes(s)
	s.reporter = newReporter(s)
	s.store, err = blockstore.Open(blockstore.Options{
		Dirs: options.Dirs, Reserved: config.ReservedSpace.Get(options.Settings), Log: s.log,
		OnChange: s.reporter.changed, OnReturn: s.reporter.wantAll,
	})
	if err != nil {
		return nil, err
	}
	s.node = &gofspb.Datanode{
		Id: s.store.Membership().Node, Host: host, TransferPort: transferPort, IpcPort: ipcPort, HttpPort: httpPort,
		Rack: config.Rack.Get(options.Settings),
	}
	s.peers = newPeerPool(options.Keys.Credential(), config.TransferTimeout.Get(options.Settings))
	s.scanner = newScanner(s.store, options.Settings, s.log)
	s.gate = auth.NewGate(options.Keys, transferAddr, net.JoinHostPort(host, fmt.Sprint(ipcPort)))
	s.audit = audit.New(options.Dirs[0], config.AuditSize.Get(options.Settings), s.log)
	ports := listen.Options{Settings: options.Settings, Log: s.log, Audit: s.audit}
	s.transferPort = listen.NewPort("transfer", ports)
	s.http = web.NewServer(web.Options{Host: host, Keys: options.Keys, Port: listen.NewPort("http", ports), Ready: s.ready})
	s.ipc = ipc.NewServer(s.gate, nil, listen.NewPort("rpc", ports))
	s.handleCalls()
	return s, nil
}

// advertisedPort returns the port by which others reach a listener at host.
func advertisedPort(host, advertised string, listener net.Listener) (int32, error) {
	if listener == nil {
		return 0, nil
	}
	_, boundPort, _ := net.SplitHostPort(listener.Addr().String())
	itsHost, port, err := config.SplitAdvertised(cmp.Or(advertised, net.JoinHostPort(host, boundPort)))
	if err == nil && itsHost != host {
		err = fmt.Errorf("a datanode has one host, so it cannot advertise both %s and %s", host, advertised)
	}
	return port, err
}

func (s *Server) ready() error {
	if s.namenodes.leader.Load() == nil {
		return errors.New("no leader")
	}
	return nil
}

// HTTP returns the node's HTTP server, to which services can be added before Run.
func (s *Server) HTTP() *web.Server { return s.http }

// Namenodes returns the addresses of all the namenodes that the node knows of.
func (s *Server) Namenodes() []string {
	addrs := slices.Clone(s.options.Namenodes())
	for _, addr := range *s.namenodes.named.Load() {
		if !slices.Contains(addrs, addr) {
			addrs = append(addrs, addr)
		}
	}
	return addrs
}

// IPC returns the node's IPC server, on which more can be registered before Run.
func (s *Server) IPC() *ipc.Server { return s.ipc }

// Ports returns the node's ports.
func (s *Server) Ports() []*listen.Port {
	return []*listen.Port{s.ipc.Port(), s.http.Port(), s.transferPort}
}

// Node returns the node's ID and advertised addresses. It must not be changed.
func (s *Server) Node() *gofspb.Datanode { return s.node }

// Run serves until ctx ends, tells the namenodes that the node is leaving, and
// closes everything. It fails if they turn out to be another cluster's.
func (s *Server) Run(ctx context.Context) error {
	defer s.store.Close()
	defer s.audit.Close()
	var duties sync.WaitGroup
	defer duties.Wait()
	// Serving goes on until the namenodes have been told, so that they send no
	// writer to a closed port.
	serving, stop := context.WithCancel(context.WithoutCancel(ctx))
	defer stop()

	upkeep := min(max(config.HeartbeatInterval.Get(s.options.Settings), minUpkeepInterval), maxUpkeepInterval)
	duties.Go(func() { s.transferPort.Serve(serving, s.options.Transfer, s.gate, s.serveTransfers) })
	duties.Go(func() { s.ipc.Serve(serving, s.options.IPC) })
	if s.options.HTTP != nil {
		duties.Go(func() { s.http.Serve(serving, s.options.HTTP) })
	}
	duties.Go(func() { s.store.Maintain(serving, upkeep) })
	duties.Go(func() { s.peers.expireIdle(serving) })
	duties.Go(func() { s.reporter.sendChanges(serving) })
	duties.Go(func() { s.reporter.sendAll(serving) })
	duties.Go(func() { s.scanner.checkSuspects(serving) })
	duties.Go(func() { s.scanner.scanStorages(serving, upkeep) })
	return s.namenodes.keepInTouch(ctx)
}

// sleep waits for d, or until ctx ends, and says whether it is still alive.
func sleep(ctx context.Context, d time.Duration) bool {
	select {
	case <-time.After(d):
	case <-ctx.Done():
	}
	return ctx.Err() == nil
}

// signal wakes one goroutine. Wake-ups that come while it is busy count as one.
type signal chan struct{}

func newSignal() signal { return make(signal, 1) }

func (s signal) raise() {
	select {
	case s <- struct{}{}:
	default:
	}
}
