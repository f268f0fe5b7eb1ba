package config

import (
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"

	"gofs/internal/durable"
)

const layoutFormat = 1

// ErrNoLocalCluster means that the local cluster has never been started.
var ErrNoLocalCluster = errors.New("no cluster is configured and there is no local one; run `gofs start`")

// Home is the directory that holds the local cluster, or this host's part of a larger one.
type Home string

// FindHome returns GOFS_HOME, or else gofs in the user's data directory.
func FindHome() (Home, error) {
	if dir := os.Getenv("GOFS_HOME"); dir != "" {
		dir, err := filepath.Abs(dir)
		return Home(dir), err
	}
	// The XDG specification says to ignore a relative path.
	if data := os.Getenv("XDG_DATA_HOME"); filepath.IsAbs(data) {
		return Home(filepath.Join(data, "gofs")), nil
	}
	user, err := os.UserHomeDir()
	if err != nil {
		return "", fmt.Errorf("set GOFS_HOME to a directory for the local cluster: %w", err)
	}
	return Home(filepath.Join(user, ".local", "share", "gofs")), nil
}

// Path returns the path of a file in the directory.
func (h Home) Path(name string) string { return filepath.Join(string(h), name) }

// SecretFile returns the path of the cluster's secret.
func (h Home) SecretFile() string { return h.Path("secret") }

// LayoutFile returns the path of the cluster's [Layout].
func (h Home) LayoutFile() string { return h.Path("cluster.json") }

// Layout is what the local cluster remembers from one start to the next.
type Layout struct {
	Format int `json:"format"`
	// Host is set if this is one host of a larger cluster. It then has at most one node of each kind.
	Host *Host `json:"host,omitempty"`
	// ProcessPerNode is false while one process runs both nodes.
	ProcessPerNode bool `json:"process_per_node"`
	// Starting is true during a start, and so after one that was killed.
	Starting  bool        `json:"starting,omitempty"`
	Namenodes []LocalNode `json:"namenodes"`
	Datanodes []LocalNode `json:"datanodes"`
	Settings  Config      `json:"settings,omitempty"`
	// Replaced are the IDs of namenodes that lost their data, and may still have a vote.
	Replaced []string `json:"replaced,omitempty"`
}

// LocalNode is a node's ID and addresses, all empty before its first start.
type LocalNode struct {
	// Number ends the node's name. If it is 0, the number follows the previous node's.
	Number   int    `json:"number,omitempty"`
	ID       string `json:"id"`
	RPC      string `json:"rpc"`
	HTTP     string `json:"http,omitempty"`
	Transfer string `json:"transfer,omitempty"` // of a datanode
}

// Addrs returns the namenodes' RPC addresses.
func (l *Layout) Addrs() []string {
	var addrs []string
	for _, node := range l.Namenodes {
		addrs = append(addrs, node.RPC)
	}
	return addrs
}

// ReadLayout returns the layout, or [ErrNoLocalCluster].
func (h Home) ReadLayout() (*Layout, error) {
	data, err := os.ReadFile(h.LayoutFile())
	if errors.Is(err, fs.ErrNotExist) {
		return nil, ErrNoLocalCluster
	} else if err != nil {
		return nil, err
	}
	var layout Layout
	err = json.Unmarshal(data, &layout)
	if layout.Format > layoutFormat {
		return nil, fmt.Errorf("%s has format %d, from a newer gofs; this one reads format %d", h.LayoutFile(), layout.Format, layoutFormat)
	}
	if err == nil && layout.Host == nil && (len(layout.Namenodes) == 0 || len(layout.Datanodes) == 0) {
		err = errors.New("it lacks a namenode or a datanode")
	}
	if err == nil && layout.Host != nil && len(layout.Host.Names) == 0 {
		err = errors.New("it lacks the host's name")
	}
	if err == nil {
		_, err = Config{}.Merge(layout.Settings)
	}
	if err != nil {
		return nil, fmt.Errorf("%s is damaged: %w", h.LayoutFile(), err)
	}
	return &layout, nil
}

// WriteLayout replaces the layout, whole or not at all.
func (h Home) WriteLayout(layout *Layout) error {
	layout.Format = layoutFormat
	data, err := json.MarshalIndent(layout, "", "  ")
	if err != nil {
		return err
	}
	return durable.WriteFile(h.LayoutFile(), append(data, '\n'))
}
