package auth_test

import (
	"bytes"
	"io"
	"net"
	"testing"
	"time"

	"gofs/internal/wire/auth"
	"gofs/internal/wire/frame"
	"gofs/proto/gofspb"
)

func FuzzAnAlteredTokenIsNobodyElses(f *testing.F) {
	secret := auth.NewSecret()
	keys := auth.NewKeyring(secret)
	f.Add(secret.Token(&gofspb.Claims{User: "alice", Id: 7}).Token())
	f.Add("\ufeff gofs_CgcSBWFsaWNl\r\n")
	f.Fuzz(func(t *testing.T, text string) {
		token, err := auth.ParseToken(text)
		if err != nil {
			return
		}
		if again, err := auth.ParseToken(token.Token()); err != nil || !bytes.Equal(again.Marshal(), token.Marshal()) {
			t.Errorf("the token does not come back: %v", err)
		}
		if peer, err := keys.Bearer(token); err == nil && (peer.User != "alice" || peer.Grant.ID != 7 || peer.Rank != auth.User) {
			t.Errorf("it passes for %+v", peer)
		}
	})
}

// script is a connection from another host that sends fixed bytes, whatever it is told.
type script struct {
	net.Conn
	io.Reader
}

func (s script) Read(buf []byte) (int, error) { return s.Reader.Read(buf) }
func (script) Write(buf []byte) (int, error)  { return len(buf), nil }
func (script) SetDeadline(time.Time) error    { return nil }
func (script) LocalAddr() net.Addr            { return &net.TCPAddr{IP: net.IPv4(192, 0, 2, 1), Port: 8020} }
func (script) RemoteAddr() net.Addr           { return &net.TCPAddr{IP: net.IPv4(192, 0, 2, 2), Port: 1} }

func FuzzNoFixedBytesGetPastTheGate(f *testing.F) {
	gate := auth.NewGate(auth.NewKeyring(auth.NewSecret()))
	hello, _ := frame.Append([]byte("gofs"), &gofspb.Hello{Audience: "192.0.2.1:8020"})
	for _, seed := range []string{"hrpc\x09", "\x16\x03\x01\x00\x04\x01\x00\x00\x00", "gofs\xff\xff\xff\x7f", string(hello) + string(make([]byte, 32))} {
		f.Add([]byte(seed))
	}
	f.Fuzz(func(t *testing.T, sent []byte) {
		in, err := gate.Admit(script{Reader: bytes.NewReader(sent)})
		if err == nil && (in.Peer.Rank != auth.Stranger || gate.Keys.Check(in.Peer) == nil) {
			t.Errorf("admitted as %+v", in.Peer)
		}
	})
}
