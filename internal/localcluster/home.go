package localcluster

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"strings"
	"syscall"

	"gofs/datanode"
	"gofs/internal/config"
	"gofs/internal/durable"
	"gofs/internal/wire/auth"
	"gofs/namenode"
)

// lockForStart makes the cluster's directory, private to its owner, and takes
// the start lock.
func (c *Cluster) lockForStart(ctx context.Context) (*os.File, error) {
	if err := c.makeHome(); err != nil {
		return nil, fmt.Errorf("GOFS_HOME: %w", err)
	}
	return c.lockStartFile(ctx)
}

func (c *Cluster) makeHome() error {
	dir := string(c.home)
	if err := durable.MkdirAll(dir); err != nil {
		return err
	}
	info, err := os.Stat(dir)
	switch {
	case err != nil:
		return err
	case !info.IsDir():
		return fmt.Errorf("%s is not a directory", dir)
	case int(info.Sys().(*syscall.Stat_t).Uid) != os.Getuid():
		return fmt.Errorf("%s belongs to another user", dir)
	case info.Mode()&fs.ModeSticky != 0:
		return fmt.Errorf("%s is shared between users; name a directory inside it", dir)
	}
	return errors.Join(os.Chmod(dir, 0o700), durable.MkdirAll(c.home.Path(locksDir)), durable.MkdirAll(c.home.Path(logsDir)))
}

// format founds a new cluster. It runs only while there is no layout, and the
// layout is written before any node runs, so it can be repeated after a crash
// and is never reached by a cluster that has held a file.
func (c *Cluster) format(layout *config.Layout) error {
	nodes := nodesOf(layout)
	for _, n := range []node{{kind: namenodeKind, number: 2}, {kind: datanodeKind, number: 1}} {
		if !c.isEmpty(n) {
			return fmt.Errorf("%s is missing, but %s holds a cluster's data; restore the file, or remove %s to start afresh",
				c.home.LayoutFile(), n.name(), c.home)
		}
	}
	if err := EnsureSecret(c.home.SecretFile()); err != nil {
		return err
	}
	if err := namenode.Format(c.dirOf(nodes[0]), layout.Settings); err != nil && !errors.Is(err, fs.ErrExist) {
		return err
	}
	return nil
}

// EnsureSecret writes a new secret to a file, unless the file exists.
func EnsureSecret(file string) error {
	if _, err := os.Lstat(file); !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	return auth.NewSecret().Save(file)
}

func (c *Cluster) dirOf(n node) string { return c.dirsOf(n)[0] }

func (c *Cluster) dirsOf(n node) []string {
	if n.kind == datanodeKind && n.host != nil && len(n.host.DataDirs) > 0 {
		return n.host.DataDirs
	}
	return []string{c.home.Path(n.name())}
}

func (c *Cluster) isEmpty(n node) bool {
	entries, err := os.ReadDir(c.dirOf(n))
	return errors.Is(err, fs.ErrNotExist) || err == nil && len(entries) == 0
}

// checkNamespace fails if too few namenodes still have their data to elect a
// leader. Formatting them again would lose every file without a word.
func (c *Cluster) checkNamespace(layout *config.Layout) error {
	var wiped []string
	members := 0
	if known, _ := c.home.ReadNamenodes(); layout.Host != nil && len(known) > 0 { // else the start will say why
		members = len(known) - 1
	}
	for _, n := range nodesOf(layout) {
		if n.kind == namenodeKind && n.ID != "" {
			members++
			if c.isEmpty(n) {
				wiped = append(wiped, c.dirOf(n))
			}
		}
	}
	if len(wiped) > 0 && 2*len(wiped) >= members {
		return fmt.Errorf("the namespace is missing from %s; bring it back with `gofs admin recover` or `gofs admin restore`, "+
			"or remove %s to start afresh with no files",
			strings.Join(wiped, " and "), c.home)
	}
	return nil
}

// identify reads the node's ID from its directory, or makes one there.
func (c *Cluster) identify(layout *config.Layout, n node) (err error) {
	before, wiped := n.ID, c.isEmpty(n)
	if n.kind == namenodeKind {
		n.ID, err = namenode.Identity(c.dirOf(n))
	} else {
		n.ID, err = datanode.Identity(c.dirsOf(n)...)
	}
	if err != nil {
		n.ID = before
		return fmt.Errorf("%s: %w", n.name(), err)
	}
	if before != "" && wiped {
		c.note("%s has lost its data and joins as a new node", n.name())
	}
	if before != "" && before != n.ID && n.kind == namenodeKind {
		layout.Replaced = append(layout.Replaced, before)
	}
	return nil
}
