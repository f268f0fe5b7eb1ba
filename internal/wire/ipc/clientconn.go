package ipc

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"math"
	"net"
	"sync"
	"sync/atomic"
	"time"

	"gofs/internal/wire/auth"
	"gofs/internal/wire/frame"
	"gofs/proto/hadooppb"
)

const (
	// watchTicks is how often within the silence limit a connection is looked at.
	watchTicks = 4
)

// probe tells a slow call from a stopped server. Any reply will do, so it works
// against HDFS too, which does not know it.
var probe = Method[hadooppb.Empty, hadooppb.Empty]{Protocol: Protocol{Name: "gofs.Probe", Local: true}, Name: "probe"}

// clientConn is one connection of a [Client], shared by its calls.
type clientConn struct {
	addr   string
	conn   net.Conn
	out    *sender
	heard  atomic.Bool // a reply has come since the watchdog last looked
	failed chan struct{}

	mu      sync.Mutex
	waiting map[int32]chan<- response
	err     error
}

type response struct {
	body []byte
	err  error
}

func (c *Client) dial(ctx context.Context, addr string) (*clientConn, error) {
	ctx, cancel := context.WithTimeout(ctx, c.silenceLimit())
	defer cancel()
	conn, err := auth.Dial(ctx, addr, c.config.Credential)
	if err != nil {
		return nil, err
	}
	cc := &clientConn{addr: addr, conn: conn, out: newSender(conn), failed: make(chan struct{}), waiting: map[int32]chan<- response{}}
	claim := &hadooppb.ConnectionContext{User: &hadooppb.ConnectionContext_User{Effective: &c.config.User}, Protocol: new(ClientProtocol)}
	claim.BlockToken = c.config.BlockToken
	greeting, _ := encodeFrame(c.header(contextCallID), claim) // its required fields are set
	cc.out.send(append([]byte(magic+string(rune(version))+"\x00\x00"), greeting...))
	go cc.readReplies()
	go c.watch(cc)
	return cc, nil
}

func (cc *clientConn) roundTrip(ctx context.Context, header *hadooppb.CallHeader, method *hadooppb.MethodHeader, request, reply frame.Message) error {
	buf, err := encodeFrame(header, method, request)
	if err != nil {
		return err
	}
	arrived := make(chan response, 1)
	cc.mu.Lock()
	if cc.err != nil {
		defer cc.mu.Unlock()
		return cc.err
	}
	cc.waiting[header.GetCallId()] = arrived
	cc.mu.Unlock()

	cc.out.send(buf)
	select {
	case got := <-arrived:
		if got.err != nil {
			return got.err
		}
		_, err := frame.Cut(got.body, reply)
		return err
	case <-ctx.Done():
		cc.take(header.GetCallId())
		return ctx.Err()
	}
}

func (cc *clientConn) take(callID int32) chan<- response {
	cc.mu.Lock()
	defer cc.mu.Unlock()
	waiter := cc.waiting[callID]
	delete(cc.waiting, callID)
	return waiter
}

func (cc *clientConn) readReplies() {
	r := bufio.NewReaderSize(cc.conn, 16<<10)
	for {
		var header hadooppb.ReplyHeader
		buf, err := readFrame(r, maxFrame)
		if err == nil {
			buf, err = frame.Cut(buf, &header)
		}
		if errors.Is(err, errHTTP) {
			cc.end(fmt.Errorf("%s: %w", cc.addr, err)) // trying again would not help
		}
		if err != nil {
			cc.fail(err)
			return
		}
		cc.heard.Store(true)
		if header.GetOutcome() != hadooppb.ReplyHeader_SUCCESS {
			err = remoteError(&header)
		}
		if header.GetOutcome() == hadooppb.ReplyHeader_FATAL {
			cc.end(err)
			return
		}
		if waiter := cc.take(int32(header.GetCallId())); waiter != nil {
			waiter <- response{buf, err}
		}
	}
}

// watch fails a connection whose server has stopped answering. It counts ticks
// and not time, so a pause of this process is not blamed on the server.
func (c *Client) watch(cc *clientConn) {
	ticker := time.NewTicker(c.silenceLimit() / watchTicks)
	defer ticker.Stop()
	for silent := 0; ; {
		select {
		case <-cc.failed:
			return
		case <-ticker.C:
		}
		silent++
		if cc.heard.Swap(false) || cc.idle() {
			silent = 0
		}
		switch silent {
		case 1:
			method := &hadooppb.MethodHeader{Method: &probe.Name, Protocol: &probe.Protocol.Name, Version: new(int64(1))}
			buf, _ := encodeFrame(c.header(c.lastID.Add(1)&math.MaxInt32), method, new(frame.Raw)) // its required fields are set
			go cc.out.send(buf)
		case 1 + watchTicks:
			cc.fail(fmt.Errorf("no answer for %s", c.silenceLimit()))
		}
	}
}

func (cc *clientConn) idle() bool {
	cc.mu.Lock()
	defer cc.mu.Unlock()
	return len(cc.waiting) == 0
}

// fail ends the connection so that its calls are sent again.
func (cc *clientConn) fail(cause error) {
	cc.end(fmt.Errorf("%w %s: %w", ErrUnreachable, cc.addr, cause))
}

// end closes the connection and answers its calls with err.
func (cc *clientConn) end(err error) {
	cc.mu.Lock()
	defer cc.mu.Unlock()
	if cc.err != nil {
		return
	}
	cc.err = err
	close(cc.failed)
	_ = cc.conn.Close()
	for _, waiter := range cc.waiting {
		waiter <- response{err: err}
	}
	clear(cc.waiting)
}

func (cc *clientConn) failure() error {
	cc.mu.Lock()
	defer cc.mu.Unlock()
	return cc.err
}
