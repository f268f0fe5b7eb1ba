// Package ids names the integers that identify things, so that swapping two of
// them fails to compile.
package ids

import (
	"fmt"
	"strconv"
)

// Inode identifies a file or directory for life, across renames.
type Inode int64

// InodesDir is where any inode can be reached by its ID, as in HDFS.
const InodesDir = "/.reserved/.inodes"

// SystemDir holds the cluster's own files. It is a root of its own, so listings
// and totals of "/" leave it out. Anyone may pass through it; only the
// superuser may list or change it.
const SystemDir = "/.reserved/system"

// Path returns a path that follows the inode wherever it is moved.
func (id Inode) Path() string { return InodesDir + "/" + strconv.FormatInt(int64(id), 10) }

// Block identifies a block. It is positive, and never issued twice.
type Block int64

func (id Block) String() string { return "blk_" + strconv.FormatInt(int64(id), 10) }

// TrashName is that of the trash in a home directory.
const TrashName = ".Trash"

// Stamp is a block's generation stamp: it rises whenever the set of replicas
// being written changes, which tells the replicas left behind from the rest.
type Stamp int64

// Storage identifies one data directory. It is drawn at random and is never 0.
type Storage uint64

func (id Storage) String() string { return fmt.Sprintf("DS-%016x", uint64(id)) }

// ParseStorage is the inverse of [Storage.String].
func ParseStorage(text string) (Storage, bool) {
	var id uint64
	_, err := fmt.Sscanf(text, "DS-%x", &id)
	return Storage(id), err == nil
}
