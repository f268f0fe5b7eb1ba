package ipc

import (
	"bufio"
	"context"
	"io"
	"net"
	"sync"
	"time"

	"golang.org/x/sync/semaphore"

	"gofs/internal/audit"
	"gofs/internal/config"
	"gofs/internal/fserr"
	"gofs/internal/wire/auth"
	"gofs/internal/wire/frame"
	"gofs/internal/wire/listen"
	"gofs/proto/hadooppb"
)

const (
	greetingTimeout = 30 * time.Second
	// lingerTimeout is how long a refused client gets to read the reason.
	lingerTimeout = time.Second
	// frameTimeout is how long a client may take over a call that it has begun to send.
	frameTimeout = 5 * time.Minute
	// A client's calls in flight weigh at most its budget, and further calls wait
	// unread. Each weighs at least this much, which bounds their number to 4096.
	minCallWeight = listen.Budget / 4096
	// A user's calls weigh this many times as much, since a request grows when it is
	// decoded, and a small one can have a large reply.
	userWeight = 16
	// budgetTimeout ends that wait, since the calls in flight may be waiting for later ones.
	budgetTimeout = 30 * time.Second
)

var errOverBudget = fserr.New(fserr.Busy, "Too many calls: this client's earlier ones have filled its share of the node for %s", budgetTimeout)

// session is the server's side of one connection.
type session struct {
	server *Server
	visit  *listen.Visit
	conn   net.Conn
	r      *bufio.Reader
	out    *sender
}

func (s *session) run(ctx context.Context, peer auth.Peer) {
	caller, err := s.greet(peer)
	if err == nil {
		peer, err = caller, s.visit.Recognize(caller)
	}
	if err == nil {
		err = s.answerCalls(ctx, caller)
	}
	if fserr.KindOf(err) != fserr.Other {
		s.visit.Refuse(peer, "connect", err)
		s.refuse(err)
	}
}

// greet reads all that precedes the first call, and settles who is calling.
func (s *session) greet(peer auth.Peer) (auth.Peer, error) {
	_ = s.conn.SetDeadline(time.Now().Add(greetingTimeout))
	defer func() { _ = s.conn.SetDeadline(time.Time{}) }()

	var preamble [len(magic) + 3]byte
	if _, err := io.ReadFull(s.r, preamble[:]); err != nil {
		return auth.Peer{}, err
	}
	if string(preamble[:len(magic)]) != magic || preamble[len(magic)] != version {
		return auth.Peer{}, fserr.New(fserr.InvalidArgument, "this port speaks version %d of Hadoop IPC", version)
	}
	if err := s.server.gate.Keys.Check(peer); err != nil {
		return auth.Peer{}, err
	}
	if preamble[len(preamble)-1] == authSASL {
		var err error
		if peer, err = s.negotiate(peer); err != nil {
			return auth.Peer{}, err
		}
	}
	var claim hadooppb.ConnectionContext
	if err := s.readGreeting(contextCallID, &claim); err != nil {
		return auth.Peer{}, err
	}
	if claim.BlockToken != nil && s.server.protocols[DatanodeProtocol] {
		peer.Token = claim.BlockToken
		return peer, s.server.gate.Keys.VerifyBlockToken(peer.Token)
	}
	return peer.Claim(claim.GetUser().GetEffective())
}

func (s *session) readGreeting(callID int32, message frame.Message) error {
	header, rest, err := s.readCall(maxGreeting)
	if err != nil {
		return err
	}
	if _, err := frame.Cut(rest, message); err != nil || header.GetCallId() != callID {
		return fserr.New(fserr.InvalidArgument, "expected a frame with call ID %d", callID)
	}
	return nil
}

func (s *session) readCall(limit int) (header *hadooppb.CallHeader, rest []byte, err error) {
	buf, err := readFrame(s.r, limit)
	if err != nil {
		return nil, nil, err
	}
	return cutHeader(buf)
}

func cutHeader(buf []byte) (header *hadooppb.CallHeader, rest []byte, err error) {
	header = new(hadooppb.CallHeader)
	if rest, err = frame.Cut(buf, header); err != nil {
		return nil, nil, fserr.New(fserr.InvalidArgument, "malformed call header: %v", err)
	}
	return header, rest, nil
}

func (s *session) answerCalls(ctx context.Context, caller auth.Peer) error {
	var calls sync.WaitGroup
	defer calls.Wait()
	ctx, hangUp := context.WithCancel(ctx)
	defer hangUp()

	host, budget, idle := s.visit.From(), s.visit.Budget(), config.RPCIdleTimeout.Get(s.server.port.Settings)
	limit, scale := maxUserFrame, int64(userWeight)
	if caller.Rank >= auth.Owner {
		limit, scale = maxFrame, 1
	}
	for {
		s.await(caller, frameLengthSize, idle)
		size, err := readFrameLength(s.r, limit)
		if err != nil {
			return err
		}
		weight := scale * int64(max(size, minCallWeight))
		if err := spend(ctx, budget, weight); err != nil {
			return err
		}
		s.await(caller, size, min(idle, frameTimeout))
		header, call, err := s.takeCall(size, caller, host)
		if call == nil {
			budget.Release(weight)
			if err != nil {
				return err
			}
			continue
		}
		calls.Go(func() {
			defer budget.Release(weight)
			reply, err := s.server.dispatch(ctx, call)
			if err != nil && ctx.Err() != nil {
				err = fserr.New(fserr.Standby, "the node at %s is stopping", s.conn.LocalAddr())
			}
			s.reply(header, reply, err)
		})
	}
}

