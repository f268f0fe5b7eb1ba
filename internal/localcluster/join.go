package localcluster

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"net"
	"os"
	"time"

	"gofs/internal/config"
	"gofs/internal/durable"
	"gofs/internal/wire/auth"
	"gofs/internal/wire/ipc"
	"gofs/internal/wire/rpc"
	"gofs/namenode"
	"gofs/proto/gofspb"
)

const joinTimeout = 30 * time.Second

// Role says what a host is to be in a cluster that spans hosts.
type Role struct {
	config.Host
	Namenode, Datanode bool
	Settings           config.Config
	// Guessed says that the user has not named the host.
	Guessed bool
}

// Init makes this host the first of a cluster that others can join. A local
// cluster of one process becomes that cluster, with its files.
func (c *Cluster) Init(ctx context.Context, role Role) error {
	return c.withStartLock(ctx, func(layout *config.Layout, alive holders) error {
		fresh := layout == nil
		switch {
		case fresh:
			layout = new(config.Layout)
		case layout.Host != nil:
			return fmt.Errorf("this host is already part of a cluster, in %s; `gofs invite` prints the command that adds another", c.home)
		case layout.ProcessPerNode:
			return fmt.Errorf("%s holds a local cluster of several processes; set GOFS_HOME to another directory", c.home)
		case len(role.DataDirs) > 0:
			return fmt.Errorf("the local cluster in %s has its own data directory; leave out --dir, or set GOFS_HOME to another directory", c.home)
		}
		if err := role.apply(layout); err != nil {
			return err
		}
		if err := c.stop(ctx, alive); err != nil {
			return err
		}
		if err := role.check(ctx, nil); err != nil {
			return err
		}
		if fresh {
			if err := c.format(layout); err != nil {
				return err
			}
		} else {
			c.note("the local cluster in %s becomes the new cluster, with its files", c.home)
		}
		secret, err := auth.LoadSecret(c.home.SecretFile())
		if err != nil {
			return err
		}
		certificate, err := secret.Certificate(namenode.NewHost(auth.ProcessUser()), role.Names, config.CertificateLife.Get(layout.Settings))
		if err != nil {
			return err
		}
		bound := sockets{}
		defer bound.close()
		if err := c.bind(ctx, nodesOf(layout), bound); err != nil {
			return err
		}
		return c.become(layout, certificate, layout.Addrs())
	})
}

// Join makes this host part of the cluster of an invitation. A host that has been
// part of it before keeps its blocks, and its name while that leads to it.
func (c *Cluster) Join(ctx context.Context, invitation *auth.Credential, role Role) error {
	return c.withStartLock(ctx, func(layout *config.Layout, alive holders) error {
		switch {
		case layout == nil:
			layout = new(config.Layout)
		case layout.Host == nil:
			return fmt.Errorf("%s holds a local cluster; run `gofs stop` and move that directory away, or set GOFS_HOME to another", c.home)
		case len(alive) > 0:
			return errors.New("this host is already part of a cluster; to join anew, run `gofs stop` first")
		case len(role.DataDirs) == 0:
			role.DataDirs = layout.Host.DataDirs
		}
		if role.Guessed && layout.Host != nil && leadsHere(ctx, layout.Host.Names[0], role.port()) == nil {
			role.Names = layout.Host.Names
		}
		if err := role.check(ctx, invitation.Namenodes); err != nil {
			return err
		}
		former := nodesOf(layout)[:len(layout.Namenodes)]
		layout.Namenodes = nil
		if err := role.apply(layout); err != nil {
			return err
		}
		key := auth.NewKey()
		request := &gofspb.CertificateRequest{PublicKey: key.Public(), Names: role.Names, Namenode: role.Namenode}
		for _, n := range former {
			request.FormerNamenode = n.ID
		}
		reply, err := askToJoin(ctx, invitation, request)
		if err != nil {
			return err
		}
		certificate, err := key.Certified(reply.Chain)
		if err != nil {
			return err
		}
		if err := c.checkSameCluster(layout, former, reply.ClusterId); err != nil {
			return err
		}
		if err := c.replaceNamenode(former, reply.Secret); err != nil {
			return err
		}
		// The namenodes must agree on such things as the trash, whichever of them leads.
		own := layout.Settings
		layout.Settings = config.Config{}
		maps.Copy(layout.Settings, reply.Settings)
		delete(layout.Settings, config.Rack.Name)
		maps.Copy(layout.Settings, own)
		return c.become(layout, certificate, reply.Namenodes)
	})
}

func askToJoin(ctx context.Context, invitation *auth.Credential, request *gofspb.CertificateRequest) (*gofspb.CertificateReply, error) {
	calls := ipc.NewClient(ipc.ClientConfig{Addrs: invitation.Namenodes, Credential: invitation, Patience: joinTimeout})
	defer calls.Close()
	reply, err := rpc.Join.Call(ctx, calls, request)
	if errors.Is(err, fs.ErrPermission) {
		err = fmt.Errorf("%w; `gofs invite` on a host of the cluster prints a new one", err)
	}
	return reply, err
}

// apply gives the layout the role's nodes, on top of those that it has.
func (r Role) apply(layout *config.Layout) (err error) {
	layout.Host = &r.Host
	request := Request{Settings: r.Settings}
	if r.Namenode {
		request.Namenodes = 1
	}
	if r.Datanode {
		request.Datanodes = 1
	}
	for _, n := range nodesOf(layout) {
		for _, p := range n.ports() {
			if _, number, err := net.SplitHostPort(*p.addr); err == nil {
				*p.addr = net.JoinHostPort(r.Names[0], number)
			}
		}
	}
	_, err = request.apply(layout)
	return err
}

// checkSameCluster keeps a host from joining one cluster with the data of another.
func (c *Cluster) checkSameCluster(layout *config.Layout, namenodes []node, clusterID string) error {
	for _, n := range namenodes {
		if id, _ := namenode.ClusterID(c.dirOf(n)); id != "" && id != clusterID { // one that cannot be read is only set aside
			return fmt.Errorf("%s holds the namespace of cluster %s, not of %s", c.dirOf(n), id, clusterID)
		}
	}
	return c.checkBlocksOf(clusterID, layout)
}

// replaceNamenode clears away what is left of a namenode that the group has dropped,
// and stores the secret of the next, if there is to be one.
func (c *Cluster) replaceNamenode(former []node, secret []byte) error {
	if err := c.setAside(former...); err != nil {
		return err
	}
	for _, file := range []string{c.home.SecretFile(), c.home.Path(removedFile)} {
		if err := os.Remove(file); err != nil && !errors.Is(err, fs.ErrNotExist) {
			return err
		}
	}
	if secret == nil {
		return nil
	}
	return durable.WriteFile(c.home.SecretFile(), secret)
}

// become writes the certificate last, since that is what sends commands to the cluster.
func (c *Cluster) become(layout *config.Layout, certificate *auth.Certificate, namenodes []string) error {
	if err := c.home.WriteNamenodes(namenodes); err != nil {
		return err
	}
	if err := c.home.WriteLayout(layout); err != nil {
		return err
	}
	return durable.WriteFile(c.home.CertificateFile(), certificate.PEM())
}

func (c *Cluster) withStartLock(ctx context.Context, do func(*config.Layout, holders) error) error {
	lock, err := c.lockForStart(ctx)
	if err != nil {
		return err
	}
	defer release(lock)
	layout, alive, err := c.survey()
	if err != nil {
		return err
	}
	return do(layout, alive)
}
