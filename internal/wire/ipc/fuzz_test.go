package ipc

import (
	"bufio"
	"bytes"
	"context"
	"io"
	"net"
	"slices"
	"testing"

	"gofs/internal/wire/auth"
	"gofs/internal/wire/frame"
	"gofs/internal/wire/listen"
	"gofs/proto/hadooppb"
)

// recorded is a connection that keeps what is written to it.
type recorded struct {
	net.Conn
	written bytes.Buffer
}

func (r *recorded) Write(p []byte) (int, error) { return r.written.Write(p) }

func callFrame(id int32, origin *hadooppb.Origin, messages ...frame.Message) []byte {
	header := &hadooppb.CallHeader{CallId: &id, ClientId: []byte("client"), Origin: origin}
	wire, err := encodeFrame(append([]frame.Message{header}, messages...)...)
	if err != nil {
		panic(err)
	}
	return wire
}

// Whatever a user sends, calls run as that user and the answers are whole frames.
func FuzzSession(f *testing.F) {
	method := Method[hadooppb.Empty, hadooppb.Empty]{Protocol: Protocol{Name: "p", Rank: auth.User}, Name: "m"}
	name := &hadooppb.MethodHeader{Method: &method.Name, Protocol: &method.Protocol.Name, Version: new(int64(1))}
	plain, sasl := []byte{'h', 'r', 'p', 'c', version, 0, 0}, []byte{'h', 'r', 'p', 'c', version, 0, authSASL}
	greeting, call := callFrame(contextCallID, nil, new(frame.Raw)), callFrame(1, nil, name, new(frame.Raw))
	asRoot := callFrame(contextCallID, nil, &hadooppb.ConnectionContext{User: &hadooppb.ConnectionContext_User{Effective: new("root")}})
	negotiate := callFrame(saslCallID, nil, &hadooppb.Sasl{State: hadooppb.Sasl_NEGOTIATE.Enum()})
	f.Add(slices.Concat(plain, greeting, callFrame(pingCallID, nil), call))
	f.Add(slices.Concat(plain, asRoot, call))
	f.Add(slices.Concat(plain, greeting, callFrame(1, &hadooppb.Origin{User: new("root")}, name, new(frame.Raw))))
	f.Add(slices.Concat(sasl, negotiate, negotiate, greeting, call))
	f.Add(slices.Concat(plain, []byte("\x7f\xff\xff\xff")))

	gate := auth.NewGate(auth.NewKeyring(auth.NewSecret()))
	f.Fuzz(func(t *testing.T, wire []byte) {
		server := NewServer(gate, nil, listen.NewPort("rpc", listen.Options{}))
		method.Handle(server, func(_ context.Context, call *Call, _ *hadooppb.Empty) (*hadooppb.Empty, error) {
			if call.Caller.User != "alice" || call.Caller.Rank != auth.User || call.Forwarded {
				t.Errorf("a call runs as %+v", call.Caller)
			}
			return &hadooppb.Empty{}, nil
		})
		end, _ := net.Pipe()
		conn := &recorded{Conn: end}
		s := &session{server: server, visit: server.port.Enter(conn), conn: conn, r: bufio.NewReader(bytes.NewReader(wire)), out: newSender(conn)}
		defer s.visit.End()
		s.run(t.Context(), auth.Peer{Rank: auth.User, User: "alice"})

		for r := bufio.NewReader(&conn.written); r.Buffered()+conn.written.Len() > 0; {
			reply, err := readFrame(r, maxFrame)
			if err == nil {
				_, err = frame.Cut(reply, new(hadooppb.ReplyHeader))
			}
			if err != nil {
				t.Fatalf("the reply %q: %v", reply, err)
			}
		}
	})
}

func FuzzFrameKeepsToItsLimit(f *testing.F) {
	f.Add([]byte("\x00\x00\x00\x02abrest"), uint16(2))
	f.Add([]byte("\x00\x00\x00\x03abc"), uint16(2))
	f.Add([]byte("HTTP/1.1 400"), uint16(100))
	f.Fuzz(func(t *testing.T, wire []byte, limit uint16) {
		r := bufio.NewReader(bytes.NewReader(wire))
		body, err := readFrame(r, int(limit))
		rest, _ := io.ReadAll(r)
		length := []byte{0, 0, byte(len(body) >> 8), byte(len(body))}
		if len(body) > int(limit) || err == nil && !bytes.Equal(slices.Concat(length, body, rest), wire) {
			t.Fatalf("got %q, %v, and %q is left", body, err, rest)
		}
	})
}