// await gives a client some time to send its next bytes. A node has any, since a
// job lasts on a worker for as long as the scheduler's connection does.
func (s *session) await(caller auth.Peer, bytes int, patience time.Duration) {
	if caller.Rank < auth.Node && s.r.Buffered() < bytes {
		_ = s.conn.SetReadDeadline(time.Now().Add(patience))
	}
}

func spend(ctx context.Context, budget *semaphore.Weighted, weight int64) error {
	if budget.TryAcquire(weight) {
		return nil
	}
	ctx, cancel := context.WithTimeoutCause(ctx, budgetTimeout, errOverBudget)
	defer cancel()
	if budget.Acquire(ctx, weight) != nil {
		return context.Cause(ctx)
	}
	return nil
}

// takeCall reads the body of a frame. For a ping it returns no call and no error.
func (s *session) takeCall(size int, caller auth.Peer, host string) (*hadooppb.CallHeader, *Call, error) {
	buf, err := readFrameBody(s.r, size)
	if err != nil {
		return nil, nil, err
	}
	header, rest, err := cutHeader(buf)
	if err != nil || header.GetCallId() == pingCallID {
		return nil, nil, err
	}
	call, err := parseCall(header, rest, caller, host)
	if err == nil && call.Forwarded { // else dispatch checks it
		err = s.server.gate.Keys.Check(caller)
	}
	if err != nil {
		return nil, nil, err
	}
	return header, call, nil
}

func parseCall(header *hadooppb.CallHeader, rest []byte, caller auth.Peer, host string) (*Call, error) {
	call := &Call{Caller: caller, Host: host, ClientID: header.ClientId, ID: header.GetCallId()}
	call.context = header.CallerContext.GetText()
	call.context = call.context[:min(len(call.context), maxCallerContext)]
	var method hadooppb.MethodHeader
	rest, err := frame.Cut(rest, &method)
	if err == nil {
		_, err = frame.Cut(rest, &call.request)
	}
	if err != nil {
		return nil, fserr.New(fserr.InvalidArgument, "malformed call: %v", err)
	}
	call.name = methodName{method.GetProtocol(), method.GetMethod()}

	if origin := header.Origin; origin != nil {
		if caller.Rank < auth.Node {
			return nil, fserr.New(fserr.Permission, "Permission denied: only a node may call on another's behalf")
		}
		call.Caller = auth.Peer{Rank: auth.Rank(origin.GetRank()), User: origin.GetUser(), Groups: origin.Groups, Grant: auth.Grant{
			ID: origin.GetTokenId(), IssuedMs: origin.GetIssuedMs(), ExpiresMs: origin.GetExpiresMs(), Host: origin.GetHostId(),
		}}
		call.Host, call.ClientID, call.ID, call.Forwarded = origin.GetHost(), origin.ClientId, origin.GetCallId(), true
	}
	return call, nil
}

func replyHeader(callID int32) *hadooppb.ReplyHeader {
	return &hadooppb.ReplyHeader{CallId: new(uint32(callID)), Outcome: hadooppb.ReplyHeader_SUCCESS.Enum(), IpcVersion: new(uint32(version))}
}

func (s *session) reply(call *hadooppb.CallHeader, reply frame.Message, err error) {
	header := replyHeader(call.GetCallId())
	header.ClientId, header.RetryCount = call.ClientId, call.RetryCount
	var buf []byte
	if err == nil {
		buf, err = encodeFrame(header, reply)
	}
	if err != nil {
		describeError(header, err)
		buf, _ = encodeFrame(header) // its required fields are set
	}
	s.out.send(buf)
}

// refuse tells the client why the connection ends.
func (s *session) refuse(cause error) {
	header := replyHeader(invalidCallID)
	describeError(header, cause)
	header.Outcome, header.Detail = hadooppb.ReplyHeader_FATAL.Enum(), new(int32(detailBadHeader))
	if audit.ResultOf(cause) == audit.Refused {
		*header.Detail = detailUnauthorized
	}
	_ = s.conn.SetReadDeadline(time.Now().Add(lingerTimeout))
	// Some clients read the reason only from a reply to their own call.
	if *header.Detail == detailUnauthorized {
		if call, _, err := s.readCall(maxGreeting); err == nil {
			header.CallId, header.ClientId = new(uint32(call.GetCallId())), call.ClientId
		}
	}
	buf, _ := encodeFrame(header) // its required fields are set
	s.out.send(buf)
	// Closing over unread bytes would reset the connection and lose the reply.
	_, _ = io.CopyN(io.Discard, s.r, maxGreeting)
}
