package namenode

import (
	"context"
	"net"
	"slices"
	"time"

	"gofs/internal/config"
	"gofs/internal/fserr"
	"gofs/internal/wire/auth"
	"gofs/internal/wire/ipc"
	"gofs/namenode/namespace"
	"gofs/proto/gofspb"
	"gofs/proto/metapb"
)

// Letting hosts in, and keeping track of which nodes they run.

const maxHostNames = 8

// NewHost returns the claims of a host that is to belong to the cluster of owner.
func NewHost(owner string) *gofspb.Claims { return hostClaims(owner, newGrantID()) }

func hostClaims(owner string, id uint64) *gofspb.Claims {
	return &gofspb.Claims{Kind: gofspb.Claims_HOST, User: owner, Id: id, IssuedMs: time.Now().UnixMilli()}
}

func (s *Server) owner() string { return s.options.Keys.Credential().User() }

func (s *Server) join(ctx context.Context, call *ipc.Call, request *gofspb.CertificateRequest) (*gofspb.CertificateReply, error) {
	if call.Caller.Rank != auth.Invited {
		return nil, fserr.New(fserr.Permission, "Permission denied: joining takes a join secret, which `gofs invite` prints")
	}
	if s.isMember(request.FormerNamenode) {
		return nil, fserr.New(fserr.InvalidArgument, "this host already runs the namenode %s; `gofs start` starts it", request.FormerNamenode)
	}
	host := &gofspb.Grant{Claims: NewHost(s.owner())}
	reply, err := s.certify(ctx, host.Claims, request)
	if err != nil {
		return nil, err
	}
	host.Address, reply.Settings = request.Names[0], s.options.Settings
	if request.Namenode {
		reply.Secret = s.options.Keys.Secret().Text()
	}
	// The host's former certificate goes with its last node. The new one is not listed yet, and so gains none.
	if request.FormerNamenode != "" {
		if err := s.moveNode(ctx, request.FormerNamenode, host.Claims.Id); err != nil {
			return nil, err
		}
	}
	if err := s.changeAccess(ctx, &metapb.Command{Op: &metapb.Command_AddGrant{AddGrant: host}}); err != nil {
		return nil, err
	}
	s.log.Info("a host has joined", "id", auth.FormatID(host.Claims.Id), "address", host.Address, "from", call.Host, "namenode", request.Namenode)
	return reply, nil
}

func (s *Server) renewCertificate(ctx context.Context, call *ipc.Call, request *gofspb.CertificateRequest) (*gofspb.CertificateReply, error) {
	if call.Caller.Grant.Host == 0 {
		return nil, fserr.New(fserr.InvalidArgument, "only a host that has joined has a certificate to renew")
	}
	return s.certify(ctx, hostClaims(s.owner(), call.Caller.Grant.Host), request)
}

func (s *Server) certify(ctx context.Context, host *gofspb.Claims, request *gofspb.CertificateRequest) (*gofspb.CertificateReply, error) {
	if len(request.Names) == 0 || len(request.Names) > maxHostNames || slices.ContainsFunc(request.Names, func(name string) bool { return !config.IsHost(name) }) {
		return nil, fserr.New(fserr.InvalidArgument, "a host goes by 1 to %d DNS names or IP addresses, not %.200q", maxHostNames, request.Names)
	}
	chain, err := s.options.Keys.Secret().Certify(request.PublicKey, host, request.Names, config.CertificateLife.Get(s.options.Settings))
	if err != nil {
		return nil, fserr.New(fserr.InvalidArgument, "cannot certify that key: %v", err)
	}
	return &gofspb.CertificateReply{Chain: chain, Namenodes: s.memberAddrs(), ClusterId: reignOf(ctx).clusterID}, nil
}

// enroll records that a host runs a node, so that removing the node can lock the host out.
func (s *Server) enroll(ctx context.Context, hostID uint64, node, addr string) error {
	if hostID == 0 {
		return nil
	}
	var host *gofspb.Grant
	if err := s.records.Peek(func(view *namespace.View) { host = view.Grant(hostID) }); err != nil || slices.Contains(host.GetNodes(), node) {
		return err
	}
	if host == nil { // it is the first, or has joined since the backup that this state was restored from
		host = &gofspb.Grant{Claims: hostClaims(s.owner(), hostID), Address: addr}
		if name, _, err := net.SplitHostPort(addr); err == nil {
			host.Address = name
		}
		if err := s.changeAccess(ctx, &metapb.Command{Op: &metapb.Command_AddGrant{AddGrant: host}}); err != nil {
			return err
		}
	}
	return s.moveNode(ctx, node, hostID)
}

// enrollSelf also drops the namenode that this one was before a restore, which
// would keep the host from ever losing its last node.
func (s *Server) enrollSelf(ctx context.Context) error {
	host := s.options.Keys.Host()
	if err := s.enroll(ctx, host, s.store.ID(), s.Addr()); err != nil {
		return err
	}
	var former []string
	err := s.records.Peek(func(view *namespace.View) {
		former = slices.DeleteFunc(view.Grant(host).GetNodes(), func(node string) bool { return node == s.store.ID() || view.Datanode(node) != nil })
	})
	for _, node := range former {
		if err == nil && !s.isMember(node) {
			err = s.dismiss(ctx, node)
		}
	}
	return err
}

// moveNode takes a node from any other host. With the ID 0, no host runs it any more.
func (s *Server) moveNode(ctx context.Context, node string, hostID uint64) error {
	return s.changeAccess(ctx, &metapb.Command{Op: &metapb.Command_Enroll{Enroll: &metapb.Enroll{Node: node, Host: hostID}}})
}

// supersede follows the replacement of a node by one at its address. The host has
// joined anew, so its former certificate is barred, while join secrets stay good.
func (s *Server) supersede(ctx context.Context, hostID uint64, node, addr string) error {
	if err := s.enroll(ctx, hostID, node, addr); err != nil {
		return err
	}
	return s.dismiss(ctx, node)
}

// dismiss follows the removal of a node. If it was its host's last, that is locked out.
func (s *Server) dismiss(ctx context.Context, node string) error {
	if s.options.Keys.Host() == 0 {
		return nil
	}
	return s.moveNode(ctx, node, 0)
}
