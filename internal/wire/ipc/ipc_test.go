package ipc_test

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"net"
	"strings"
	"sync"
	"testing"
	"time"

	"gofs/internal/fserr"
	"gofs/internal/wire/auth"
	"gofs/internal/wire/frame"
	"gofs/internal/wire/ipc"
	"gofs/internal/wire/listen"
	"gofs/proto/hadooppb"
)

type text = hadooppb.PathRequest

var (
	clusterKeys = auth.NewKeyring(auth.NewSecret())
	say         = ipc.Method[text, text]{Protocol: ipc.Protocol{Name: "test", Rank: auth.User}, Name: "say"}
	command     = ipc.Method[text, text]{Protocol: ipc.Protocol{Name: "test.nodes", Rank: auth.Node}, Name: "command"}
)

func startServer(t *testing.T, router ipc.Router, answer func(*ipc.Call, string) (string, error)) (addr string, stop func()) {
	return serveOn(t, listen.NewPort("rpc", listen.Options{}), router, answer)
}

func serveOn(t *testing.T, port *listen.Port, router ipc.Router, answer func(*ipc.Call, string) (string, error)) (addr string, stop func()) {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	server := ipc.NewServer(auth.NewGate(clusterKeys), router, port)
	for _, method := range []ipc.Method[text, text]{say, command} {
		method.Handle(server, func(_ context.Context, call *ipc.Call, request *text) (*text, error) {
			reply, err := answer(call, request.GetPath())
			return &text{Path: &reply}, err
		})
	}
	ctx, cancel := context.WithCancel(t.Context())
	go server.Serve(ctx, listener)
	return listener.Addr().String(), cancel
}

func connect(t *testing.T, credential *auth.Credential, user string, addrs ...string) *ipc.Client {
	client := ipc.NewClient(ipc.ClientConfig{Addrs: addrs, Credential: credential, User: user, Patience: time.Minute})
	t.Cleanup(client.Close)
	return client
}

func alice() *auth.Credential {
	return clusterKeys.CredentialFor(auth.Peer{User: "alice"}, time.Hour)
}

func ask(t *testing.T, method ipc.Method[text, text], client *ipc.Client, request string) (string, error) {
	reply, err := method.Call(t.Context(), client, &text{Path: &request})
	return reply.GetPath(), err
}

func echo(_ *ipc.Call, request string) (string, error) { return request, nil }

func TestCallsShareAConnection(t *testing.T) {
	const calls = 200
	var arrived, work sync.WaitGroup
	arrived.Add(calls)
	addr, _ := startServer(t, nil, func(_ *ipc.Call, request string) (string, error) {
		arrived.Done()
		arrived.Wait() // so none is answered unless all are served at once
		return request, nil
	})
	client := connect(t, alice(), "", addr)
	for i := range calls {
		work.Go(func() {
			request := strings.Repeat(fmt.Sprint(i), 1+i/199*500_000)
			if reply, err := ask(t, say, client, request); reply != request {
				t.Errorf("call %d got %.20q, %v", i, reply, err)
			}
		})
	}
	work.Wait()
}

func TestErrorsKeepTheirKind(t *testing.T) {
	addr, _ := startServer(t, nil, func(_ *ipc.Call, request string) (string, error) {
		if request == "panic" {
			panic("a bug")
		}
		return "", fserr.At(fserr.NotFound, request)
	})
	client := connect(t, alice(), "", addr)
	for _, c := range []struct {
		method  ipc.Method[text, text]
		request string
		want    fserr.Kind
	}{
		{say, "panic", fserr.Other},
		{ipc.Method[text, text]{Protocol: say.Protocol, Name: "unknown"}, "", fserr.NoSuchMethod},
		{ipc.Method[text, text]{Name: "say"}, "", fserr.NoSuchProtocol},
		{command, "", fserr.Permission},
	} {
		if _, err := ask(t, c.method, client, c.request); err == nil || fserr.KindOf(err) != c.want {
			t.Errorf("%v: got %v, want %v", c.method, err, c.want)
		}
	}
	if _, err := ask(t, say, client, "/a"); !errors.Is(err, fs.ErrNotExist) || err.Error() != "/a: No such file or directory" {
		t.Errorf("got %v", err)
	}
	if _, err := ask(t, say, connect(t, alice(), "root", addr), ""); !errors.Is(err, fs.ErrPermission) {
		t.Errorf("claiming another name gave %v", err)
	}
}

func TestCallKeepsItsIDOnAnotherServer(t *testing.T) {
	name := func(call *ipc.Call) string { return fmt.Sprintf("%x/%d", call.ClientID, call.ID) }
	seen, stopFirst := make(chan string, 1), make(chan func(), 1)
	first, stop := startServer(t, nil, func(call *ipc.Call, _ string) (string, error) {
		seen <- name(call)
		(<-stopFirst)()
		return "", context.Canceled
	})
	stopFirst <- stop
	second, _ := startServer(t, nil, func(call *ipc.Call, _ string) (string, error) { return name(call), nil })
	if reply, err := ask(t, say, connect(t, alice(), "", first, second), ""); reply != <-seen {
		t.Errorf("the second server saw %q (%v)", reply, err)
	}
}

func TestFrozenServerIsLeft(t *testing.T) {
	// The kernel accepts connections for it, as for a stopped process.
	frozen, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	defer func() { _ = frozen.Close() }()
	healthy, _ := startServer(t, nil, echo)
	if reply, err := ask(t, say, connect(t, alice(), "", frozen.Addr().String(), healthy), "hello"); reply != "hello" {
		t.Errorf("got %q, %v", reply, err)
	}
}

func TestWrongAddressFailsAtOnce(t *testing.T) {
	// With the client's patience of a minute, a retry would outlast the context.
	ctx, cancel := context.WithTimeout(t.Context(), 30*time.Second)
	defer cancel()
	closed, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	_ = closed.Close()
	if err := connect(t, alice(), "", closed.Addr().String()).Connect(ctx); !errors.Is(err, ipc.ErrUnreachable) {
		t.Errorf("got %v", err)
	}
}

func TestOnlyNodesForward(t *testing.T) {
	leader, _ := startServer(t, nil, func(call *ipc.Call, _ string) (string, error) {
		return fmt.Sprint(call.Caller.User, " ", call.Caller.Rank, " ", call.Forwarded), nil
	})
	for credential, want := range map[*auth.Credential]string{clusterKeys.Credential(): "alice 3 true", alice(): "only a node"} {
		onward := connect(t, credential, "", leader)
		follower, _ := startServer(t, func(ctx context.Context, call *ipc.Call, _ ipc.Answer) (frame.Message, error) {
			return onward.Forward(ctx, call)
		}, echo)
		if reply, err := ask(t, say, connect(t, alice(), "", follower), ""); !strings.Contains(fmt.Sprint(reply, err), want) {
			t.Errorf("the leader saw %q (%v), want %q", reply, err, want)
		}
	}
}

func TestJunkGetsAReason(t *testing.T) {
	addr, _ := startServer(t, nil, echo)
	for junk, want := range map[string]string{
		"GET / HTTP/1.1\r\n\r\n":           "Hadoop IPC",
		"hrpc\x09\x00\x00\x7f\xff\xff\xff": "over the limit",
	} {
		conn, err := net.Dial("tcp", addr)
		if err != nil {
			t.Fatal(err)
		}
		_, _ = io.WriteString(conn, junk)
		_ = conn.(*net.TCPConn).CloseWrite()
		if reply, _ := io.ReadAll(conn); !strings.Contains(string(reply), want) {
			t.Errorf("%q got %q", junk, reply)
		}
		_ = conn.Close()
	}
}
