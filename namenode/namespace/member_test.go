package namespace_test

import (
	"context"
	"io"
	"log/slog"
	"net"
	"os"
	"slices"
	"testing"

	"gofs/internal/testcluster/wait"
	"gofs/internal/wire/auth"
	"gofs/internal/wire/ipc"
	"gofs/internal/wire/listen"
	"gofs/namenode/kv"
	"gofs/namenode/metastore"
	"gofs/namenode/namespace"
	"gofs/proto/metapb"
)

// member is the namespace on a real metastore, which a test can put through
// all that happens to one.
type member struct {
	t     *testing.T
	dir   string
	addr  string
	keys  *auth.Keyring
	store *metastore.Store
	stop  func()
}

// startMember founds a group, or with keys waits to be admitted to one.
func startMember(t *testing.T, dir string, keys *auth.Keyring) *member {
	m := &member{t: t, dir: dir, keys: keys}
	if keys == nil {
		m.keys = auth.NewKeyring(auth.NewSecret())
		m.ok(metastore.Found(dir, format))
		defer m.awaitLeadership()
	}
	m.open()
	t.Cleanup(func() { m.stop() })
	return m
}

func (m *member) ok(err error) {
	m.t.Helper()
	if err != nil {
		m.t.Fatal(err)
	}
}

func (m *member) open() {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	m.ok(err)
	log := slog.New(slog.DiscardHandler)
	m.addr = listener.Addr().String()
	store, err := metastore.Open(metastore.Options{
		Dir: m.dir, Addr: m.addr, Keys: m.keys, Log: log,
		Apply: func(state kv.Writer, encoded []byte) any {
			command := new(metapb.Command)
			if err := command.UnmarshalVT(encoded); err != nil {
				panic(err)
			}
			return namespace.Apply(state, command)
		},
	})
	m.ok(err)
	server := ipc.NewServer(auth.NewGate(m.keys), nil, listen.NewPort("rpc", listen.Options{}))
	server.HandleStream(metastore.StreamPrefix, auth.Node, store.ServeStream)
	ctx, cancel := context.WithCancel(context.Background())
	go server.Serve(ctx, listener)
	m.store, m.stop = store, func() {
		m.stop = func() {}
		cancel()
		m.ok(store.Close())
	}
}

func (m *member) awaitLeadership() {
	wait.Until(m.t, "the member leads", func() bool {
		return m.store.View(m.t.Context(), func(kv.Reader) error { return nil }) == nil
	})
}

func (m *member) submit(command *metapb.Command) *metapb.Result {
	encoded, err := command.MarshalVT()
	m.ok(err)
	result, err := m.store.Submit(m.t.Context(), encoded)
	m.ok(err)
	return result.(*metapb.Result)
}

func (m *member) peek(read func(kv.Reader)) {
	m.ok(m.store.Peek(func(state kv.Reader) error {
		read(state)
		return nil
	}))
}

func (m *member) checkpoint() { m.ok(m.store.Backup(m.t.Context(), io.Discard)) }

func (m *member) restart() { m.reopenIn(m.dir) }

// crash goes on from the files as they are now, without what is only in memory.
func (m *member) crash() {
	dir := m.t.TempDir()
	m.ok(os.CopyFS(dir, os.DirFS(m.dir)))
	m.reopenIn(dir)
}

func (m *member) reopenIn(dir string) {
	m.stop()
	m.dir = dir
	m.open()
	m.awaitLeadership()
}

// moveToNewMember goes on from a member that got its state as a snapshot.
func (m *member) moveToNewMember() {
	ctx, next := m.t.Context(), startMember(m.t, m.t.TempDir(), m.keys)
	m.ok(m.store.Admit(ctx, metastore.Member{ID: m.store.ID(), Addr: m.addr, Voter: true}))
	m.ok(m.store.Admit(ctx, metastore.Member{ID: next.store.ID(), Addr: next.addr}))
	wait.Until(m.t, "the new member has caught up", func() bool {
		return slices.ContainsFunc(next.store.Members(), func(member metastore.Member) bool { return member.ID == next.store.ID() })
	})
	m.ok(m.store.Admit(ctx, metastore.Member{ID: next.store.ID(), Addr: next.addr, Voter: true}))
	m.ok(m.store.Remove(ctx, m.store.ID()))
	next.stop()
	m.reopenIn(next.dir)
}
