package namenode

import (
	"context"
	"math/rand/v2"
	"net/netip"
	"slices"
	"time"

	"gofs/internal/fserr"
	"gofs/internal/wire/auth"
	"gofs/internal/wire/ipc"
	"gofs/internal/wire/rpc"
	"gofs/namenode/kv"
	"gofs/namenode/namespace"
	"gofs/proto/gofspb"
	"gofs/proto/hadooppb"
	"gofs/proto/metapb"
)

const (
	maxTokenLife = 10 * 365 * 24 * time.Hour
	signInLife   = 12 * time.Hour
)

func (s *Server) handleAccess() {
	rpc.CreateToken.Handle(s.ipc, s.createToken)
	rpc.SignIn.Handle(s.ipc, func(_ context.Context, call *ipc.Call, _ *hadooppb.Empty) (*gofspb.TokenReply, error) {
		return s.token(call.Caller.Claims(signInLife))
	})
	rpc.GetAuthority.Handle(s.ipc, func(context.Context, *ipc.Call, *hadooppb.Empty) (*gofspb.AuthorityCertificate, error) {
		return &gofspb.AuthorityCertificate{Pem: s.options.Keys.Certificate().AuthorityPEM()}, nil
	})
	rpc.ListGrants.Handle(s.ipc, s.listGrants)
	rpc.Revoke.Handle(s.ipc, func(ctx context.Context, _ *ipc.Call, request *gofspb.RevokeRequest) (*hadooppb.Empty, error) {
		return nil, s.changeAccess(ctx, &metapb.Command{Op: &metapb.Command_Revoke{Revoke: request.Id}})
	})
	rpc.ChangePolicy.Handle(s.ipc, s.changePolicy)
	rpc.Join.Handle(s.ipc, s.join)
	rpc.RenewCertificate.Handle(s.ipc, s.renewCertificate)
}

// changeAccess applies a command, and has this node enforce it before it returns.
// The leader sees every call, so the others' delay lets no call through.
func (s *Server) changeAccess(ctx context.Context, command *metapb.Command) error {
	_, err := s.records.Submit(ctx, command)
	s.adoptPolicy()
	return err
}

func (s *Server) adoptPolicy() {
	// It fails only when the node is stopping.
	_ = s.records.Peek(func(view *namespace.View) { s.options.Keys.Adopt(&gofspb.Charter{Policy: view.Policy()}) })
}

// newGrantID returns an ID for a token or host. It is no secret.
func newGrantID() uint64 { return rand.Uint64() | 1<<63 }

func (s *Server) createToken(ctx context.Context, _ *ipc.Call, request *gofspb.TokenRequest) (*gofspb.TokenReply, error) {
	switch {
	case request.LifeMs <= 0 || request.LifeMs > maxTokenLife.Milliseconds():
		return nil, fserr.New(fserr.InvalidArgument, "a token's life must be above zero, and at most ten years")
	case request.Kind == gofspb.Claims_INVITATION && s.options.Keys.Host() == 0:
		return nil, fserr.New(fserr.InvalidArgument, "this cluster is for one machine; `gofs init` makes one that other hosts can join")
	case request.Kind == gofspb.Claims_INVITATION:
	case request.Kind != gofspb.Claims_USER:
		return nil, fserr.New(fserr.InvalidArgument, "a token is for a user or an invitation")
	case slices.ContainsFunc(append([]string{request.User}, request.Groups...), func(name string) bool { return name == "" || !auth.IsName(name) }):
		return nil, fserr.New(fserr.InvalidArgument, "the name of a user or group is printable text of 1 to %d bytes", auth.MaxName)
	}
	policy, now := s.options.Keys.Policy(), time.Now().UnixMilli()
	reply, err := s.token(&gofspb.Claims{
		Kind: request.Kind, User: request.User, Groups: request.Groups, Id: newGrantID(),
		IssuedMs: max(now, policy.GetTokensVoidMs()+1, policy.GetInvitationsVoidMs()+1), ExpiresMs: now + request.LifeMs,
	})
	if err != nil {
		return nil, err
	}
	return reply, s.changeAccess(ctx, &metapb.Command{Op: &metapb.Command_AddGrant{AddGrant: &gofspb.Grant{Claims: reply.Claims}}})
}

func (s *Server) token(claims *gofspb.Claims) (*gofspb.TokenReply, error) {
	if claims.SizeVT() > auth.MaxClaims {
		return nil, fserr.New(fserr.InvalidArgument, "a token has room for %d bytes of names, and these groups need more", auth.MaxClaims)
	}
	token := s.options.Keys.Secret().Token(claims)
	token.Namenodes = s.memberAddrs()
	return &gofspb.TokenReply{Token: token.Token(), Claims: claims}, nil
}

func (s *Server) listGrants(ctx context.Context, _ *ipc.Call, _ *hadooppb.Empty) (*gofspb.Grants, error) {
	reply := new(gofspb.Grants)
	return reply, s.store.View(ctx, func(state kv.Reader) error {
		view := namespace.NewView(state, nil)
		reply.Grants, reply.Policy = slices.Collect(view.Grants()), view.Policy()
		return nil
	})
}

func (s *Server) changePolicy(ctx context.Context, _ *ipc.Call, change *gofspb.PolicyChange) (*hadooppb.Empty, error) {
	if network := change.GetNetwork(); network != nil {
		prefix, err := netip.ParsePrefix(network.Prefix)
		if addr, notOne := netip.ParseAddr(network.Prefix); notOne == nil {
			prefix, err = addr.Unmap().Prefix(addr.Unmap().BitLen())
		}
		if err != nil || prefix.Addr().Is4In6() {
			return nil, fserr.New(fserr.InvalidArgument, "%q is not an address, or a network such as 10.1.0.0/16", network.Prefix)
		}
		network.Prefix = prefix.Masked().String()
	} else if user := change.GetCoder(); user == "" || !auth.IsName(user) {
		return nil, fserr.New(fserr.InvalidArgument, "a user's name is printable text of 1 to %d bytes", auth.MaxName)
	}
	return nil, s.changeAccess(ctx, &metapb.Command{Op: &metapb.Command_ChangePolicy{ChangePolicy: change}})
}
