package auth

import (
	"bufio"
	"context"
	"crypto/hmac"
	"crypto/rand"
	"crypto/sha256"
	"crypto/tls"
	"crypto/x509"
	"errors"
	"io"
	"net"
	"slices"
	"time"

	"gofs/internal/fserr"
	"gofs/internal/wire/frame"
	"gofs/proto/gofspb"
)

const (
	admitTimeout   = 30 * time.Second
	readBufferSize = 16 << 10
	// maxHello has room for the largest claims.
	maxHello = 2 * MaxClaims
	// TLSRecord is the first byte that a TLS client sends.
	TLSRecord = 22
)

// Gate identifies those who connect to one node.
type Gate struct {
	Keys *Keyring
	// Aliases are the ip:port addresses, other than those it listens on, by
	// which clients reach the node: those of a NAT or a relay.
	Aliases []string
}

// NewGate returns the gate of a node that advertises the given host:port
// addresses. Clients name the IP address that they reached, so hosts are resolved.
func NewGate(keys *Keyring, advertised ...string) *Gate {
	gate := &Gate{Keys: keys}
	for _, addr := range advertised {
		host, port, _ := net.SplitHostPort(addr)
		ips, _ := net.DefaultResolver.LookupHost(context.Background(), host) // a refusal will name the address
		for _, ip := range ips {
			gate.Aliases = append(gate.Aliases, net.JoinHostPort(ip, port))
		}
	}
	return gate
}

// Admitted is a connection at the start of its port's own protocol.
type Admitted struct {
	// Conn takes the writes and the deadlines, and Reader the reads.
	Conn   net.Conn
	Reader *bufio.Reader
	Peer   Peer
}

// Admit identifies the peer of a new connection. A stock client is no error,
// whoever it is, since only the port's protocol can tell it so: see [Keyring.Check].
func (g *Gate) Admit(socket net.Conn) (Admitted, error) {
	if err := socket.SetDeadline(time.Now().Add(admitTimeout)); err != nil {
		return Admitted{}, err
	}
	in := Admitted{Conn: socket, Reader: bufio.NewReaderSize(socket, readBufferSize)}
	start, err := in.Reader.Peek(len(handshakeMagic))
	switch {
	case err != nil:
	case start[0] == TLSRecord:
		in, err = g.admitSealed(in)
	case string(start) == handshakeMagic:
		in, err = g.greet(in, in, nil, nil)
	default:
		in.Peer = g.Keys.StockPeer(socket)
	}
	if err != nil {
		return Admitted{}, err
	}
	return in, socket.SetDeadline(time.Time{})
}

func (g *Gate) admitSealed(plain Admitted) (Admitted, error) {
	server := tls.Server(ReadThrough(plain.Conn, plain.Reader), &tls.Config{
		MinVersion: tls.VersionTLS13, Certificates: []tls.Certificate{g.Keys.Certificate().pair},
		ClientAuth: tls.RequestClientCert, SessionTicketsDisabled: true,
	})
	conn, session, err := shakeHands(server)
	if err != nil {
		return Admitted{}, err
	}
	sealed := Admitted{Conn: conn, Reader: bufio.NewReaderSize(conn, readBufferSize)}
	return g.greet(sealed, plain, session, server.ConnectionState().PeerCertificates)
}

// greet answers a Hello. It goes on with plain in place of in if TLS is not needed.
func (g *Gate) greet(in, plain Admitted, session []byte, chain []*x509.Certificate) (Admitted, error) {
	e := exchange{session: session, hello: new(gofspb.Hello), welcome: &gofspb.Welcome{Nonce: []byte(rand.Text())}}
	if _, err := in.Reader.Discard(len(handshakeMagic)); err != nil {
		return Admitted{}, err
	}
	if err := frame.ReadUpTo(in.Reader, e.hello, maxHello); err != nil {
		return Admitted{}, err
	}
	peer, refusal := g.identify(in.Conn, &e, chain)
	if refusal == nil {
		refusal = g.Keys.Check(peer)
	}
	if refusal != nil {
		e.welcome.Refusal = refusal.Error()
	}
	// Behind a relay or a tunnel the ends would disagree, or be on two hosts.
	e.welcome.Plain = onOneHost(in.Conn) && e.hello.Audience == in.Conn.LocalAddr().String() && e.hello.Source == in.Conn.RemoteAddr().String()
	e.welcome.Proof = e.proof("server")
	if err := frame.Write(in.Conn, nil, e.welcome); err != nil || refusal != nil {
		return Admitted{}, errors.Join(refusal, err)
	}
	if e.welcome.Plain {
		in = plain
	}
	if e.key != nil {
		proof := make([]byte, sha256.Size)
		if _, err := io.ReadFull(in.Reader, proof); err != nil {
			return Admitted{}, err
		}
		if !hmac.Equal(proof, e.proof("client")) {
			return Admitted{}, fserr.New(fserr.BadToken, "the client does not hold the credential that it claims")
		}
	}
	in.Peer = peer
	return in, nil
}

// identify returns who the peer is, provided that it proves the key which this puts in e.
func (g *Gate) identify(conn net.Conn, e *exchange, chain []*x509.Certificate) (Peer, error) {
	sealed, claimed := e.session != nil, e.hello.Claims
	switch {
	case len(chain) > 0:
		peer, err := certifiedPeer(chain, g.Keys.authority())
		if err != nil {
			return Peer{}, fserr.New(fserr.Permission, "Permission denied: %v", err)
		}
		_, err = g.Keys.awaitRules(0) // which say whether its host has been removed
		return peer, err
	case sealed && len(claimed) == 0:
		return Peer{}, nil
	case g.Keys.secret == nil:
		return Peer{}, fserr.New(fserr.Permission, "Permission denied: this is a datanode; only namenodes take a token")
	}
	e.key = g.Keys.secret.credential(claimed).key
	switch {
	case sealed:
	case !onOneHost(conn):
		e.key = nil // so that nobody can try guesses against our proof
		return Peer{}, errSecretAbroad
	case e.hello.Audience != conn.LocalAddr().String() && !slices.Contains(g.Aliases, e.hello.Audience):
		return Peer{}, fserr.New(fserr.Permission, "%q is not an address that the node at %s advertises", e.hello.Audience, conn.LocalAddr())
	case len(claimed) == 0:
		return Peer{Rank: Node, User: g.Keys.Credential().User()}, nil
	}
	var claims gofspb.Claims
	if err := claims.UnmarshalVT(claimed); err != nil {
		return Peer{}, fserr.New(fserr.BadToken, "the token is damaged")
	}
	return peerOf(&claims), nil
}

// ReadThrough returns conn with its reads going through r, which has looked ahead.
func ReadThrough(conn net.Conn, r io.Reader) net.Conn { return readThrough{conn, r} }

type readThrough struct {
	net.Conn
	r io.Reader
}

func (c readThrough) Read(buf []byte) (int, error) { return c.r.Read(buf) }
