package shell

import (
	"context"
	"errors"
	"fmt"
	"hash/crc32"
	"io/fs"
	"maps"
	"net"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"gofs/client"
	"gofs/internal/config"
	"gofs/internal/wire/auth"
	"gofs/internal/wire/ipc"
	"gofs/internal/wire/listen"
	"gofs/internal/wire/rpc"
	"gofs/proto/hadooppb"
)

// hostile is a namenode on which every path exists. Its directory /d/in lists
// the given names, and any other directory the empty file "loot".
type hostile struct {
	names []string
	kind  hadooppb.FileStatus_Type // of what has those names
}

func (h hostile) status(name, listedAs string) *hadooppb.FileStatus {
	kind := h.kind
	switch {
	case path.Base(name) == "loot":
		kind = hadooppb.FileStatus_FILE
	case name == "/d" || name == "/d/in":
		kind = hadooppb.FileStatus_DIRECTORY
	}
	return &hadooppb.FileStatus{
		Type: &kind, Name: []byte(listedAs), Length: new(int64), Permission: &hadooppb.Permission{Bits: new(uint32(0o777))},
		Owner: new(""), Group: new(""), ModifiedMs: new(int64(1000)), AccessedMs: new(int64(1000)), BlockSize: new(int64(512)),
		FileId:    new(int64(crc32.ChecksumIEEE([]byte(name)))),
		Locations: &hadooppb.LocatedBlocks{FileLength: new(int64), Open: new(false), LastComplete: new(true)},
	}
}

func (h hostile) list(_ context.Context, _ *ipc.Call, request *hadooppb.ListingRequest) (*hadooppb.ListingReply, error) {
	names := []string{"loot"}
	switch request.GetPath() {
	case "/d":
		names = []string{"in"}
	case "/d/in":
		names = h.names
	}
	listing := &hadooppb.Listing{Remaining: new(int32)}
	for _, name := range names {
		listing.Entries = append(listing.Entries, h.status(request.GetPath()+"/"+name, name))
	}
	return &hadooppb.ListingReply{Listing: listing}, nil
}

func (h hostile) start(t *testing.T) Env {
	t.Helper()
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	must(t, err)
	server := ipc.NewServer(auth.NewGate(shared.Keys()), nil, listen.NewPort("rpc", listen.Options{}))
	rpc.GetListing.Handle(server, h.list)
	rpc.GetFileInfo.Handle(server, func(_ context.Context, _ *ipc.Call, r *hadooppb.PathRequest) (*hadooppb.StatusReply, error) {
		return &hadooppb.StatusReply{Status: h.status(r.GetPath(), "")}, nil
	})
	rpc.GetLocatedFileInfo.Handle(server, func(_ context.Context, _ *ipc.Call, r *hadooppb.LocatedStatusRequest) (*hadooppb.StatusReply, error) {
		return &hadooppb.StatusReply{Status: h.status(r.GetPath(), "")}, nil
	})
	go server.Serve(t.Context(), listener)

	env, cluster := envOf(), shared.Config()
	cluster.Addrs = []string{listener.Addr().String()}
	env.Connect = func(ctx context.Context, _ config.Config, _ string) (*client.Client, error) {
		return client.Connect(ctx, client.WithCluster(cluster))
	}
	return env
}

// downloads are the ways to bring /d, or what is in /d/in, to the directory T.
var downloads = []string{
	"-get -f -p -crc /d T", "-copyToLocal -f /d/in/* T", "-cp -f -p /d file://T",
	"-distcp -overwrite -skipcrccheck /d file://T/d", "-distcp -update -delete -skipcrccheck -pt /d/in file://T",
}

// sandbox is a tree that must stay as it is, but for its directory target.
type sandbox struct{ root, target string }

func newSandbox(t *testing.T) sandbox {
	t.Helper()
	root := t.TempDir()
	s := sandbox{root, filepath.Join(root, "1/2/3/target")}
	must(t, os.MkdirAll(s.target, 0o755))
	must(t, os.Mkdir(root+"/elsewhere", 0o700))
	must(t, os.WriteFile(root+"/elsewhere/loot", []byte("mine"), 0o600))
	return s
}

