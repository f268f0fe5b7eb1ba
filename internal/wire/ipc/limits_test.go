package ipc_test

import (
	"errors"
	"net"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"gofs/internal/config"
	"gofs/internal/fserr"
	"gofs/internal/testcluster/wait"
	"gofs/internal/wire/ipc"
	"gofs/internal/wire/listen"
)

func limited(t *testing.T, settings config.Config, answer func(*ipc.Call, string) (string, error)) (*listen.Port, string) {
	port := listen.NewPort("rpc", listen.Options{Settings: settings})
	addr, _ := serveOn(t, port, nil, answer)
	return port, addr
}

func mustAsk(t *testing.T, client *ipc.Client) {
	t.Helper()
	if _, err := ask(t, say, client, "hello"); err != nil {
		t.Error(err)
	}
}

func TestAConnectionTooManyIsToldWhy(t *testing.T) {
	port, addr := limited(t, config.Config{config.MaxClientConnections.Name: "1"}, echo)
	first, second := connect(t, alice(), "", addr), connect(t, alice(), "", addr)
	mustAsk(t, first)
	if _, err := ask(t, say, second, "hello"); !errors.Is(err, fserr.Busy) || !strings.Contains(err.Error(), config.MaxClientConnections.Name) {
		t.Errorf("the second connection got %v", err)
	}
	first.Close()
	wait.Until(t, "the first has left", func() bool { return port.Counts().Clients == 0 })
	mustAsk(t, second)
}

func TestSilentConnectionsKeepNobodyOut(t *testing.T) {
	const room, flood = 8, 100
	port, addr := limited(t, config.Config{config.MaxUnidentified.Name: "8"}, echo)
	for range flood {
		conn, err := net.Dial("tcp", addr)
		if err != nil {
			t.Fatal(err)
		}
		t.Cleanup(func() { _ = conn.Close() })
	}
	wait.Until(t, "the port has shed the excess", func() bool {
		return port.Counts() == listen.Counts{Unidentified: room, Refusals: flood - room}
	})
	mustAsk(t, connect(t, alice(), "", addr))
}

func TestAnIdleClientIsDroppedAndComesBack(t *testing.T) {
	port, addr := limited(t, config.Config{config.RPCIdleTimeout.Name: "100ms"}, echo)
	node, user := connect(t, clusterKeys.Credential(), "", addr), connect(t, alice(), "", addr)
	mustAsk(t, node)
	mustAsk(t, user)
	wait.Until(t, "only the node is connected", func() bool { return port.Counts() == listen.Counts{Nodes: 1} })
	mustAsk(t, user)
}

func TestAClientsConnectionsShareOneBudgetOfCalls(t *testing.T) {
	const budget, connections = 256, 3
	var held atomic.Int32
	release := make(chan struct{})
	_, addr := limited(t, nil, func(call *ipc.Call, _ string) (string, error) {
		if call.Caller.User == "alice" {
			held.Add(1)
			<-release
		}
		return "", nil
	})
	var calls sync.WaitGroup
	for range connections {
		client := connect(t, alice(), "", addr)
		for range budget / 2 {
			calls.Go(func() { mustAsk(t, client) })
		}
	}
	wait.Until(t, "the budget is spent", func() bool { return held.Load() >= budget })
	mustAsk(t, connect(t, clusterKeys.Credential(), "bob", addr))
	if got := held.Load(); got != budget {
		t.Errorf("%d calls were under way at once", got)
	}
	close(release)
	calls.Wait()
}
