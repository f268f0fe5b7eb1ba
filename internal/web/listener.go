package web

import (
	"bufio"
	"context"
	"crypto/tls"
	"net"
	"net/http"
	"sync"

	"gofs/internal/wire/auth"
	"gofs/internal/wire/ipc"
	"gofs/internal/wire/listen"
)

// eitherListener takes HTTP and HTTPS on one port, so that a node has one web
// address whichever a client speaks.
type eitherListener struct {
	net.Listener
	port *listen.Port
	keys *auth.Keyring
	tls  *tls.Config
}

func (l eitherListener) Accept() (net.Conn, error) {
	socket, err := l.Listener.Accept()
	if err != nil {
		return nil, err
	}
	c := &eitherConn{Conn: socket, visit: l.port.Enter(socket), stockPeer: sync.OnceValue(func() auth.Peer { return l.keys.StockPeer(socket) })}
	c.stream = sync.OnceValue(func() net.Conn {
		r := bufio.NewReader(socket)
		if first, err := r.Peek(1); err == nil && first[0] == auth.TLSRecord {
			return tls.Server(auth.ReadThrough(socket, r), l.tls)
		}
		return auth.ReadThrough(socket, r)
	})
	return c, nil
}

// eitherConn finds out which it is at its first read, so that Accept waits for nobody.
type eitherConn struct {
	net.Conn
	visit  *listen.Visit
	stream func() net.Conn
	// stockPeer lets the requests of a connection share one question to the kernel.
	stockPeer func() auth.Peer
}

func (c *eitherConn) Read(buf []byte) (int, error)  { return c.stream().Read(buf) }
func (c *eitherConn) Write(buf []byte) (int, error) { return c.stream().Write(buf) }

func (c *eitherConn) Close() error {
	c.visit.End()
	return c.Conn.Close()
}

// CloseWrite lets the server end a reply without resetting a client that is still sending.
func (c *eitherConn) CloseWrite() error {
	if sealed, ok := c.stream().(*tls.Conn); ok {
		return sealed.CloseWrite()
	}
	if half, ok := c.Conn.(interface{ CloseWrite() error }); ok {
		return half.CloseWrite()
	}
	return nil
}

type connKey struct{}

// withConn also names the client in the calls that services make for it, which
// the namenode would otherwise know only as coming from this node.
func withConn(ctx context.Context, conn net.Conn) context.Context {
	ctx = ipc.WithCallerContext(ctx, "http:"+conn.(*eitherConn).visit.From())
	return context.WithValue(ctx, connKey{}, conn)
}

func connOf(r *http.Request) *eitherConn { return r.Context().Value(connKey{}).(*eitherConn) }

// Scheme returns "https" or "http", as the request came.
func Scheme(r *http.Request) string {
	if _, sealed := connOf(r).stream().(*tls.Conn); sealed {
		return "https"
	}
	return "http"
}