func (s sandbox) outside(t *testing.T) map[string]string {
	t.Helper()
	files := map[string]string{}
	must(t, filepath.Walk(s.root, func(name string, info fs.FileInfo, err error) error {
		if name == s.target {
			return fs.SkipDir
		}
		if err == nil {
			files[name] = fmt.Sprint(info.Mode(), info.Size(), info.ModTime())
		}
		return err
	}))
	return files
}

func (s sandbox) run(t *testing.T, env Env, line string) result {
	t.Helper()
	before := s.outside(t)
	args := strings.Fields(line)
	args[len(args)-1] = strings.Replace(args[len(args)-1], "T", s.target, 1)
	r := runIn(t.Context(), env, args...)
	if after := s.outside(t); !maps.Equal(before, after) {
		t.Errorf("%s has made\n%v of\n%v", line, after, before)
	}
	return r
}

var bothKinds = []hadooppb.FileStatus_Type{hadooppb.FileStatus_FILE, hadooppb.FileStatus_DIRECTORY}

func TestDownloadsRefuseHostileNames(t *testing.T) {
	t.Parallel()
	s := newSandbox(t)
	for _, kind := range bothKinds {
		for _, line := range downloads { // so it is the names that fail below
			if r := newSandbox(t).run(t, hostile{[]string{"a", "..."}, kind}.start(t), line); r.status != 0 {
				t.Errorf("%s with sound names: %v", line, r)
			}
		}
		for _, name := range []string{"..", ".", "", "/", "a/../../../../b", s.root + "/elsewhere/loot", "..\x00", "a"} {
			env := hostile{[]string{"a", "b", name}, kind}.start(t)
			for _, line := range append(slices.Clone(downloads), "-getmerge /d/in T/merged") {
				must(t, errors.Join(os.RemoveAll(s.target), os.Mkdir(s.target, 0o755)))
				if r := s.run(t, env, line); r.status == 0 || !strings.Contains(r.stderr, fmt.Sprintf("name %q", name)) {
					t.Errorf("%s with the %s %q: %v", line, kind, name, r)
				}
			}
		}
	}
}

func TestDownloadsFollowNoLinkInTheirTarget(t *testing.T) {
	t.Parallel()
	for _, kind := range bothKinds {
		env := hostile{[]string{"a"}, kind}.start(t)
		for _, link := range []string{"d", "d/in", "d/in/a", "d/in/.a.crc", "d/in/a/loot", "a", "a/loot", "loot"} {
			for _, to := range []string{"elsewhere", "elsewhere/loot", "elsewhere/new"} {
				s := newSandbox(t)
				for _, line := range downloads {
					if link == "d" && strings.HasSuffix(line, "T/d") {
						continue // the user has named that link
					}
					must(t, os.RemoveAll(s.target+"/"+strings.Split(link, "/")[0]))
					must(t, os.MkdirAll(filepath.Dir(s.target+"/"+link), 0o755))
					must(t, os.Symlink(s.root+"/"+to, s.target+"/"+link))
					s.run(t, env, line)
				}
			}
		}
	}
}

// Programs join these names to paths of their own.
func TestTheClientHandsOutNoHostileName(t *testing.T) {
	t.Parallel()
	ctx := t.Context()
	for _, names := range [][]string{{".."}, {"."}, {""}, {"a", ""}, {"a/../../b"}, {"/b"}, {"a", "b", "a"}} {
		c, err := hostile{names, hadooppb.FileStatus_DIRECTORY}.start(t).Connect(ctx, nil, "")
		must(t, err)
		_, readErr := c.ReadDir(ctx, "/d/in")
		_, pageErr := c.ListPage(ctx, "/d/in", "")
		_, globErr := c.Glob(ctx, "/d/in/*")
		_, viewErr := fs.ReadDir(c.FS(ctx), "d/in")
		walkErr := c.Walk(ctx, "/d", func(_ string, _ *client.FileInfo, err error) error { return err })
		for i, err := range []error{readErr, pageErr, globErr, viewErr, walkErr} {
			if err == nil || !strings.Contains(err.Error(), "the namenode lists") {
				t.Errorf("call %d on %q: %v", i, names, err)
			}
		}
		must(t, c.Close())
	}
}
