package auth

import (
	"bufio"
	"context"
	"crypto/hmac"
	"crypto/rand"
	"crypto/tls"
	"errors"
	"fmt"
	"io"
	"net"

	"gofs/internal/fserr"
	"gofs/internal/wire/frame"
	"gofs/proto/gofspb"
)

const handshakeMagic = "gofs"

// ErrImpostor means that a server could not prove that it belongs to the cluster.
var ErrImpostor = errors.New("the server there cannot prove that it belongs to this cluster")

var errSecretAbroad = fserr.New(fserr.Permission,
	"Permission denied: the cluster's secret works on a node's own host only; from elsewhere use `gofs login`")

// Dial connects to addr and exchanges proofs. With no credential it only
// connects, as a stock client would. The context bounds both steps.
func Dial(ctx context.Context, addr string, credential *Credential) (net.Conn, error) {
	var dialer net.Dialer
	socket, err := dialer.DialContext(ctx, "tcp", addr)
	if err != nil || credential == nil {
		return socket, err
	}
	stop := context.AfterFunc(ctx, func() { _ = socket.Close() })
	conn, err := credential.open(socket)
	if !stop() {
		err = ctx.Err()
	}
	if err != nil {
		_ = socket.Close()
		if !errors.Is(err, fserr.Permission) { // a refusal speaks for itself
			err = fmt.Errorf("handshake with %s: %w", addr, err)
		}
		return nil, err
	}
	return conn, nil
}

// open returns the connection on which the port's own protocol follows.
func (c *Credential) open(socket net.Conn) (conn net.Conn, err error) {
	e := exchange{key: c.key, hello: &gofspb.Hello{
		Claims: c.claims, Nonce: []byte(rand.Text()), Audience: socket.RemoteAddr().String(), Source: socket.LocalAddr().String(),
	}}
	if conn = socket; c.authority != nil {
		if conn, e.session, err = shakeHands(tls.Client(socket, c.tlsConfig())); err != nil {
			return nil, err
		}
	} else if !onOneHost(socket) {
		return nil, errSecretAbroad
	}
	if err := frame.Write(conn, []byte(handshakeMagic), e.hello); err != nil {
		return nil, err
	}
	// No server speaks before its client, so this buffer cannot swallow later bytes.
	e.welcome = new(gofspb.Welcome)
	if err := frame.Read(bufio.NewReaderSize(conn, 256), e.welcome); err != nil {
		return nil, err
	}
	// A refusal over TLS is the server's own, and needs no other proof.
	refused := e.welcome.Refusal != ""
	if !hmac.Equal(e.welcome.Proof, e.proof("server")) && (!refused || e.session == nil) {
		return nil, ErrImpostor
	}
	if refused {
		return nil, fserr.New(fserr.Permission, "%s", e.welcome.Refusal)
	}
	if e.welcome.Plain && onOneHost(socket) {
		conn = socket
	}
	if c.key != nil {
		_, err = conn.Write(e.proof("client"))
	}
	return conn, err
}

func (c *Credential) tlsConfig() *tls.Config {
	config := &tls.Config{MinVersion: tls.VersionTLS13, InsecureSkipVerify: true} // it is verified below, by the cluster's own rules
	config.VerifyConnection = func(state tls.ConnectionState) error {
		server, err := certifiedPeer(state.PeerCertificates, c.authority)
		switch {
		case err != nil:
			return fmt.Errorf("%w: %w", ErrImpostor, err)
		case server.Rank != Node, c.host != nil && c.host.Check(server) != nil:
			return ErrImpostor
		}
		return nil
	}
	if certificate := c.currentCertificate(); certificate != nil {
		config.Certificates = []tls.Certificate{certificate.pair}
	}
	return config
}

// exchange is what both sides of a handshake know.
type exchange struct {
	key     []byte // nil if there is nothing to prove
	session []byte // unique to the TLS connection, if there is one
	hello   *gofspb.Hello
	welcome *gofspb.Welcome
}

func (e exchange) proof(side string) []byte {
	if e.key == nil {
		return nil
	}
	return mac(e.key, side, e.session, e.hello.Nonce, []byte(e.hello.Audience), e.welcome.Nonce, []byte(e.welcome.Refusal))
}

func shakeHands(conn *tls.Conn) (_ net.Conn, session []byte, err error) {
	if err := conn.Handshake(); err != nil {
		if _, notTLS := errors.AsType[tls.RecordHeaderError](err); notTLS || errors.Is(err, io.EOF) {
			err = fmt.Errorf("the other end does not speak gofs's TLS: %w", err)
		}
		return nil, nil, err
	}
	state := conn.ConnectionState()
	session, err = state.ExportKeyingMaterial("gofs proof", nil, 32)
	return sealedConn{conn}, session, err
}

// sealedConn closes at once. TLS would first wait to say goodbye to a peer that
// may have stalled, and every protocol here marks its own end.
type sealedConn struct{ *tls.Conn }

func (c sealedConn) Close() error { return c.NetConn().Close() }
