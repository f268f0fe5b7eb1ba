package namenode

import (
	"bufio"
	"context"
	"io"
	"math/rand/v2"
	"net"
	"time"

	"gofs/internal/audit"
	"gofs/internal/wire/auth"
	"gofs/internal/wire/listen"
	"gofs/namenode/kv"
	"gofs/namenode/metastore"
	"gofs/namenode/namespace"
)

// sendBackup serves [rpc.BackupStream]. A failure cuts the stream short, which
// its reader cannot miss.
func (s *Server) sendBackup(ctx context.Context, conn net.Conn, _ *bufio.Reader, peer auth.Peer) {
	err := s.store.Backup(ctx, conn)
	listen.VisitOf(ctx).Record(&audit.Event{Op: "backup", Peer: peer, Result: audit.ResultOf(err), Err: err})
	if err != nil {
		s.log.Warn("a backup failed", "error", err)
	}
}

// Salvage writes a backup from the directory of a stopped namenode. It is the
// way back when a majority of the namenodes is lost for good.
func Salvage(dir string, backup io.Writer) error {
	return metastore.Salvage(dir, applyCommand, backup)
}

// Restore makes dir, which must hold no namenode, the only namenode of the
// cluster in a backup. Blocks that were written after the backup are kept.
func Restore(dir string, backup io.Reader) error {
	return metastore.Restore(dir, backup, func(store kv.Writer) {
		namespace.Revive(store, rand.Int64N(namespace.Incarnations), time.Now().UnixMilli())
	})
}

// Progress says how much of the cluster's history a stopped namenode holds.
// Of several survivors, the one whose progress compares highest has the most.
func Progress(dir string) (metastore.Progress, error) { return metastore.ProgressOf(dir) }

// ClusterID returns the cluster that a stopped namenode belongs to.
func ClusterID(dir string) (id string, err error) {
	err = metastore.Inspect(dir, func(store kv.Reader) { id = namespace.NewView(store, nil).Superblock().GetClusterId() })
	return id, err
}

// Move moves the files of a stopped namenode, if there are any, to another
// directory of the same file system. Other files stay.
func Move(from, to string) error { return metastore.Move(from, to) }
