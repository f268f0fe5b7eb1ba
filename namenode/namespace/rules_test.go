package namespace_test

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"

	"gofs/internal/fserr"
	"gofs/internal/ids"
	"gofs/namenode/namespace"
	"gofs/proto/hadooppb"
	"gofs/proto/metapb"
)

func TestPermissions(t *testing.T) {
	root, _ := inMemory(t)
	alice, bob := root.as("alice", "staff"), root.as("bob")
	for path, bits := range map[string]uint32{"/tmp": 0o1777, "/open": 0o777, "/closed": 0o700, "/team": 0o770} {
		root.must(mkdirs(path, bits))
	}
	root.must(chown("/team", "", "staff"))
	for _, path := range []string{"/tmp/f", "/open/f", "/open/tree/f", "/team/f"} {
		alice.ok(alice.write(create(path, false), path, 1))
	}
	alice.must(chmod("/open/tree", 0o755))
	toTrash := rename2("/open/tree", "/open/trash", false)
	toTrash.GetRename2().ToTrash = new(true)

	for _, command := range []*metapb.Command{
		mkdirs("/new", 0o755), mkdirs("/closed/new", 0o755), create("/team/new", false), mkdirs("/user/alice/new", 0o755),
		create("/open/f", true), appendTo("/open/f"), truncate("/open/f", 0), setReplication("/open/f", 1),
		chmod("/open/f", 0o777), chown("/open/f", "bob", ""),
		remove("/tmp/f", false), rename2("/tmp/f", "/tmp/g", false), remove("/open/tree", true), toTrash,
		rename2("/open/tree", "/open/"+ids.TrashName, false),
		mkdirs(ids.SystemDir+"/new", 0o755), appendTo(ids.Inode(root.stat("/team/f").Id).Path()),
	} {
		bob.refuses(fserr.Permission, command)
	}
	bob.ok(bob.write(create("/tmp/mine", false), "/tmp/mine", 1))
	bob.refuses(fserr.Permission, rename2("/tmp/mine", "/tmp/f", true))
	alice.refuses(fserr.Permission, chown("/open/f", "bob", ""))
	alice.refuses(fserr.Permission, chown("/open/f", "", "wheel"))
	bob.view(func(v *namespace.View) {
		_, openErr := v.Open(ids.Inode(root.stat("/team/f").Id).Path())
		_, listErr := v.List("/closed", "")
		_, _, sumErr := v.Summarize("/")
		for _, err := range []error{openErr, listErr, sumErr} {
			if !errors.Is(err, fserr.Permission) {
				t.Errorf("a read that needs more rights gave %v", err)
			}
		}
	})

	alice.must(chown("/open/f", "", "staff"))
	alice.must(remove("/tmp/f", false))
	bob.must(remove("/open/f", false))
	root.as("carol", "supergroup").must(remove("/open/tree", true))
}

func TestHomeIsMadeOnFirstUse(t *testing.T) {
	root, _ := inMemory(t)
	root.as("alice").must(mkdirs("/user/alice/.Trash/Current", 0o700))
	homes, home := root.stat("/user"), root.stat("/user/alice")
	if homes.Owner != "root" || home.Owner != "alice" || home.Mode != 0o755 {
		t.Errorf("made %v and %v", homes, home)
	}
	root.as("../etc").refuses(fserr.InvalidPath, &metapb.Command{Op: &metapb.Command_MakeHome{}})
}

func TestBadNames(t *testing.T) {
	m, _ := inMemory(t)
	for _, path := range []string{
		"relative", "/a/../b", "/a/./b", "/run::7", "/a/.snapshot", "/.reserved/x", "/nul\x00", "/gbk\xc4\xe3",
		"/" + strings.Repeat("n", 256), strings.Repeat("/d", namespace.MaxDepth+1), strings.Repeat("/"+strings.Repeat("n", 200), 41),
	} {
		m.refuses(fserr.InvalidPath, mkdirs(path, 0o755))
	}
	if root := m.stat("/"); root.Directory.Children != 0 {
		t.Errorf("refused names left %d entries", root.Directory.Children)
	}
	m.must(mkdirs("/订单 100%/[a]*\n", 0o755))
}

func TestOlderRename(t *testing.T) {
	m, _ := inMemory(t)
	m.must(mkdirs("/dir/sub", 0o755))
	m.ok(m.write(create("/a", false), "/a", 1))
	m.ok(m.write(create("/b", false), "/b", 1))
	for _, step := range []struct {
		source, target string
		done           bool
	}{
		{"/none", "/x", false}, {"/", "/x", false}, {"/a", "/b", false}, {"/a", "/none/x", false}, {"/dir", "/dir/sub", false},
		{"/a", "/a", true}, {"/a", "/", true}, {"/a", "/dir", true}, {"/dir/a", "/c", true},
	} {
		request := &hadooppb.RenameRequest{Source: &step.source, Target: &step.target}
		if result := m.must(&metapb.Command{Op: &metapb.Command_Rename{Rename: request}}); result.Done != step.done {
			t.Errorf("rename %s to %s answered %t", step.source, step.target, result.Done)
		}
	}
}

