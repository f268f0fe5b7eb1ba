package metastore

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io/fs"
	"log/slog"
	"net"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/hashicorp/raft"
	bolt "go.etcd.io/bbolt"

	"gofs/internal/durable"
	"gofs/internal/wire/auth"
	"gofs/namenode/kv"
	"gofs/namenode/metastore/raftlog"
	"gofs/proto/metapb"
)

const (
	idFile    = "id"
	stateFile = "state.db"
	logDir    = "raft"

	// electionTimeout is how long a follower goes without its leader, and
	// refuses to vote, before it stands itself.
	electionTimeout = 300 * time.Millisecond
	cachedEntries   = 512
)

// ApplyFunc runs one command. It must be deterministic, and cannot fail.
type ApplyFunc func(state kv.Writer, command []byte) (result any)

// Options says where a store lives and what it runs.
type Options struct {
	Dir string
	// Addr is where other members reach [Store.ServeStream].
	Addr string
	Keys *auth.Keyring
	// PeerAddr, if set, may give a member's address in place of the recorded one.
	PeerAddr func(id string) string
	Apply    ApplyFunc
	Log      *slog.Logger
}

// Store is one member of a raft group.
type Store struct {
	id       string
	log      *slog.Logger
	peerAddr func(id string) string

	state     *state
	entries   *raftLog
	streams   *streams
	transport *transport
	// raft is nil at first: it may call back before its constructor returns.
	raft atomic.Pointer[raft.Raft]

	proposals   chan *proposal
	lease       atomic.Pointer[lease]
	handingOver atomic.Bool
	leadership  leadership

	ctx        context.Context // ends at Close, or with the cause of a failure
	stop       context.CancelCauseFunc
	background sync.WaitGroup
}

// Identity returns the ID of the member that lives in dir, making both if needed.
func Identity(dir string) (string, error) {
	path := filepath.Join(dir, idFile)
	id, err := os.ReadFile(path)
	if errors.Is(err, fs.ErrNotExist) {
		id = []byte("nn-" + strings.ToLower(rand.Text()[:10]) + "\n")
		if err = durable.MkdirAll(dir); err == nil {
			err = durable.WriteFile(path, id)
		}
	}
	return strings.TrimSpace(string(id)), err
}

// Exists says whether dir holds a member's state.
func Exists(dir string) bool { return fileExists(filepath.Join(dir, stateFile)) }

func hasLog(dir string) bool { return raftlog.Exists(filepath.Join(dir, logDir)) }

func fileExists(path string) bool {
	_, err := os.Stat(path)
	return !errors.Is(err, fs.ErrNotExist)
}

// Found makes dir the only member of a new group, with the state that fill writes.
func Found(dir string, fill func(kv.Writer)) error {
	id, err := claim(dir)
	if err != nil {
		return err
	}
	initial := kv.NewMemory()
	fill(initial)
	return createBolt(filepath.Join(dir, stateFile), func(db *bolt.DB) error {
		return writeChanges(db, initial.Changes, founding(id))
	})
}

// claim returns the identity of a directory that holds no state yet.
func claim(dir string) (string, error) {
	if Exists(dir) || hasLog(dir) {
		return "", fmt.Errorf("%s holds a namenode already: %w", dir, fs.ErrExist)
	}
	return Identity(dir)
}

// founding returns the position of a new group's first snapshot.
func founding(id string) *metapb.Position {
	members := raft.Configuration{Servers: []raft.Server{{ID: raft.ServerID(id), Address: UnknownAddr}}}
	position := &metapb.Position{AppliedIndex: 1}
	describeSnapshot(position, &raft.SnapshotMeta{Index: 1, Term: 1, Configuration: members, ConfigurationIndex: 1})
	return position
}

