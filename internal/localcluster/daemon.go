package localcluster

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"log/slog"
	"net"
	"os"
	"slices"
	"time"

	"gofs/datanode"
	"gofs/internal/config"
	"gofs/internal/wire/auth"
	"gofs/namenode"
)

const homeCheckInterval = time.Second

// ownLock keeps this daemon's lock file open, and so locked, until it exits.
var ownLock *os.File

// Daemon is the inside of a process that runs nodes.
type Daemon struct {
	// Namenode and Datanode are the nodes to run. One of them may be nil.
	Namenode *namenode.Options
	Datanode *datanode.Options

	cluster *Cluster
	member  *member // nil in a local cluster
}

// Attach takes over what the starting command has handed to this process.
func Attach(home, process string) (*Daemon, error) {
	c := &Cluster{home: config.Home(home)}
	layout, err := c.home.ReadLayout()
	if err != nil {
		return nil, err
	}
	if ownLock, err = c.lockProcess(process); err != nil {
		return nil, err
	}
	release(os.NewFile(firstInherited, startLockFile))
	fd := uintptr(firstInherited)
	return c.newDaemon(layout, process, c.logger(process), func(string) *os.File {
		fd++
		return os.NewFile(fd, "inherited socket")
	})
}

// Foreground is [Cluster.Start] for a service manager: the caller is the daemon.
func (c *Cluster) Foreground(ctx context.Context, request Request, log *slog.Logger) (*Daemon, error) {
	lock, err := c.lockForStart(ctx)
	if err != nil {
		return nil, err
	}
	defer release(lock)
	if layout, alive, err := c.survey(); err != nil {
		return nil, err
	} else if len(alive) > 0 {
		return nil, fmt.Errorf("%s is running already; `gofs stop` stops it", Subject(layout))
	} else if layout != nil && layout.ProcessPerNode {
		return nil, errors.New("a local cluster of several processes cannot run in the foreground")
	}
	layout, err := c.prepare(ctx, request)
	if err != nil {
		return nil, err
	}
	layout.Starting = false
	bound := sockets{}
	if err := c.equip(ctx, layout, nodesOf(layout), bound); err != nil {
		return nil, err
	}
	if ownLock, err = c.lockProcess(sharedProcess); err != nil {
		return nil, err
	}
	return c.newDaemon(layout, sharedProcess, log, func(addr string) *os.File { return bound[addr] })
}

// newDaemon asks for each socket once, in the order of the layout.
func (c *Cluster) newDaemon(layout *config.Layout, process string, log *slog.Logger, socket func(addr string) *os.File) (*Daemon, error) {
	d := &Daemon{cluster: c}
	keys, err := d.loadKeys(layout, log)
	if err != nil {
		return nil, err
	}
	for _, n := range nodesOf(layout) {
		if n.process != process {
			continue
		}
		listeners := make([]net.Listener, len(n.ports()))
		for i, p := range n.ports() {
			file := socket(*p.addr)
			listeners[i], err = net.FileListener(file)
			if release(file); err != nil {
				return nil, fmt.Errorf("only `gofs start` can run a daemon: %w", err)
			}
		}
		if n.kind == namenodeKind {
			d.Namenode = &namenode.Options{
				Dir: c.dirOf(n), Settings: layout.Settings, Keys: keys, Log: log.With("node", n.name()),
				RPC: listeners[0], HTTP: listeners[1], Advertise: n.RPC,
			}
		} else {
			d.Datanode = &datanode.Options{
				Dirs: c.dirsOf(n), Settings: layout.Settings, Keys: keys, Log: log.With("node", n.name()),
				IPC: listeners[0], HTTP: listeners[1], Transfer: listeners[2], AdvertiseTransfer: n.Transfer,
			}
		}
	}
	if d.Namenode == nil && d.Datanode == nil {
		return nil, fmt.Errorf("the cluster has no process %q", process)
	}
	d.introduce(layout)
	return d, nil
}

func (d *Daemon) loadKeys(layout *config.Layout, log *slog.Logger) (_ *auth.Keyring, err error) {
	if layout.Host != nil {
		if d.member, err = d.cluster.newMember(layout, log); err != nil {
			return nil, err
		}
		return d.member.keys, nil
	}
	secret, err := auth.LoadSecret(d.cluster.home.SecretFile())
	if err != nil {
		return nil, err
	}
	return auth.NewKeyring(secret), nil
}

// introduce tells the nodes where to find the namenodes.
func (d *Daemon) introduce(layout *config.Layout) {
	namenodes, learn := func() []string { return d.currentAddrs(layout) }, (func([]string))(nil)
	if d.member != nil {
		namenodes, learn = d.member.knownNamenodes, d.member.learnNamenodes
	}
	if n := d.Namenode; n != nil {
		n.Join = slices.DeleteFunc(slices.Clone(namenodes()), func(addr string) bool { return addr == n.Advertise })
		if n.OnNamenodes = learn; d.member == nil {
			n.PeerAddr, n.FitReplication = d.peerAddr, true
		}
	}
	if n := d.Datanode; n != nil {
		n.Namenodes, n.OnNamenodes = namenodes, learn
	}
}

// KeepCertificate renews a host's certificate until ctx ends.
func (d *Daemon) KeepCertificate(ctx context.Context) {
	if d.member != nil {
		d.member.keepCertificate(ctx)
	}
}

// NamenodeRemoved must follow when the namenode has stopped because its group dropped it.
func (d *Daemon) NamenodeRemoved() error {
	if d.member == nil {
		return nil
	}
	return d.member.dropNamenode()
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
