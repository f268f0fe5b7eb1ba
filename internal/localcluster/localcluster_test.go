package localcluster

import (
	"io/fs"
	"maps"
	"net"
	"os"
	"strings"
	"testing"

	"gofs/internal/config"
)

// The tests in e2e cover everything that takes a daemon.

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func TestRequests(t *testing.T) {
	remembered := config.Config{"dfs.blocksize": "1m"}
	for _, test := range []struct {
		request  Request
		restart  bool
		nodes    int
		settings config.Config
		refusal  string
	}{
		{request: Request{}, nodes: 3, settings: remembered},
		{request: Request{Datanodes: 2, Settings: remembered}, nodes: 3, settings: remembered},
		{request: Request{Namenodes: 3, Datanodes: 4}, nodes: 7, settings: remembered},
		{request: Request{Settings: config.Config{"dfs.blocksize": "", "a": "b"}}, restart: true, nodes: 3, settings: config.Config{"a": "b"}},
		{request: Request{Datanodes: 1}, refusal: "cannot shrink"},
		{request: Request{Datanodes: 1 << 40}, refusal: "from 1 to 100"},
		{request: Request{Settings: config.Config{"dfs.replication": "0"}}, refusal: "dfs.replication=0"},
	} {
		layout := &config.Layout{
			ProcessPerNode: true, Settings: remembered,
			Namenodes: make([]config.LocalNode, 1), Datanodes: make([]config.LocalNode, 2),
		}
		restart, err := test.request.apply(layout)
		if test.refusal != "" {
			if err == nil || !strings.Contains(err.Error(), test.refusal) {
				t.Errorf("%+v: got %v", test, err)
			}
		} else if err != nil || restart != test.restart || len(nodesOf(layout)) != test.nodes || !maps.Equal(layout.Settings, test.settings) {
			t.Errorf("%+v: got %+v, %t, %v", test, layout, restart, err)
		}
	}
}

func TestTheUsualPortIsTakenOnlyIfFree(t *testing.T) {
	t.Setenv("GOFS_FREE_PORTS", "")
	var notes strings.Builder
	c, first := &Cluster{notes: &notes}, node{kind: namenodeKind, number: 1}
	stranger, err := net.Listen("tcp", loopback+":0")
	check(t, err)
	_, usual, _ := net.SplitHostPort(stranger.Addr().String())
	bound := sockets{}
	defer bound.close()

	var whileTaken, onceFree string
	check(t, c.bindAnew(first, port{addr: &whileTaken, usual: usual}, bound))
	check(t, stranger.Close())
	check(t, c.bindAnew(first, port{addr: &onceFree, usual: usual}, bound))
	if want := stranger.Addr().String(); whileTaken == want || onceFree != want || notes.Len() > 0 {
		t.Errorf("with %s taken: %s; with it free: %s; notes: %q", want, whileTaken, onceFree, notes.String())
	}
}

func TestAnEditedLayoutCannotLeaveLoopback(t *testing.T) {
	if err := (sockets{}).reclaim(t.Context(), node{LocalNode: new(config.LocalNode)}, "0.0.0.0:0"); err == nil {
		t.Error("it listens on every interface")
	}
}

func TestHomeIsMadePrivateUnlessItIsShared(t *testing.T) {
	for mode, want := range map[fs.FileMode]fs.FileMode{0o755: 0o700, 0o777 | fs.ModeSticky: 0o777} {
		dir := t.TempDir()
		check(t, os.Chmod(dir, mode))
		refusal := (&Cluster{home: config.Home(dir)}).makeHome()
		info, err := os.Stat(dir)
		check(t, err)
		if info.Mode().Perm() != want || (refusal == nil) != (want == 0o700) {
			t.Errorf("%s became %s: %v", mode, info.Mode(), refusal)
		}
	}
}
