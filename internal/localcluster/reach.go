package localcluster

import (
	"context"
	"errors"
	"fmt"
	"net"
	"slices"
	"strings"
	"time"

	"gofs/internal/config"
	"gofs/internal/durable"
)

// detourTimeout is how long a call to this host may take by way of a NAT.
const detourTimeout = 3 * time.Second

// check finds a role's mistakes before the cluster hears of it. A namenode that
// joined under another's name would take that one's place in the group.
func (r Role) check(ctx context.Context, namenodes []string) error {
	name := r.Names[0]
	if isLoopback(name) && slices.ContainsFunc(namenodes, func(addr string) bool {
		host, _, _ := net.SplitHostPort(addr) // the cluster has made it
		return !isLoopback(host)
	}) {
		return fmt.Errorf("other hosts cannot reach this one as %s; give --host a name or address that they can use", name)
	}
	if err := leadsHere(ctx, name, r.port()); err != nil {
		return fmt.Errorf("--host %s does not lead to this host: %w", name, err)
	}
	for _, dir := range r.DataDirs {
		if err := durable.MkdirAll(dir); err != nil {
			return fmt.Errorf("--dir %s: %w", dir, err)
		}
	}
	return nil
}

// port is one that a NAT must pass on for this role.
func (r Role) port() string {
	if r.Namenode {
		return config.NamenodeRPCPort
	}
	return config.DatanodeIPCPort
}

func isLoopback(host string) bool {
	return net.ParseIP(host).IsLoopback() || strings.EqualFold(host, "localhost")
}

// leadsHere accepts one of this host's own addresses, or a NAT's that passes port on.
func leadsHere(ctx context.Context, name, port string) error {
	var network net.ListenConfig
	own, err := network.Listen(ctx, "tcp", net.JoinHostPort(name, "0"))
	if err == nil {
		return own.Close()
	}
	if lookup, ok := errors.AsType[*net.DNSError](err); ok {
		return lookup
	}
	listener, err := network.Listen(ctx, "tcp", ":"+port)
	if err != nil {
		return fmt.Errorf("it is none of its addresses, and a NAT's would need port %s: %w", port, err)
	}
	ctx, cancel := context.WithTimeout(ctx, detourTimeout)
	defer cancel()
	defer func() { _ = listener.Close() }() // it has served nothing
	context.AfterFunc(ctx, func() { _ = listener.Close() })
	out, err := new(net.Dialer).DialContext(ctx, "tcp", net.JoinHostPort(name, port))
	if err != nil {
		return err
	}
	defer func() { _ = out.Close() }() // nothing is sent
	in, err := listener.Accept()
	if err != nil {
		return fmt.Errorf("another host answers at %s", out.RemoteAddr())
	}
	return in.Close()
}
