package listen_test

import (
	"errors"
	"net"
	"net/netip"
	"testing"

	"gofs/internal/config"
	"gofs/internal/fserr"
	"gofs/internal/wire/auth"
	"gofs/internal/wire/listen"
)

// socket is a connection in name only, so that it can come from anywhere.
type socket struct {
	net.Conn
	from   string
	closed bool
	visit  *listen.Visit
}

func (s *socket) RemoteAddr() net.Addr {
	return net.TCPAddrFromAddrPort(netip.AddrPortFrom(netip.MustParseAddr(s.from), 1))
}

func (s *socket) Close() error {
	s.closed = true
	return nil
}

func enter(port *listen.Port, from string) *socket {
	s := &socket{from: from}
	s.visit = port.Enter(s)
	return s
}

func user(name string) auth.Peer { return auth.Peer{Rank: auth.User, User: name} }

func TestStrangersCrowdOutOnlyThemselves(t *testing.T) {
	port := listen.NewPort("test", listen.Options{Settings: config.Config{config.MaxUnidentified.Name: "4"}})
	slow, known := enter(port, "192.0.2.1"), enter(port, "192.0.2.2")
	if err := known.visit.Recognize(user("ann")); err != nil {
		t.Fatal(err)
	}
	var flood []*socket
	for range 100 {
		flood = append(flood, enter(port, "192.0.2.2"))
	}
	if slow.closed || known.closed {
		t.Error("the flood has closed a connection that is no part of it")
	}
	for i, s := range flood {
		if s.closed != (i < 97) {
			t.Errorf("connection %d of the flood: closed is %v", i, s.closed)
		}
	}
	if got, want := port.Counts(), (listen.Counts{Unidentified: 4, Clients: 1, Refusals: 97}); got != want {
		t.Errorf("the counts are %+v, not %+v", got, want)
	}
	for _, s := range append(flood, slow, known) {
		s.visit.End()
	}
	if got := port.Counts(); got != (listen.Counts{Refusals: 97}) {
		t.Errorf("with all gone, the counts are %+v", got)
	}
}

func TestClientsAreLimitedAndNodesAreNot(t *testing.T) {
	port := listen.NewPort("test", listen.Options{Settings: config.Config{config.MaxConnections.Name: "4", config.MaxClientConnections.Name: "1"}})
	var first *socket
	for _, step := range []struct {
		why, from string
		peer      auth.Peer
		refused   bool
	}{
		{"a first connection", "127.0.0.1", user("ann"), false},
		{"a second, from another loopback address", "127.0.0.2", user("ann"), true},
		{"another user on that host", "127.0.0.1", user("bob"), false},
		{"the first user elsewhere", "192.0.2.1", user("ann"), false},
		{"a name on trust", "192.0.2.2", auth.Peer{Rank: auth.Believed, User: "one"}, false},
		{"another name from there", "192.0.2.2", auth.Peer{Rank: auth.Believed, User: "two"}, true},
		{"a new user at a full port", "192.0.2.3", user("cid"), true},
		{"a node at a full port", "127.0.0.1", auth.Peer{Rank: auth.Node, User: "ann"}, false},
	} {
		s := enter(port, step.from)
		if err := s.visit.Recognize(step.peer); errors.Is(err, fserr.Busy) != step.refused {
			t.Errorf("%s: %v", step.why, err)
		}
		if first == nil {
			first = s
		}
	}
	first.visit.End()
	if err := enter(port, "127.0.0.1").visit.Recognize(user("ann")); err != nil {
		t.Errorf("a place that was given up: %v", err)
	}
}
