package ipc

import (
	"context"

	"gofs/internal/audit"
	"gofs/internal/fserr"
	"gofs/internal/wire/auth"
	"gofs/internal/wire/frame"
)

// ClientProtocol is the name of the protocol between clients and namenodes.
const ClientProtocol = "org.apache.hadoop.hdfs.protocol.ClientProtocol"

// Protocol is a named set of methods and the rules for calling them.
type Protocol struct {
	Name string
	// Rank is the least that a caller needs.
	Rank auth.Rank
	// Local methods are answered by whichever server gets them, never routed.
	Local bool
}

// Method is one call of a protocol. Request and Reply are protobuf messages.
type Method[Request, Reply any] struct {
	Protocol Protocol
	Name     string
	// Change says that every call belongs in the audit log, and not only a refused one.
	Change bool
}

// Call is a request as the server sees it.
type Call struct {
	Caller auth.Peer
	// Host is the IP address that the call first came from.
	Host string
	// ClientID and ID are the same each time that a client sends one call.
	ClientID []byte
	ID       int32
	// Forwarded says that another server has passed the call on.
	Forwarded bool

	name    methodName
	context string // what the client says that it is doing
	request frame.Raw
}

type methodName struct{ protocol, method string }

// Call sends request and waits for the reply.
func (m Method[Request, Reply]) Call(ctx context.Context, client *Client, request *Request) (*Reply, error) {
	reply := new(Reply)
	err := client.call(ctx, methodName{m.Protocol.Name, m.Name}, nil, any(request).(frame.Message), any(reply).(frame.Message))
	if err != nil {
		return nil, err
	}
	return reply, nil
}

// Handle makes server answer the method. It must be called before Serve. The
// handler's context ends when the caller hangs up, and a nil reply is an empty one.
func (m Method[Request, Reply]) Handle(server *Server, answer func(context.Context, *Call, *Request) (*Reply, error)) {
	server.protocols[m.Protocol.Name] = true
	server.handlers[methodName{m.Protocol.Name, m.Name}] = handler{
		protocol: m.Protocol,
		answer: func(ctx context.Context, call *Call) (frame.Message, error) {
			request := new(Request)
			if err := any(request).(frame.Message).UnmarshalVT(call.request); err != nil {
				return nil, fserr.New(fserr.InvalidArgument, "malformed %s request: %v", m.Name, err)
			}
			reply, err := answer(ctx, call, request)
			// A call is answered by one server however it was routed, so this is where to record it.
			if m.Change || audit.ResultOf(err) == audit.Refused {
				server.Audit(call, request, reply, err)
			}
			return any(reply).(frame.Message), err
		},
	}
}
