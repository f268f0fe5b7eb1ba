package namenode_test

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"gofs/client"
	"gofs/internal/audit"
	"gofs/internal/fserr"
	"gofs/internal/testcluster/wait"
	"gofs/internal/wire/auth"
	"gofs/internal/wire/ipc"
	"gofs/internal/wire/rpc"
	"gofs/namenode"
	"gofs/proto/gofspb"
)

func TestFollowerAnswersInTheCallersName(t *testing.T) {
	c := start(t, 3, 1, nil)
	alice := c.connect([]string{c.Addrs()[(c.Leader()+1)%3]}, client.WithUser("alice"))
	if err := alice.Mkdir(t.Context(), "/forbidden", 0o755); !errors.Is(err, fs.ErrPermission) {
		t.Errorf("got %v", err)
	}
	c.ok(alice.WriteFile(t.Context(), "notes", []byte("hello")))
	if info, err := c.files.Stat(t.Context(), "/user/alice/notes"); err != nil || info.Owner() != "alice" {
		t.Errorf("got %v, %v", info, err)
	}
}

func TestAForwardedCallIsAuditedOnceWithItsContext(t *testing.T) {
	c := start(t, 3, 0, nil)
	ctx := ipc.WithCallerContext(t.Context(), "nightly")
	alice := c.connect([]string{c.Addrs()[(c.Leader()+1)%3]}, client.WithUser("alice"))
	c.ok(c.files.Chmod(t.Context(), "/", 0o777))
	c.ok(alice.Mkdir(ctx, "/hers", 0o755))
	if err := alice.Chmod(ctx, "/", 0o700); !errors.Is(err, fs.ErrPermission) {
		t.Errorf("got %v", err)
	}
	for i := range 3 {
		c.StopNamenode(i)
	}
	const who = `"user":"alice","rank":"node","from":"127.0.0.1","context":"nightly","port":"rpc"`
	for name, want := range map[string]string{
		audit.ChangesFile:  `"result":"ok","op":"mkdirs",` + who + `,"paths":["/hers"]}`,
		audit.RefusalsFile: `"result":"refused","op":"setPermission",` + who + `,"paths":["/"],"mode":"0700","error":"`,
	} {
		var all string
		for i := range 3 {
			content, _ := os.ReadFile(filepath.Join(c.NamenodeDir(i), audit.Dir, name)) // a follower has none
			all += string(content)
		}
		if strings.Count(all, want) != 1 {
			t.Errorf("%s should have %s once:\n%s", name, want, all)
		}
	}
}

// A rename that was applied twice, or lost, breaks the chain.
func TestCallsOutliveTheirLeaders(t *testing.T) {
	c := start(t, 3, 1, nil)
	var work sync.WaitGroup
	finished := make(chan struct{})
	for chain := range 4 {
		work.Go(func() {
			name := func(step int) string { return fmt.Sprintf("/%d-%d", chain, step) }
			err := c.files.Mkdir(t.Context(), name(0), 0o755)
			for step := 0; err == nil; step++ {
				select {
				case <-finished:
					return
				default:
					err = c.files.RenameNoReplace(t.Context(), name(step), name(step+1))
				}
			}
			t.Error(err)
		})
	}
	for range 3 {
		leader := c.Leader()
		c.StopNamenode(leader)
		c.expect("/f", c.write("/f", 100, 1))
		c.StartNamenode(leader)
	}
	close(finished)
	work.Wait()
}

func TestRemovingNamenodes(t *testing.T) {
	c := start(t, 3, 1, nil)
	remove := func(node int) error {
		id, err := namenode.Identity(c.NamenodeDir(node))
		c.ok(err)
		_, err = rpc.RemoveNamenode.Call(t.Context(), c.calls, &gofspb.Namenode{Id: id})
		return err
	}
	c.StopNamenode(2)
	if err := remove(1); !errors.Is(err, fserr.InvalidArgument) {
		t.Fatalf("removing one of the two that run gave %v", err)
	}
	c.ok(remove(2))
	c.ok(remove(c.Leader()))
	c.expect("/f", c.write("/f", 100, 1))
	if members := c.status().Namenodes; len(members) != 1 {
		t.Errorf("the members are %v", members)
	}
}

func TestWipedNamenodeRejoinsAsANewOne(t *testing.T) {
	c := start(t, 3, 1, nil)
	data, before := c.write("/f", 100, 1), c.status()
	c.StopNamenode(0)
	c.ok(os.RemoveAll(c.NamenodeDir(0)))
	c.StartNamenode(0)
	c.StopNamenode(1)
	c.expect("/f", data)
	if after := c.status(); after.ClusterId != before.ClusterId || len(after.Namenodes) != 3 {
		t.Errorf("the cluster was %v, and is %v", before, after)
	}
}

func TestRestoreKeepsNewerBlocks(t *testing.T) {
	c := start(t, 1, 2, nil)
	ctx := t.Context()
	old, log := c.write("/old", 1000, 2), c.write("/log", 1000, 2)

	conn, err := auth.Dial(ctx, c.Addrs()[0], c.Secret().Credential())
	c.ok(err)
	_, err = io.WriteString(conn, rpc.BackupStream)
	c.ok(err)
	backup, err := io.ReadAll(conn)
	c.ok(errors.Join(err, conn.Close()))

	newer, more := c.write("/newer", 1000, 2), random(1000)
	w, err := c.files.Append(ctx, "/log")
	c.ok(err)
	_, err = w.Write(more)
	c.ok(errors.Join(err, w.Close()))

	// switchTo restarts the cluster on other metadata, and returns what it had.
	switchTo := func(metadata []byte) []byte {
		c.StopDatanode(0)
		c.StopDatanode(1)
		c.StopNamenode(0)
		var salvaged bytes.Buffer
		c.ok(namenode.Salvage(c.NamenodeDir(0), &salvaged))
		c.ok(os.RemoveAll(c.NamenodeDir(0)))
		c.ok(namenode.Restore(c.NamenodeDir(0), bytes.NewReader(metadata)))
		c.StartNamenode(0)
		c.StartDatanode(0)
		c.StartDatanode(1)
		return salvaged.Bytes()
	}
	latest := switchTo(backup)
	c.expect("/old", old)
	wait.Until(t, "the appended block is taken up on both nodes", func() bool {
		info, err := c.files.Stat(ctx, "/log")
		return err == nil && info.Size() == 2000 && len(c.holders("/log")[0]) == 2
	})
	c.expect("/fresh", c.write("/fresh", 3*blockSize, 2))

	switchTo(latest)
	c.expect("/newer", newer)
	c.expect("/log", append(log, more...))
}
