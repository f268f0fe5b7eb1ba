package ipc

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"math"
	"net"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"gofs/internal/fserr"
	"gofs/internal/wire/auth"
	"gofs/internal/wire/frame"
	"gofs/proto/hadooppb"
)

const (
	firstPause = 5 * time.Millisecond
	maxPause   = 100 * time.Millisecond
	// A server that has others to stand in for it is given up on sooner.
	silenceAlone   = 30 * time.Second
	silenceInGroup = 2 * time.Second
)

// ErrUnreachable marks a call that no server answered. It may or may not have
// taken effect.
var ErrUnreachable = errors.New("cannot reach")

// ClientConfig says which servers a [Client] calls, and as whom.
type ClientConfig struct {
	// Addrs are servers that can each answer any call.
	Addrs []string
	// Credential, if set, is proved to the server, which must prove it too.
	Credential *auth.Credential
	// User is the name to act under; empty means the proved one.
	User string
	// BlockToken is what a datanode lets a client in for, whoever that is.
	BlockToken *hadooppb.Token
	// Patience is how long a call is sent again after its first failure. It
	// applies once a server has been reached, so a wrong address fails at once.
	Patience time.Duration
}

// Client makes calls over one connection, which it opens when needed. It is
// safe for concurrent use. A call that is sent again keeps its ID, by which a
// namenode knows to apply it once.
type Client struct {
	config  ClientConfig
	id      []byte
	lastID  atomic.Int32
	reached atomic.Bool
	dialing chan struct{} // held by the one goroutine that dials

	mu      sync.Mutex
	current int // index into Addrs
	conn    *clientConn
	closed  bool
}

// NewClient returns a client that has not yet connected.
func NewClient(config ClientConfig) *Client {
	id := make([]byte, 16)
	_, _ = rand.Read(id) // never fails
	return &Client{config: config, id: id, dialing: make(chan struct{}, 1)}
}

// Close fails all calls, under way and to come.
func (c *Client) Close() {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.closed = true
	if c.conn != nil {
		c.conn.fail(net.ErrClosed)
	}
}

// Connect returns once the client has a connection, or every server has refused one.
func (c *Client) Connect(ctx context.Context) error {
	return c.retry(ctx, func(*clientConn, int32) error { return nil })
}

// Forward passes on a call in its caller's name, and returns the reply undecoded.
func (c *Client) Forward(ctx context.Context, call *Call) (frame.Message, error) {
	grant := &call.Caller.Grant
	origin := &hadooppb.Origin{
		User: &call.Caller.User, Groups: call.Caller.Groups, Rank: new(int32(call.Caller.Rank)),
		ClientId: call.ClientID, CallId: &call.ID, Host: &call.Host,
		TokenId: &grant.ID, IssuedMs: &grant.IssuedMs, ExpiresMs: &grant.ExpiresMs, HostId: &grant.Host,
	}
	if call.context != "" {
		ctx = WithCallerContext(ctx, call.context)
	}
	reply := new(frame.Raw)
	return reply, c.call(ctx, call.name, origin, &call.request, reply)
}

func (c *Client) call(ctx context.Context, name methodName, origin *hadooppb.Origin, request, reply frame.Message) error {
	header := c.header(c.lastID.Add(1) & math.MaxInt32)
	header.Origin = origin
	if text, given := ctx.Value(callerContextKey{}).(string); given {
		header.CallerContext = &hadooppb.CallHeader_CallerContext{Text: new(text)}
	}
	method := &hadooppb.MethodHeader{Method: &name.method, Protocol: &name.protocol, Version: new(int64(1))}
	return c.retry(ctx, func(conn *clientConn, attempt int32) error {
		header.RetryCount = &attempt
		return conn.roundTrip(ctx, header, method, request, reply)
	})
}

func (c *Client) header(callID int32) *hadooppb.CallHeader {
	return &hadooppb.CallHeader{Kind: new(int32(protobufRPC)), Operation: new(int32(0)), CallId: &callID, ClientId: c.id}
}

// retry runs try on one server after another until one gives a final answer.
func (c *Client) retry(ctx context.Context, try func(conn *clientConn, attempt int32) error) error {
	var giveUp time.Time
	pause := firstPause
	for attempt := int32(0); ; attempt++ {
		conn, err := c.connection(ctx)
		if err == nil {
			err = try(conn, attempt)
		}
		switch {
		case err == nil:
			return nil
		case ctx.Err() != nil:
			return context.Cause(ctx)
		case errors.Is(err, fserr.Standby):
			c.moveOn(conn)
		case !errors.Is(err, ErrUnreachable) && !errors.Is(err, fserr.Retry):
			return err
		}
		if attempt == 0 {
			giveUp = time.Now().Add(c.config.Patience)
		}
		if !c.reached.Load() || !time.Now().Before(giveUp) {
			return err
		}
		select {
		case <-time.After(pause):
			pause = min(2*pause, maxPause)
		case <-ctx.Done():
			return context.Cause(ctx)
		}
	}
}

// moveOn gives up a connection to a server that has others to stand in for it.
func (c *Client) moveOn(conn *clientConn) {
	if len(c.config.Addrs) > 1 {
		conn.fail(errors.New("it is not serving"))
	}
}

// connection returns the open connection, or tries each server once.
func (c *Client) connection(ctx context.Context) (*clientConn, error) {
	if conn, _, err := c.usable(); conn != nil || err != nil {
		return conn, err
	}
	select {
	case c.dialing <- struct{}{}:
		defer func() { <-c.dialing }()
	case <-ctx.Done():
		return nil, ctx.Err()
	}
	conn, first, err := c.usable()
	if conn != nil || err != nil {
		return conn, err
	}
	var refusal error
	err = errors.New("no address is configured")
	for i := range c.config.Addrs {
		index := (first + i) % len(c.config.Addrs)
		if conn, err = c.dial(ctx, c.config.Addrs[index]); err == nil {
			return c.adopt(conn, index)
		}
		if errors.Is(err, fserr.Permission) {
			refusal = err
		}
	}
	if refusal != nil { // it says more than the others' silence, and will not pass
		return nil, refusal
	}
	return nil, fmt.Errorf("%w %s: %w", ErrUnreachable, strings.Join(c.config.Addrs, ", "), err)
}

// usable returns the connection if it works, else which server to dial first.
func (c *Client) usable() (conn *clientConn, next int, err error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	switch {
	case c.closed:
		return nil, 0, net.ErrClosed
	case c.conn == nil:
		return nil, 0, nil
	case c.conn.failure() != nil:
		return nil, c.current + 1, nil
	default:
		return c.conn, 0, nil
	}
}

func (c *Client) adopt(conn *clientConn, index int) (*clientConn, error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.closed {
		conn.fail(net.ErrClosed)
		return nil, net.ErrClosed
	}
	c.conn, c.current = conn, index
	c.reached.Store(true)
	return conn, nil
}

func (c *Client) silenceLimit() time.Duration {
	if len(c.config.Addrs) > 1 {
		return silenceInGroup
	}
	return silenceAlone
}
