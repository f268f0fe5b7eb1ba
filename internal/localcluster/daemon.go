package localcluster

import (
	"errors"
	"fmt"
	"io/fs"
	"net"
	"os"
	"time"

	"gofs/datanode"
	"gofs/internal/config"
	"gofs/internal/wire/auth"
	"gofs/namenode"
)

const homeCheckInterval = time.Second

// ownLock keeps this daemon's lock file open, and so locked, until it exits.
var ownLock *os.File

// Daemon is the inside of a process that a start has launched.
type Daemon struct {
	// Namenode and Datanode are the nodes to run. One of them may be nil.
	Namenode *namenode.Options
	Datanode *datanode.Options

	cluster *Cluster
}

// Attach takes over what the starting command has handed to this process.
func Attach(home, process string) (*Daemon, error) {
	c := &Cluster{home: config.Home(home)}
	layout, err := c.home.ReadLayout()
	if err != nil {
		return nil, err
	}
	secret, err := auth.LoadSecret(c.home.SecretFile())
	if err != nil {
		return nil, err
	}
	if ownLock, err = c.lockProcess(process); err != nil {
		return nil, err
	}
	release(os.NewFile(firstInherited, startLockFile))

	keys := auth.NewKeyring(secret)
	d := &Daemon{cluster: c}
	log := c.logger(process)
	fd := uintptr(firstInherited + 1)
	for _, n := range nodesOf(layout) {
		if n.process != process {
			continue
		}
		listeners := make([]net.Listener, len(n.ports()))
		for i := range listeners {
			if listeners[i], err = inheritListener(fd); err != nil {
				return nil, fmt.Errorf("only `gofs start` can run a daemon: %w", err)
			}
			fd++
		}
		if n.kind == namenodeKind {
			d.Namenode = &namenode.Options{
				Dir: c.dirOf(n), Settings: layout.Settings, Keys: keys, Log: log.With("node", n.name()),
				RPC: listeners[0], HTTP: listeners[1], Join: othersThan(n, layout), PeerAddr: d.peerAddr, FitReplication: true,
			}
		} else {
			d.Datanode = &datanode.Options{
				Dirs: []string{c.dirOf(n)}, Settings: layout.Settings, Keys: keys, Log: log.With("node", n.name()),
				IPC: listeners[0], HTTP: listeners[1], Transfer: listeners[2], Namenodes: func() []string { return d.currentAddrs(layout) },
			}
		}
	}
	if d.Namenode == nil && d.Datanode == nil {
		return nil, fmt.Errorf("the cluster has no process %q", process)
	}
	return d, nil
}

func inheritListener(fd uintptr) (net.Listener, error) {
	file := os.NewFile(fd, "inherited socket")
	defer release(file)
	return net.FileListener(file)
}

func othersThan(n node, layout *config.Layout) (addrs []string) {
	for _, addr := range layout.Addrs() {
		if addr != n.RPC {
			addrs = append(addrs, addr)
		}
	}
	return addrs
}

// currentAddrs reads the layout again, since namenodes are added, and their ports
// move, while this process runs.
func (d *Daemon) currentAddrs(atStart *config.Layout) []string {
	if layout, err := d.cluster.home.ReadLayout(); err == nil {
		return layout.Addrs()
	}
	return atStart.Addrs()
}

func (d *Daemon) peerAddr(id string) string {
	if layout, err := d.cluster.home.ReadLayout(); err == nil {
		for _, n := range layout.Namenodes {
			if n.ID == id {
				return n.RPC
			}
		}
	}
	return ""
}

// WatchHome returns once the cluster's directory has been removed. No command could
// find the daemon after that, and it would acknowledge writes to deleted files.
func (d *Daemon) WatchHome() error {
	held, err := ownLock.Stat()
	if err != nil {
		return err
	}
	for {
		time.Sleep(homeCheckInterval)
		named, err := os.Stat(ownLock.Name())
		if errors.Is(err, fs.ErrNotExist) || err == nil && !os.SameFile(held, named) {
			return fmt.Errorf("%s has been removed", d.cluster.home)
		}
	}
}
