package localcluster

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"

	"gofs/datanode"
	"gofs/internal/config"
	"gofs/internal/durable"
	"gofs/namenode"
)

// asideDir holds what gofs no longer uses, and leaves to its owner to delete.
const asideDir = "set-aside"

// Names returns the names of the nodes by ID: none, if there is no local cluster.
func (c *Cluster) Names() (map[string]string, error) {
	layout, _, err := c.survey()
	if err != nil || layout == nil || layout.Host != nil {
		return nil, err
	}
	names := map[string]string{}
	for _, n := range nodesOf(layout) {
		if n.ID != "" {
			names[n.ID] = n.name()
		}
	}
	return names, nil
}

// Drop ends a node that its cluster has let go, so that no start brings it back.
func (c *Cluster) Drop(ctx context.Context, id string) error {
	lock, err := c.lockStartFile(ctx)
	if err != nil {
		return err
	}
	defer release(lock)
	layout, err := c.home.ReadLayout()
	if err != nil {
		return err
	}
	nodes := nodesOf(layout)
	i := slices.IndexFunc(nodes, func(n node) bool { return n.ID == id })
	if i < 0 {
		return nil // another command has done it
	}
	if h, running, err := c.holder(nodes[i].process); err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	} else if running {
		if err := c.stop(ctx, holders{h}); err != nil {
			return err
		}
	}
	if err := c.setAside(nodes[i]); err != nil {
		return err
	}
	for _, n := range nodes {
		n.Number = n.number // so that the others keep their names
	}
	layout.Namenodes, layout.Datanodes = without(layout.Namenodes, id), without(layout.Datanodes, id)
	return c.home.WriteLayout(layout)
}

// without leaves a new node in the place of the last one.
func without(nodes []config.LocalNode, id string) []config.LocalNode {
	if nodes = slices.DeleteFunc(nodes, func(n config.LocalNode) bool { return n.ID == id }); len(nodes) == 0 {
		return make([]config.LocalNode, 1)
	}
	return nodes
}

// setAside moves the nodes' data out of the way, and says where to.
func (c *Cluster) setAside(nodes ...node) error {
	if nodes = slices.DeleteFunc(slices.Clone(nodes), c.isEmpty); len(nodes) == 0 {
		return nil
	}
	aside, err := durable.MkdirDated(c.home.Path(asideDir))
	if err != nil {
		return err
	}
	for _, n := range nodes {
		if err := durable.Rename(c.dirOf(n), filepath.Join(aside, n.name())); err != nil {
			return err
		}
		c.note("the old data of %s is kept in %s", n.name(), aside)
	}
	return durable.SyncDir(string(c.home))
}

// Refound replaces the namespace of the stopped cluster. It has build make a
// namenode in an empty directory, given those of the present namenodes, and
// changes nothing unless that succeeds. At the next start the new namenode
// leads, and the others join it empty.
func (c *Cluster) Refound(ctx context.Context, build func(dir string, present []string) error) error {
	if _, err := c.home.ReadLayout(); errors.Is(err, config.ErrNoLocalCluster) {
		return fmt.Errorf("there is no local cluster in %s; for another cluster, name a namenode's directory with --dir", c.home)
	}
	return c.withStartLock(ctx, func(layout *config.Layout, alive holders) error { return c.refound(ctx, layout, alive, build) })
}

func (c *Cluster) refound(ctx context.Context, layout *config.Layout, alive holders, build func(dir string, present []string) error) error {
	if len(alive.addrs(layout, namenodeKind)) > 0 {
		return errors.New("a namenode is running here; run `gofs stop` first")
	}
	if len(layout.Namenodes) == 0 {
		return errors.New("this host runs no namenode; use one that does")
	}
	staged := c.home.Path("restoring")
	if err := os.RemoveAll(staged); err != nil { // what an interrupted restore left
		return err
	}
	defer func() { _ = os.RemoveAll(staged) }()
	var present []string
	for _, n := range nodesOf(layout)[:len(layout.Namenodes)] {
		present = append(present, c.dirOf(n))
	}
	if err := build(staged, present); err != nil {
		return err
	}
	if err := c.checkFit(layout, staged); err != nil {
		return err
	}
	if err := c.stop(ctx, alive); err != nil { // datanodes report all they hold when they start
		return err
	}
	return c.install(layout, staged)
}

// checkFit refuses a namespace that the datanodes would not serve.
func (c *Cluster) checkFit(layout *config.Layout, staged string) error {
	id, err := namenode.ClusterID(staged)
	if err != nil {
		return err
	}
	return c.checkBlocksOf(id, layout)
}

func (c *Cluster) checkBlocksOf(clusterID string, layout *config.Layout) error {
	for _, n := range nodesOf(layout)[len(layout.Namenodes):] {
		if own := datanode.ClusterID(c.dirOf(n)); own != "" && own != clusterID {
			return fmt.Errorf("that is the namespace of cluster %s, but the blocks in %s belong to cluster %s", clusterID, c.dirOf(n), own)
		}
	}
	return nil
}

// install makes staged the first namenode. Between its steps a start finds the
// namespace missing, and refuses.
func (c *Cluster) install(layout *config.Layout, staged string) error {
	id, err := namenode.Identity(staged)
	if err != nil {
		return err
	}
	namenodes := nodesOf(layout)[:len(layout.Namenodes)]
	if err := c.setAside(namenodes...); err != nil {
		return err
	}
	for _, n := range namenodes {
		n.ID = ""
	}
	namenodes[0].ID, layout.Replaced = id, nil
	if err := c.home.WriteLayout(layout); err != nil {
		return err
	}
	return namenode.Move(staged, c.dirOf(namenodes[0]))
}
