package testcluster

import (
	"context"
	"errors"
	"fmt"
	"net"
	"path/filepath"

	"gofs/datanode"
	"gofs/namenode"
)

// node is a namenode or a datanode, running or not.
type node struct {
	name, id, dir string
	// ports are those for calls and HTTP, and then a datanode's for blocks.
	ports []*port
	open  func(n *node, listeners []net.Listener) (server, error)

	cancel context.CancelFunc // nil while stopped
	result chan error
}

type server interface{ Run(context.Context) error }

func (c *Cluster) newNode(kind string, i, ports int) (*node, error) {
	n := &node{name: fmt.Sprintf("%s-%d", kind, i)}
	n.dir = filepath.Join(c.dir, n.name)
	for range ports {
		p, err := bindPort()
		if err != nil {
			return nil, err
		}
		n.ports, c.ports = append(n.ports, p), append(c.ports, p)
	}
	return n, nil
}

func (n *node) rpcAddr() string  { return n.ports[0].addr }
func (n *node) httpAddr() string { return n.ports[1].addr }

func (n *node) running() bool { return n.cancel != nil }

func (n *node) start() error {
	if n.running() {
		return fmt.Errorf("%s is already running", n.name)
	}
	opened, err := n.listenAndOpen()
	if err != nil {
		return fmt.Errorf("%s: %w", n.name, err)
	}
	ctx, cancel := context.WithCancel(context.Background())
	n.cancel, n.result = cancel, make(chan error, 1)
	go func() { n.result <- opened.Run(ctx) }()
	return nil
}

func (n *node) listenAndOpen() (_ server, err error) {
	var listeners []net.Listener
	defer func() {
		if err != nil {
			for _, listener := range listeners {
				_ = listener.Close()
			}
		}
	}()
	for _, p := range n.ports {
		listener, err := p.listen()
		if err != nil {
			return nil, err
		}
		listeners = append(listeners, listener)
	}
	return n.open(n, listeners)
}

func (n *node) stop() error {
	if !n.running() {
		return nil
	}
	n.cancel()
	n.cancel = nil
	err := <-n.result
	for _, p := range n.ports {
		err = errors.Join(err, p.hangUp())
	}
	if err != nil {
		return fmt.Errorf("%s: %w", n.name, err)
	}
	return nil
}

func (c *Cluster) openNamenode(n *node, listeners []net.Listener) (server, error) {
	var others []string
	for _, other := range c.namenodes {
		if other != n {
			others = append(others, other.rpcAddr())
		}
	}
	s, err := namenode.Open(namenode.Options{
		Dir: n.dir, Settings: c.settings, Keys: c.keys, Log: c.log.With("node", n.name),
		RPC: listeners[0], HTTP: listeners[1], Join: others, FitReplication: true,
	})
	if err == nil && c.options.OnNamenode != nil {
		c.options.OnNamenode(c, s)
	}
	return s, err
}

func (c *Cluster) openDatanode(n *node, listeners []net.Listener) (server, error) {
	s, err := datanode.Open(datanode.Options{
		Dirs: []string{n.dir}, Settings: c.settings, Keys: c.keys, Log: c.log.With("node", n.name),
		IPC: listeners[0], HTTP: listeners[1], Transfer: listeners[2], Namenodes: c.Addrs,
	})
	if err == nil && c.options.OnDatanode != nil {
		c.options.OnDatanode(c, s)
	}
	return s, err
}
