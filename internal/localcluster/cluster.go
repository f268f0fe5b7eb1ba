package localcluster

import (
	"context"
	"errors"
	"fmt"
	"io"
	"slices"

	"gofs/internal/config"
	"gofs/internal/version"
)

// Cluster is a handle on the local cluster, whether or not that exists or runs.
type Cluster struct {
	home  config.Home
	notes io.Writer
}

// Find returns the user's local cluster. What the user should know of what is
// done to it goes to notes, a line at a time.
func Find(notes io.Writer) (*Cluster, error) {
	home, err := config.FindHome()
	return &Cluster{home: home, notes: notes}, err
}

// Home returns the cluster's directory.
func (c *Cluster) Home() config.Home { return c.home }

// Way returns the owner's way into the cluster that the nodes here belong to.
func (c *Cluster) Way() (config.Cluster, error) {
	layout, err := c.home.ReadLayout()
	if err != nil {
		return config.Cluster{}, err
	}
	return c.home.Cluster(layout)
}

// Subject returns what messages call the layout's nodes.
func Subject(layout *config.Layout) string {
	if layout != nil && layout.Host != nil {
		return "this host's part of the cluster"
	}
	return "the local cluster"
}

func (c *Cluster) note(format string, args ...any) {
	fmt.Fprintf(c.notes, "gofs: "+format+"\n", args...)
}

// Ensure returns the way into the cluster, which it first starts if it is down.
// While any namenode runs, dead nodes stay dead: someone may have meant that.
func (c *Cluster) Ensure(ctx context.Context) (config.Cluster, error) {
	layout, alive, err := c.survey()
	if err == nil && layout != nil && layout.Host != nil {
		err = fmt.Errorf("%s holds a host's part of a larger cluster, not a local one", c.home)
	}
	if err == nil && isDown(layout, alive) {
		if err = c.revive(ctx); err == nil {
			layout, alive, err = c.survey()
		}
	}
	if err == nil && layout == nil {
		err = config.ErrNoLocalCluster
	}
	if err != nil {
		return config.Cluster{}, err
	}
	c.noteOtherVersion(alive)
	c.noteOutage(layout, alive)
	return c.home.Cluster(layout)
}

func (c *Cluster) revive(ctx context.Context) error {
	lock, err := c.lockForStart(ctx)
	if err != nil {
		return err
	}
	defer release(lock)
	// Another command may have done it while this one waited for the lock.
	if layout, alive, err := c.survey(); err != nil || !isDown(layout, alive) {
		return err
	}
	if err := c.start(ctx, lock, Request{}); err != nil {
		return fmt.Errorf("cannot start the local cluster in %s: %w", c.home, err)
	}
	c.note("started the local cluster in %s; `gofs stop` stops it", c.home)
	return nil
}

// survey returns the layout, nil if there is none yet, and who is running.
func (c *Cluster) survey() (*config.Layout, holders, error) {
	layout, err := c.home.ReadLayout()
	if err != nil && !errors.Is(err, config.ErrNoLocalCluster) {
		return nil, nil, err
	}
	alive, err := c.holders()
	return layout, alive, err
}

func isDown(layout *config.Layout, alive holders) bool {
	return layout == nil || layout.Starting || len(alive.addrs(layout, namenodeKind)) == 0
}

// noteOutage explains a failure that is about to happen.
func (c *Cluster) noteOutage(layout *config.Layout, alive holders) {
	if n := len(alive.addrs(layout, namenodeKind)); 2*n <= len(layout.Namenodes) {
		c.note("only %d of the local cluster's %d namenodes are running; `gofs start` restarts dead nodes", n, len(layout.Namenodes))
	} else if len(alive.addrs(layout, datanodeKind)) == 0 {
		c.note("no datanode of the local cluster is running; `gofs start` restarts dead nodes")
	}
}

func (c *Cluster) noteOtherVersion(alive holders) {
	own := version.String()
	if i := slices.IndexFunc(alive, func(h holder) bool { return h.version != own && h.version != "" }); i >= 0 {
		c.note("the local cluster runs version %q and this is %q; restart it with `gofs stop && gofs start`", alive[i].version, own)
	}
}
