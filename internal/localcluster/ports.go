package localcluster

import (
	"context"
	"errors"
	"fmt"
	"net"
	"os"
	"syscall"
	"time"
)

const (
	loopback = "127.0.0.1"
	// portGrace is how long a dying process may hold a port after losing its lock.
	portGrace = 250 * time.Millisecond
)

// sockets are listening sockets by address, on their way to a daemon.
type sockets map[string]*os.File

// bind listens on every port of nodes, and records the addresses in the layout.
// Remembered addresses go first, so that no free port lands on one of them.
func (c *Cluster) bind(ctx context.Context, nodes []node, bound sockets) error {
	grace, cancel := context.WithTimeout(ctx, portGrace)
	defer cancel()
	for _, n := range nodes {
		for _, p := range n.ports() {
			if *p.addr != "" {
				if err := bound.reclaim(grace, n, *p.addr); err != nil {
					return err
				}
			}
		}
	}
	if ctx.Err() != nil {
		return context.Cause(ctx)
	}
	for _, n := range nodes {
		for _, p := range n.ports() {
			if err := c.bindAnew(n, p, bound); err != nil {
				return err
			}
		}
	}
	return nil
}

// reclaim binds addr, unless another program holds it until ctx ends.
func (s sockets) reclaim(ctx context.Context, n node, addr string) error {
	if host, _, _ := net.SplitHostPort(addr); host != n.address() {
		return fmt.Errorf("%s listens on %s only, not on %q", n.name(), n.address(), addr)
	}
	err := poll(ctx, func() (bool, error) {
		_, err := s.listen(addr)
		if errors.Is(err, syscall.EADDRINUSE) {
			return false, nil
		}
		return true, err
	})
	if errors.Is(err, context.DeadlineExceeded) {
		return nil
	}
	return err
}

// bindAnew finds an address for a port that has none, or has lost it.
func (c *Cluster) bindAnew(n node, p port, bound sockets) error {
	old, wanted := *p.addr, "0"
	if bound[old] != nil {
		return nil
	}
	if old == "" && n.number == 1 && os.Getenv("GOFS_FREE_PORTS") == "" {
		wanted = p.usual
	}
	addr, err := bound.listen(net.JoinHostPort(n.address(), wanted))
	if errors.Is(err, syscall.EADDRINUSE) {
		addr, err = bound.listen(net.JoinHostPort(n.address(), "0"))
	}
	if err != nil {
		return err
	}
	if *p.addr = addr; old != "" {
		c.note("another program has taken %s, so the %s port of %s moves to %s", old, p.purpose, n.name(), addr)
	}
	return nil
}

// listen takes the port on every interface, unless the host is loopback. A name may
// stand for a NAT's address, or on its own host for loopback.
func (s sockets) listen(addr string) (bound string, err error) {
	host, port, _ := net.SplitHostPort(addr)
	if !net.ParseIP(host).IsLoopback() {
		addr = ":" + port
	}
	listener, err := net.Listen("tcp", addr)
	if err != nil {
		return "", err
	}
	_, port, _ = net.SplitHostPort(listener.Addr().String())
	bound = net.JoinHostPort(host, port)
	file, err := listener.(*net.TCPListener).File()
	if err == nil {
		s[bound] = file
	}
	return bound, errors.Join(err, listener.Close())
}

// of returns the sockets of one process, in the order that [Attach] expects.
func (s sockets) of(nodes []node, process string) (files []*os.File) {
	for _, n := range nodes {
		if n.process == process {
			for _, p := range n.ports() {
				files = append(files, s[*p.addr])
			}
		}
	}
	return files
}

func (s sockets) close() {
	for _, file := range s {
		release(file)
	}
}