// Open starts the member in a directory. One with no state waits to be added
// to a group; it never founds one.
func Open(options Options) (*Store, error) {
	id, err := Identity(options.Dir)
	if err != nil {
		return nil, err
	}
	s := &Store{id: id, log: options.Log, peerAddr: options.PeerAddr, proposals: make(chan *proposal, maxBatch)}
	s.ctx, s.stop = context.WithCancelCause(context.Background())
	s.streams = &streams{addr: options.Addr, credential: options.Keys.Credential(), lookup: s.addrOf, accepted: make(chan net.Conn)}
	s.streams.ctx, s.streams.close = context.WithCancel(context.Background())

	statePath := filepath.Join(options.Dir, stateFile)
	if !Exists(options.Dir) && hasLog(options.Dir) {
		return nil, fmt.Errorf("%s is missing; empty %s to join the cluster as a new namenode", statePath, options.Dir)
	}
	if err := createBolt(statePath, func(db *bolt.DB) error { return writeChanges(db, new(kv.Changes), new(metapb.Position)) }); err != nil {
		return nil, err
	}
	if s.state, err = openState(statePath, options.Apply, s.stop); err != nil {
		return nil, err
	}
	if s.state.applied > 1 && !hasLog(options.Dir) {
		// It would have forgotten its votes, and all that it acknowledged lately.
		return nil, errors.Join(fmt.Errorf("%s has lost its raft log; empty it to join the cluster as a new namenode, or restore from it", options.Dir), s.state.db.Close())
	}
	snapshots := &snapshots{state: s.state}
	if s.entries, err = openLog(filepath.Join(options.Dir, logDir), snapshots, s.stop); err != nil {
		return nil, errors.Join(err, s.state.db.Close())
	}
	if err := s.startRaft(snapshots); err != nil {
		return nil, errors.Join(err, s.transport.Close(), s.entries.Close(), s.state.db.Close())
	}
	s.background.Go(func() { s.state.checkpointWhenWanted(s.ctx) })
	// Raft may leave a future unanswered at shutdown, so these are not waited for.
	for range entriesInFlight {
		go s.commitProposals()
	}
	return s, nil
}

func (s *Store) startRaft(snapshots *snapshots) error {
	leading := make(chan bool, 1)
	config := raft.DefaultConfig()
	config.LocalID, config.Logger, config.NotifyCh = raft.ServerID(s.id), s.raftLogger(), leading
	config.HeartbeatTimeout, config.LeaderLeaseTimeout = electionTimeout, electionTimeout
	config.ElectionTimeout = electionTimeout + 1 // leaves room for checkOnLeader
	config.SnapshotInterval, config.SnapshotThreshold, config.TrailingLogs = 2*time.Second, 1024, 8192
	config.NoSnapshotRestoreOnStart, config.NoLegacyTelemetry, config.ShutdownOnRemove = true, true, false

	s.transport = newTransport(s, config.Logger)
	cache, err := raft.NewLogCache(cachedEntries, s.entries)
	if err != nil {
		return err
	}
	if err := s.waitOutLease(snapshots); err != nil {
		return err
	}
	s.leadership.announce(false)
	r, err := raft.NewRaft(config, s.state, cache, s.entries, snapshots, s.transport)
	if err != nil {
		return err
	}
	s.raft.Store(r)
	s.watchLeadership(r, leading)
	s.background.Go(s.standWhenDeserted)
	if s.isSoleVoter() {
		s.checkOnLeader() // it has nobody to wait for
	}
	return nil
}

// ID returns this member's ID.
func (s *Store) ID() string { return s.id }

// AppliedIndex returns the last log entry that reads here can see.
func (s *Store) AppliedIndex() uint64 { return s.state.appliedIndex() }

// Term returns raft's current term.
func (s *Store) Term() uint64 { return s.raft.Load().CurrentTerm() }

// Failure returns a context that ends when the store can no longer be trusted,
// with the reason as its cause. The store must then be closed.
func (s *Store) Failure() context.Context { return s.ctx }

// Close stops the member. Call [Store.HandOver] first to spare the others an election.
func (s *Store) Close() error {
	s.stop(net.ErrClosed)
	shutdown := s.raft.Load().Shutdown()
	err := errors.Join(s.streams.Close(), shutdown.Error())
	s.leadership.stopWatching()
	s.background.Wait()
	return errors.Join(err, s.entries.Close(), s.state.close())
}
