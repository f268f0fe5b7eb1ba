// Package namenode serves a cluster's metadata over Hadoop IPC.
//
// It is the glue between four parts. Package namespace says what each command
// does, metastore replicates the commands, placement looks after datanodes and
// replicas, and this package turns calls into commands and records into replies.
//
// Any namenode takes any call. A follower passes it to the leader in the
// caller's name, and holds it while there is none.
package namenode

import (
	"cmp"
	"context"
	"crypto/rand"
	"fmt"
	"log/slog"
	mathrand "math/rand/v2"
	"net"
	"strings"
	"sync"
	"time"

	"gofs/internal/audit"
	"gofs/internal/config"
	"gofs/internal/web"
	"gofs/internal/wire/auth"
	"gofs/internal/wire/ipc"
	"gofs/internal/wire/listen"
	"gofs/internal/wire/rpc"
	"gofs/namenode/kv"
	"gofs/namenode/metastore"
	"gofs/namenode/namespace"
	"gofs/namenode/placement"
	"gofs/namenode/uptime"
)

// Options says where a namenode lives and how it is reached.
type Options struct {
	Dir      string
	Settings config.Config
	Keys     *auth.Keyring
	Log      *slog.Logger
	// RPC carries calls and raft. HTTP may be nil.
	RPC, HTTP net.Listener
	// Advertise is the host:port at which others reach RPC, if not its own.
	Advertise string
	// Join are other namenodes, which a node with no state asks to take it in.
	Join []string
	// PeerAddr, if set, may give a peer's address in place of the recorded one.
	PeerAddr func(id string) string
	// OnNamenodes, if set, is told the group's addresses, over and over.
	OnNamenodes func(addrs []string)
	// FitReplication caps the default replication at the number of datanodes.
	FitReplication bool
}

// Server is one namenode.
type Server struct {
	options  Options
	log      *slog.Logger
	audit    *audit.Log
	clock    *uptime.Clock
	store    *metastore.Store
	records  records
	registry *placement.Registry
	ipc      *ipc.Server
	http     *web.Server
	duties   []func(ctx context.Context, term uint64)

	reigns  reigns
	forward forwarder
}

// Identity returns the ID of the namenode in dir, making both if needed.
func Identity(dir string) (string, error) { return metastore.Identity(dir) }

// Format founds a new cluster in dir, whose superuser is the current OS user.
// It fails with [io/fs.ErrExist] if dir holds a namenode.
func Format(dir string, settings config.Config) error {
	return metastore.Found(dir, func(store kv.Writer) {
		namespace.Format(store, namespace.Origin{
			ClusterID: "gofs-" + strings.ToLower(rand.Text()[:12]),
			Superuser: auth.ProcessUser(), Supergroup: config.Supergroup.Get(settings),
			Incarnation: mathrand.Int64N(namespace.Incarnations), TimeMs: time.Now().UnixMilli(),
		})
	})
}

// Open starts a namenode's storage. Run must follow, since it alone closes it.
func Open(options Options) (*Server, error) {
	if !metastore.Exists(options.Dir) && len(options.Join) == 0 {
		return nil, fmt.Errorf("%s holds no namenode: format it to found a new cluster, or name a namenode to join", options.Dir)
	}
	options.Advertise = cmp.Or(options.Advertise, options.RPC.Addr().String())
	s := &Server{options: options, log: cmp.Or(options.Log, slog.Default()), clock: uptime.New()}
	var err error
	s.store, err = metastore.Open(metastore.Options{
		Dir: options.Dir, Addr: options.Advertise, Keys: options.Keys, PeerAddr: options.PeerAddr,
		Apply: applyCommand, Log: s.log,
	})
	if err != nil {
		return nil, err
	}
	s.records = records{s.store}
	s.adoptPolicy()
	s.registry = placement.NewRegistry(s.clock.Now, options.Settings)
	s.reigns.set(nil)
	s.forward.credential = options.Keys.Credential()

	s.audit = audit.New(options.Dir, config.AuditSize.Get(options.Settings), s.log)
	ports := listen.Options{Settings: options.Settings, Log: s.log, Audit: s.audit}
	s.http = s.newHTTP(listen.NewPort("http", ports))
	s.ipc = ipc.NewServer(auth.NewGate(options.Keys, options.Advertise), s.route, listen.NewPort("rpc", ports))
	s.ipc.HandleStream(metastore.StreamPrefix, auth.Node, s.store.ServeStream)
	s.handleReads()
	s.handleChanges()
	s.handleAttributes()
	s.handleWrites()
	s.handleRecovery()
	s.handleAbsentFeatures()
	s.handleDatanodes()
	s.handleMembership()
	s.handleAdmin()
	s.handleAccess()
	s.ipc.HandleStream(rpc.BackupStream, auth.Node, s.sendBackup)
	return s, nil
}

// IPC returns the RPC server, on which more protocols may be registered before
// Run. Their calls are answered on the leader, unless they are local.
func (s *Server) IPC() *ipc.Server { return s.ipc }

// Ports returns the node's ports.
func (s *Server) Ports() []*listen.Port { return []*listen.Port{s.ipc.Port(), s.http.Port()} }

// Addr returns the address at which others reach the RPC server.
func (s *Server) Addr() string { return s.options.Advertise }

// WhileLeading adds a duty, before Run. It is started each time that this node
// gains the leadership, with a term higher than any before it, and must return
// when its context ends.
func (s *Server) WhileLeading(duty func(ctx context.Context, term uint64)) {
	s.duties = append(s.duties, duty)
}

// Run serves until ctx ends or the node's storage fails. It then hands over the
// leadership and closes everything, the listeners included.
func (s *Server) Run(ctx context.Context) error {
	// Raft needs the RPC port until the handover is done.
	serving, stopServing := context.WithCancel(context.WithoutCancel(ctx))
	var work sync.WaitGroup
	work.Go(func() { s.clock.Run(serving) })
	work.Go(func() { s.ipc.Serve(serving, s.options.RPC) })
	work.Go(func() { s.serveHTTP(serving) })
	work.Go(func() { s.leadWhenElected(serving) })
	removed := make(chan struct{})
	work.Go(func() { s.keepMembership(serving, removed) })

	var failure error
	select {
	case <-ctx.Done():
	case <-removed:
		s.log.Info("this namenode has been removed from its cluster, and stops")
	case <-s.store.Failure().Done():
		failure = context.Cause(s.store.Failure())
		s.log.Error("stepping down and stopping", "cause", failure)
	}
	s.store.HandOver()
	stopServing()
	work.Wait()
	s.forward.close()
	s.audit.Close()
	return cmp.Or(failure, s.store.Close())
}