func TestSystemDirIsLeftOutOfTheRoot(t *testing.T) {
	m, _ := inMemory(t)
	staged := ids.SystemDir + "/jobs/out"
	m.ok(m.write(create(staged+"/part", false), staged+"/part", 10))
	if totals := m.stat("/").Directory.Totals; totals.Length != 0 || totals.Directories != 1 {
		t.Errorf("the root counts %v", totals)
	}
	m.must(rename2(staged, "/out", false))
	if totals := m.stat("/").Directory.Totals; totals.Length != 10 {
		t.Errorf("after the move the root counts %v", totals)
	}
}

func TestDeletingATreeDefersTheWork(t *testing.T) {
	m, store := inMemory(t)
	const files = 1500
	for i := range files {
		path := fmt.Sprintf("/tree/%d/%d", i%7, i)
		m.ok(m.write(create(path, false), path, 1))
	}
	inner := ids.Inode(m.stat("/tree/6").Id).Path()
	m.must(remove("/tree", true))
	view := namespace.NewView(store, nil)
	if !view.HasOrphans() {
		t.Error("the whole tree was freed in one command")
	}
	m.refuses(fserr.NotFound, create(inner+"/late", false))
	m.check()
	doomed := 0
	for range view.Deletions(1) {
		doomed++
	}
	if doomed != files {
		t.Errorf("%d of %d replicas are due for deletion", doomed, files)
	}
}

func TestACallIsAppliedOnce(t *testing.T) {
	m, _ := inMemory(t)
	call := func(id string, at int64, command *metapb.Command) *metapb.Command {
		command.Call, command.TimeMs = []byte(id), at
		return command
	}
	m.must(mkdirs("/a", 0o755))
	m.must(call("move", 0, rename2("/a", "/b", false)))
	m.must(mkdirs("/a", 0o755))
	m.must(call("move", 1, rename2("/a", "/b", false)))
	if m.stat("/a") == nil {
		t.Error("the call was applied twice")
	}

	// The first copy of a refused call must not succeed by arriving late.
	m.refuses(fserr.NotFound, call("late", 2, rename2("/c", "/d", false)))
	m.must(mkdirs("/c", 0o755))
	m.refuses(fserr.NotFound, call("late", 3, rename2("/c", "/d", false)))

	m.must(call("other", namespace.ResultLifeMs+10, mkdirs("/e", 0o755)))
	m.must(call("late", namespace.ResultLifeMs+11, rename2("/c", "/d", false)))
}

func TestSafeModeStopsClientsOnly(t *testing.T) {
	m, _ := inMemory(t)
	set := func(on bool) { m.asLeader().must(&metapb.Command{Op: &metapb.Command_SetSafeMode{SetSafeMode: on}}) }
	set(true)
	m.refuses(fserr.SafeMode, mkdirs("/a", 0o755))
	set(false)
	m.must(mkdirs("/a", 0o755))
}

func TestListingPages(t *testing.T) {
	m, store := inMemory(t)
	for _, name := range []string{"b", "a b", "a", "B", "é"} {
		m.must(mkdirs("/"+name, 0o755))
	}
	for after, want := range map[string][]string{"": {"B", "a", "a b", "b", "é"}, "a": {"a b", "b", "é"}, "c": {"é"}} {
		children, err := namespace.NewView(store, nil).List("/", after)
		m.ok(err)
		var got []string
		for child := range children {
			got = append(got, child.Name)
		}
		if !slices.Equal(got, want) {
			t.Errorf("after %q: %q, want %q", after, got, want)
		}
	}
}

func TestMovesCannotDeepenATreePastTheLimit(t *testing.T) {
	m, _ := inMemory(t)
	deep := strings.Repeat("/d", 600)
	m.must(mkdirs("/a"+deep, 0o755))
	m.must(mkdirs("/b"+deep, 0o755))
	m.refuses(fserr.InvalidPath, rename2("/b", "/a"+deep+"/b", false))
	m.must(rename2("/b", "/a/b", false))
	m.must(remove("/a/b/d", true))
	m.must(rename2("/a/b", "/a"+deep+"/b", false))
}

func TestACommandThatTripsABugChangesNothing(t *testing.T) {
	m, store := inMemory(t)
	m.ok(m.write(create("/f", false), "/f", 2*blockSize))
	// Without its extents, the file cannot be freed once it has been unlinked.
	var extent string
	var value []byte
	for extent, value = range store.Scan("x", "") {
		break
	}
	store.Delete(extent)
	m.refuses(fserr.Other, remove("/f", false))
	store.Put(extent, value)
	if m.stat("/f") == nil {
		t.Error("half of the command took effect")
	}
}
