package blockstore

import (
	"bytes"
	"crypto/rand"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	mathrand "math/rand/v2"
	"os"
	"path/filepath"
	"strings"

	"gofs/internal/durable"
	"gofs/internal/ids"
	"gofs/internal/vfs"
)

const (
	labelName = "label"
	// labelSize is one sector. A label is rewritten in place, which a disk does
	// whole, and does even when it is full.
	labelSize = 512
)

// label is the file that makes a directory a storage.
type label struct {
	Version uint32      `json:"version"`
	Storage ids.Storage `json:"storage"`
	Membership
}

// Identity returns the ID of the node that owns dirs, and makes one at first use.
// It may be called while that node runs.
func Identity(dirs ...string) (string, error) {
	return identity(vfs.OS{}, dirs)
}

// ClusterID returns the cluster that dir belongs to, or "" if none can be told.
func ClusterID(dir string) string {
	found, _ := readLabel(vfs.OS{}, dir) // opening the store says what is wrong
	return found.Cluster
}

func identity(fs vfs.FS, dirs []string) (string, error) {
	if len(dirs) == 0 {
		return "", errors.New("a datanode needs a data directory")
	}
	for _, dir := range dirs {
		if found, err := readLabel(fs, dir); err == nil {
			return found.Node, nil
		}
	}
	var failures []error
	for _, dir := range dirs {
		made, err := claim(fs, dir)
		if err == nil {
			return made.Node, nil
		}
		failures = append(failures, err)
	}
	return "", errors.Join(failures...)
}

// claim makes dir the first storage of a new node.
func claim(fs vfs.FS, dir string) (label, error) {
	if err := durable.MkdirAll(dir); err != nil {
		return label{}, err
	}
	lock, err := lockDir(dir)
	if err != nil {
		return label{}, err
	}
	defer closeQuietly(lock)
	return ensureLabel(fs, dir, Membership{Node: "dn-" + strings.ToLower(rand.Text()[:16])})
}

// ensureLabel returns the label of a locked directory, and gives a new one to owner.
func ensureLabel(fs vfs.FS, dir string, owner Membership) (label, error) {
	found, err := readLabel(fs, dir)
	if !errors.Is(err, os.ErrNotExist) {
		return found, err
	}
	if _, err := fs.Size(filepath.Join(dir, indexName)); err == nil {
		return label{}, fmt.Errorf("%s has lost its label; empty the directory to use it anew", dir)
	}
	made := label{Version: formatVersion, Storage: ids.Storage(mathrand.Uint64() | 1), Membership: owner}
	path := filepath.Join(dir, labelName)
	if err := writeLabel(fs, path+".new", vfs.CreateFlags, made); err != nil {
		return label{}, err
	}
	if err := fs.Rename(path+".new", path); err != nil {
		return label{}, err
	}
	return made, fs.SyncDir(dir)
}

func readLabel(fs vfs.FS, dir string) (label, error) {
	path := filepath.Join(dir, labelName)
	opened, err := fs.Open(path, os.O_RDONLY)
	if err != nil {
		return label{}, err
	}
	defer closeQuietly(opened)
	var found label
	if err := json.NewDecoder(io.NewSectionReader(opened, 0, labelSize)).Decode(&found); err != nil {
		return label{}, fmt.Errorf("%s is damaged: %w", path, err)
	}
	if err := checkVersion(path, found.Version); err != nil {
		return label{}, err
	}
	if found.Storage == 0 || found.Node == "" {
		return label{}, fmt.Errorf("%s is damaged: it names no storage or no node", path)
	}
	return found, nil
}

func writeLabel(fs vfs.FS, path string, flag int, l label) error {
	text, err := json.Marshal(l)
	if err != nil {
		return err
	}
	if len(text) >= labelSize {
		return unusable("the cluster ID %q is too long to store", l.Cluster)
	}
	opened, err := fs.Open(path, flag)
	if err != nil {
		return err
	}
	defer closeQuietly(opened)
	text = append(text, bytes.Repeat([]byte{' '}, labelSize-1-len(text))...)
	if _, err := opened.WriteAt(append(text, '\n'), 0); err != nil {
		return err
	}
	return opened.Sync()
}
