// Package listen holds what every port of a node shares: the accept loop, the
// limits on connections, and the way to the audit log.
package listen

import (
	"bufio"
	"context"
	"net"
	"sync"
	"time"

	"gofs/internal/audit"
	"gofs/internal/wire/auth"
)

const (
	// acceptPause gives descriptors time to come free when they have run out.
	acceptPause = 50 * time.Millisecond
	// barredGrace lets the answers to a barred peer's calls tell it why.
	barredGrace = 200 * time.Millisecond
)

// Serve passes each connection that gate admits to handle, on a goroutine of
// its own, and closes it afterwards. When ctx ends it closes the listener and
// every connection, and waits for the handlers, which find their [Visit] in ctx.
func (p *Port) Serve(ctx context.Context, listener net.Listener, gate *auth.Gate,
	handle func(ctx context.Context, conn net.Conn, r *bufio.Reader, peer auth.Peer),
) {
	var handlers sync.WaitGroup
	defer handlers.Wait()
	defer closeWhenDone(ctx, listener.Close)()
	for {
		conn, err := listener.Accept()
		if err != nil {
			if ctx.Err() != nil {
				return
			}
			p.Log.Warn("cannot accept a connection", "error", err)
			time.Sleep(acceptPause)
			continue
		}
		visit := p.Enter(conn)
		handlers.Go(func() {
			defer visit.End()
			defer closeWhenDone(ctx, conn.Close)()
			in, err := gate.Admit(conn)
			if err != nil {
				if audit.ResultOf(err) == audit.Refused {
					visit.Refuse(auth.Peer{}, "connect", err)
				}
				return
			}
			ctx, hangUp := context.WithCancel(context.WithValue(ctx, visitKey{}, visit))
			defer hangUp()
			if in.Peer.Grant != (auth.Grant{}) || in.Peer.Exposed.IsValid() {
				go closeWhenBarred(ctx, gate.Keys, in)
			}
			handle(ctx, in.Conn, in.Reader, in.Peer)
		})
	}
}

// closeWhenBarred ends the streams of a host that is removed or a token that is revoked.
func closeWhenBarred(ctx context.Context, keys *auth.Keyring, in auth.Admitted) {
	keys.AwaitBar(ctx, in.Peer)
	select {
	case <-time.After(barredGrace):
		_ = in.Conn.Close()
	case <-ctx.Done():
	}
}

// closeWhenDone calls closeIt when ctx ends or the result is called.
func closeWhenDone(ctx context.Context, closeIt func() error) func() {
	stop := context.AfterFunc(ctx, func() { _ = closeIt() })
	return func() {
		stop()
		_ = closeIt()
	}
}
