package metastore

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"log/slog"
	"net"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"sync"
	"testing"

	bolt "go.etcd.io/bbolt"

	"gofs/internal/fserr"
	"gofs/internal/testcluster/wait"
	"gofs/internal/wire/auth"
	"gofs/internal/wire/ipc"
	"gofs/internal/wire/listen"
	"gofs/namenode/kv"
	"gofs/proto/metapb"
)

// count is a state machine that shows any command lost or applied twice: each
// adds one to a counter, and writes as many other keys as its text says.
func count(state kv.Writer, command []byte) any {
	n := counter(state) + 1
	state.Put("counter", []byte("count is "+strconv.Itoa(n)))
	extra, _ := strconv.Atoi(string(command))
	for i := range extra {
		state.Put(fmt.Sprintf("K%08d.%08d", n, i), []byte{1})
	}
	return n
}

func counter(state kv.Reader) int {
	n, _ := strconv.Atoi(strings.TrimPrefix(string(state.Get("counter")), "count is "))
	return n
}

func ok(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// group is the members of one test, which find each other wherever they restart.
type group struct {
	t     *testing.T
	keys  *auth.Keyring
	addrs sync.Map
}

type member struct {
	*Store
	t    *testing.T
	dir  string
	stop func()
}

func found(t *testing.T) (*group, *member) {
	g, dir := &group{t: t, keys: auth.NewKeyring(auth.NewSecret())}, t.TempDir()
	ok(t, Found(dir, func(kv.Writer) {}))
	return g, g.leaderOf(g.open(dir))
}

func (g *group) options(dir, addr string) Options {
	return Options{Dir: dir, Addr: addr, Keys: g.keys, Apply: count, Log: slog.New(slog.DiscardHandler), PeerAddr: func(id string) string {
		addr, _ := g.addrs.Load(id)
		return fmt.Sprint(addr)
	}}
}

func (g *group) open(dir string) *member {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	ok(g.t, err)
	store, err := Open(g.options(dir, listener.Addr().String()))
	ok(g.t, err)
	g.addrs.Store(store.ID(), listener.Addr().String())
	server := ipc.NewServer(auth.NewGate(g.keys), nil, listen.NewPort("rpc", listen.Options{}))
	server.HandleStream(StreamPrefix, auth.Node, store.ServeStream)
	ctx, cancel := context.WithCancel(context.Background())
	go server.Serve(ctx, listener)
	m := &member{Store: store, t: g.t, dir: dir, stop: sync.OnceFunc(func() {
		cancel()
		_ = store.Close()
	})}
	g.t.Cleanup(m.stop)
	return m
}

func (g *group) leaderOf(members ...*member) (leader *member) {
	wait.Until(g.t, "a member leads", func() bool {
		return slices.ContainsFunc(members, func(m *member) bool {
			leader = m
			_, err := m.read()
			return err == nil
		})
	})
	return leader
}

// add admits a new member as a voter, through whichever of members leads.
func (g *group) add(members ...*member) *member {
	joiner := g.open(g.t.TempDir())
	for _, voter := range []bool{false, true} {
		wait.Until(g.t, "the member is admitted", func() bool {
			return g.leaderOf(members...).Admit(g.t.Context(), Member{ID: joiner.ID(), Addr: joiner.streams.addr, Voter: voter}) == nil
		})
		wait.Until(g.t, "the member knows it", func() bool { return joiner.addrOf(joiner.ID()) != "" })
	}
	return joiner
}

func (m *member) read() (n int, err error) {
	err = m.View(m.t.Context(), func(state kv.Reader) error {
		n = counter(state)
		return nil
	})
	return n, err
}

func (m *member) submit(commands, keysEach int) {
	for range commands {
		_, err := m.Submit(m.t.Context(), []byte(strconv.Itoa(keysEach)))
		ok(m.t, err)
	}
}

func (m *member) awaitCount(want int) {
	wait.Until(m.t, fmt.Sprint("the count is ", want), func() (reached bool) {
		ok(m.t, m.Peek(func(state kv.Reader) error {
			reached = counter(state) == want
			return nil
		}))
		return reached
	})
}

// trim snapshots and drops the whole log.
func (m *member) trim() {
	r := m.raft.Load()
	config := r.ReloadableConfig()
	config.TrailingLogs = 0
	ok(m.t, r.ReloadConfig(config))
	m.entries.snapshots.lastSent.Store(nil)
	ok(m.t, r.Snapshot().Error())
}

// image copies a running member's files, as a crash would leave them.
func (m *member) image() string {
	m.state.checkpointing.Lock()
	defer m.state.checkpointing.Unlock()
	dir := m.t.TempDir()
	ok(m.t, os.CopyFS(dir, os.DirFS(m.dir)))
	return dir
}

func TestConcurrentCommandsShareEntries(t *testing.T) {
	_, m := found(t)
	const writers, each = 64, 10
	before := m.AppliedIndex()
	var work sync.WaitGroup
	var results sync.Map
	for range writers {
		work.Go(func() {
			for range each {
				n, err := m.Submit(t.Context(), []byte("0"))
				if _, seen := results.LoadOrStore(n, true); seen || err != nil {
					t.Errorf("got %v again, or %v", n, err)
				}
			}
		})
	}
	work.Wait()
	m.awaitCount(writers * each)
	if entries := m.AppliedIndex() - before; entries >= writers*each {
		t.Errorf("%d commands took %d entries", writers*each, entries)
	}
}

func TestCrashLosesAndRepeatsNothing(t *testing.T) {
	for name, between := range map[string]func(*member){
		"log only":         func(*member) {},
		"after checkpoint": func(m *member) { ok(m.t, m.state.checkpoint(nil)) },
		"after trim":       (*member).trim,
	} {
		t.Run(name, func(t *testing.T) {
			g, m := found(t)
			m.submit(5, 0)
			between(m)
			m.submit(3, 0)
			if n, err := g.leaderOf(g.open(m.image())).read(); n != 8 {
				t.Errorf("the count is %d (%v)", n, err)
			}
		})
	}
}

func TestChangesInMemoryStayBounded(t *testing.T) {
	_, m := found(t)
	m.submit(6, checkpointAt/2)
	keys := 0
	ok(t, m.Peek(func(state kv.Reader) error {
		for range state.Scan("K", "") {
			keys++
		}
		return nil
	}))
	m.state.mu.RLock()
	defer m.state.mu.RUnlock()
	if held := m.state.visible.Len(); keys != 3*checkpointAt || held >= stallAt {
		t.Errorf("%d keys can be read, and %d are in memory", keys, held)
	}
}

func TestLaggingMemberCatchesUpBySnapshot(t *testing.T) {
	g, a := found(t)
	b := g.add(a)
	c := g.add(a, b)
	c.stop()
	leader := g.leaderOf(a, b)
	leader.submit(20, 10)
	leader.trim()
	c = g.open(c.dir)
	leader.submit(20, 10)
	c.awaitCount(40)
	c.state.mu.RLock()
	defer c.state.mu.RUnlock()
	if c.state.position.SnapshotIndex < 20 {
		t.Errorf("it caught up without a snapshot: %v", c.state.position)
	}
}

func TestMinorityServesNothing(t *testing.T) {
	g, a := found(t)
	b := g.add(a)
	members := []*member{a, b, g.add(a, b)}
	first := g.leaderOf(members...)
	first.submit(3, 0)
	first.stop()

	members = slices.DeleteFunc(members, func(m *member) bool { return m == first })
	second := g.leaderOf(members...)
	if n, _ := second.read(); n != 3 {
		t.Fatalf("the new leader's count is %d", n)
	}
	for _, m := range members {
		if m != second {
			m.stop()
		}
	}
	if _, err := second.Submit(t.Context(), []byte("0")); !errors.Is(err, fserr.Standby) {
		t.Errorf("a write to one of three gave %v", err)
	}
	if _, err := second.read(); !errors.Is(err, fserr.Standby) {
		t.Errorf("a read from one of three gave %v", err)
	}
}

func TestEmptyDirectoryFoundsNothing(t *testing.T) {
	g, m := found(t)
	if err := Found(m.dir, func(kv.Writer) {}); !errors.Is(err, fs.ErrExist) {
		t.Errorf("founding twice gave %v", err)
	}
	if blank := g.open(t.TempDir()); len(blank.Members()) > 0 {
		t.Errorf("a blank node has the members %v", blank.Members())
	}
}

func TestHalfADirectoryIsRefused(t *testing.T) {
	g, m := found(t)
	m.submit(1, 0)
	m.stop()
	for _, lost := range []string{stateFile, logDir} {
		dir := m.image()
		ok(t, os.RemoveAll(filepath.Join(dir, lost)))
		if _, err := Open(g.options(dir, "")); err == nil || !strings.Contains(err.Error(), "empty") {
			t.Errorf("without %s: %v", lost, err)
		}
	}
}

func TestNewerFormatIsRefused(t *testing.T) {
	g, m := found(t)
	m.stop()
	db, err := bolt.Open(filepath.Join(m.dir, stateFile), 0o600, nil)
	ok(t, err)
	header, _ := (&metapb.Position{Format: formatVersion + 1}).MarshalVT()
	key := []byte(positionKey)
	ok(t, errors.Join(db.Update(func(tx *bolt.Tx) error { return tx.Bucket(key[:1]).Put(key[1:], seal(key, header)) }), db.Close()))
	if _, err := Open(g.options(m.dir, "")); err == nil || !strings.Contains(err.Error(), "format version 2") {
		t.Errorf("got %v", err)
	}
}

func TestDamagedValueStopsTheStore(t *testing.T) {
	g, m := found(t)
	m.submit(1, 0)
	m.stop()
	path := filepath.Join(m.dir, stateFile)
	file, err := os.ReadFile(path)
	ok(t, err)
	ok(t, os.WriteFile(path, bytes.ReplaceAll(file, []byte("count is 1"), []byte("count is 9")), 0o600))

	m = g.open(m.dir)
	defer func() {
		if cause := context.Cause(m.Failure()); recover() == nil || cause == nil || !strings.Contains(cause.Error(), "checksum") {
			t.Errorf("the store went on, or stopped for %v", cause)
		}
	}()
	m.awaitCount(9)
}

func TestRestore(t *testing.T) {
	g, m := found(t)
	m.submit(4, 0)
	var backup, salvaged bytes.Buffer
	ok(t, m.Backup(t.Context(), &backup))
	m.submit(2, 0)
	ok(t, Salvage(m.image(), count, &salvaged))

	if err := Restore(t.TempDir(), bytes.NewReader(backup.Bytes()[:backup.Len()-1]), func(kv.Writer) {}); err == nil {
		t.Error("restored a backup that was cut short")
	}
	for want, from := range map[int]*bytes.Buffer{5: &backup, 7: &salvaged} {
		dir := t.TempDir()
		ok(t, Restore(dir, from, func(state kv.Writer) { count(state, nil) }))
		if n, _ := g.leaderOf(g.open(dir)).read(); n != want {
			t.Errorf("the count is %d, want %d", n, want)
		}
	}
}
