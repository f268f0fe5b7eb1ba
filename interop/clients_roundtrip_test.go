//go:build interop

package interop

import (
	"io/fs"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"testing"
	"testing/fstest"

	"gofs/e2e/harness"
)

const (
	smallBlock = 1 << 20

	largeName    = "day=1/北京 data/a+b=c%2F*.bin"
	appendedName = "c++ 50%.txt"
	deletedName  = "log*"
)

// oddTree holds names that a client or server might decode, encode or expand,
// each beside the name that it would then be taken for.
func oddTree() fstest.MapFS {
	large := make([]byte, 2*smallBlock+12345)
	_, _ = rand.NewChaCha8([32]byte{}).Read(large) // it cannot fail
	tree := fstest.MapFS{
		largeName:         {Data: large},
		"day=1/两块 2*1M":   {Data: large[:2*smallBlock]},
		"day=1/空 file":    {},
		"empty dir+%=*目录": {Mode: fs.ModeDir},
	}
	for _, name := range []string{
		appendedName, deletedName, "log1", "my notes.txt", "my%20notes.txt", "my+notes.txt", "*/%", "北京.txt", "%E5%8C%97%E4%BA%AC.txt",
	} {
		tree[name] = &fstest.MapFile{Data: []byte("this is " + name + "\n")}
	}
	return tree
}

// readTree returns each file's content by its name. Directories' names end in a slash.
func readTree(t *testing.T, root fs.FS) map[string]string {
	t.Helper()
	tree := map[string]string{}
	check(t, fs.WalkDir(root, ".", func(name string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() {
			tree[name+"/"] = ""
			return err
		}
		data, err := fs.ReadFile(root, name)
		tree[name] = string(data)
		return err
	}))
	return tree
}

func expectTree(t *testing.T, where string, root fs.FS, want map[string]string) {
	t.Helper()
	extra := readTree(t, root)
	for name, content := range want {
		if got, ok := extra[name]; !ok {
			t.Errorf("%s lacks %q", where, name)
		} else if got != content {
			t.Errorf("in %s, %q has %d bytes, %.40q; want %d, %.40q", where, name, len(got), got, len(content), content)
		}
		delete(extra, name)
	}
	for name := range extra {
		t.Errorf("%s should not have %q", where, name)
	}
}

// roundTripper uploads the directory source as "draft" beside remote, and renames
// it to remote. There it deletes deletedName, and adds the line "more" to
// appendedName. Then it downloads the tree to the directory back.
type roundTripper func(t *testing.T, m *harness.Machine, source, remote, back string)

func oddTreeAfterTrip(t *testing.T) map[string]string {
	tree := readTree(t, oddTree())
	delete(tree, deletedName)
	tree[appendedName] += "more\n"
	return tree
}

func javaRoundTrip(version string) roundTripper {
	return func(t *testing.T, m *harness.Machine, source, remote, back string) {
		m.MustFinish(stockJava(t, m, version, "RoundTrip", source, remote, back))
	}
}

func pythonRoundTrip(client string) roundTripper {
	return func(t *testing.T, m *harness.Machine, source, remote, back string) {
		m.MustFinish(viaEnv(m, installed(t, "python"), pythonScript(t, "roundtrip.py"), client, source, remote, back))
	}
}

func libhdfsRoundTrip(t *testing.T, m *harness.Machine, source, remote, back string) {
	m = m.With("CLASSPATH="+stockJars(m, hadoop3), "ARROW_LIBHDFS_DIR="+os.Getenv("ARROW_LIBHDFS_DIR"), "JAVA_HOME="+os.Getenv("JAVA_HOME"))
	pythonRoundTrip("pyarrow on libhdfs")(t, m, source, remote, back)
}

// rcloneRoundTrip replaces the file, since rclone never appends.
func rcloneRoundTrip(_ *testing.T, m *harness.Machine, source, remote, back string) {
	rclone := func(args ...string) {
		m.MustFinish(viaEnv(m, "rclone", append(args, "--config=", "--retries=1", "--low-level-retries=1")...))
	}
	draft, remote := "gofs:"+filepath.Dir(remote)+"/draft", "gofs:"+remote
	rclone("copy", "--create-empty-src-dirs", source, draft)
	rclone("moveto", draft, remote)
	rclone("deletefile", remote+"/"+deletedName)
	m.WriteFile("longer", "this is "+appendedName+"\nmore\n")
	rclone("copyto", "longer", remote+"/"+appendedName)
	rclone("copy", "--create-empty-src-dirs", remote, back)
}

// TestRoundTrip has each client take the steps of a [roundTripper].
func TestRoundTrip(t *testing.T) {
	clients := map[string]roundTripper{
		"Hadoop " + hadoop2: javaRoundTrip(hadoop2),
		"Hadoop " + hadoop3: javaRoundTrip(hadoop3),
		"pyarrow":           pythonRoundTrip("pyarrow on hdfs-native"),
		"hdfs-native":       pythonRoundTrip("hdfs-native"),
		"hdfs":              pythonRoundTrip("hdfs"),
		"fsspec":            pythonRoundTrip("fsspec"),
		"rclone":            rcloneRoundTrip,
	}
	// Only Hadoop's own download has libhdfs: no registry does.
	if os.Getenv("ARROW_LIBHDFS_DIR") != "" {
		clients["pyarrow on libhdfs"] = libhdfsRoundTrip
	}
	source, want := t.TempDir(), oddTreeAfterTrip(t)
	check(t, os.CopyFS(source, oddTree()))

	for shape, flags := range map[string]string{"one node": "", "three of each": "--namenodes 3 --datanodes 3"} {
		t.Run(shape, func(t *testing.T) {
			for name, roundTrip := range clients {
				t.Run(name, func(t *testing.T) {
					m := harness.New(t)
					m.Must(append([]string{"start", "-D", "dfs.blocksize=" + strconv.Itoa(smallBlock)}, strings.Fields(flags)...)...)
					const remote = "/trip/树 a+b=50%*"
					back := t.TempDir()
					roundTrip(t, m, source, remote, back)

					c := m.Client()
					stored, err := fs.Sub(c.FS(t.Context()), remote[1:])
					check(t, err)
					expectTree(t, "the cluster", stored, want)
					expectTree(t, "the download", os.DirFS(back), want)
					blocks, err := c.BlockLocations(t.Context(), remote+"/"+largeName)
					check(t, err)
					if len(blocks) != 3 {
						t.Errorf("%s has %d blocks, want 3", largeName, len(blocks))
					}
				})
			}
		})
	}
}
