//go:build interop

package interop

import (
	"archive/zip"
	"cmp"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"testing"

	"gofs/e2e/harness"
	"gofs/internal/peers"
)

const (
	hadoop2 = "2.7.3"
	hadoop3 = peers.HadoopVersion
)

// java17 runs Hadoop 2, which calls Subject.getSubject. Later Javas refuse that.
var java17 = cmp.Or(os.Getenv("JAVA17_HOME"), "/usr/lib/jvm/java-17-openjdk-"+runtime.GOARCH)

// caches holds what the tests of one run share, and downloads what is kept for the next.
var caches, downloads string

func TestMain(m *testing.M) {
	if socket := os.Getenv(shellSocket); socket != "" {
		os.Exit(callShell(socket))
	}
	var err error
	if downloads, err = peers.Downloads(); err != nil {
		panic(err)
	}
	if caches, err = os.MkdirTemp("", "gofs-interop"); err != nil {
		panic(err)
	}
	code := harness.Main(m)
	sharedHDFS.stop()
	_ = os.RemoveAll(caches)
	os.Exit(code)
}

// withHadoop returns m with one version of Hadoop in its cache and a Java that
// can run it, and the directory of those jars.
func withHadoop(m *harness.Machine, version string) (_ *harness.Machine, jars string) {
	m = m.With("XDG_CACHE_HOME=" + filepath.Join(downloads, version))
	jars = filepath.Join(downloads, version, "gofs/hadoop")
	if !exists(jars) {
		m.Must("jar", "-fetch-hadoop", version)
	}
	if version == hadoop2 {
		m = m.With("JAVA_HOME="+java17, "PATH="+filepath.Join(java17, "bin")+":"+os.Getenv("PATH"))
	}
	return m, jars
}

// buildJar compiles testdata/java against one version of Hadoop, and makes a jar
// of that and more files in the machine's directory.
func buildJar(t *testing.T, m *harness.Machine, name, version string, files map[string]string) {
	t.Helper()
	classes := filepath.Join(caches, version, "classes")
	if !exists(classes) {
		_, jars := withHadoop(m, version)
		sources, err := filepath.Abs("testdata/java")
		check(t, err)
		m.MustFinish(m.Tool("javac", "--release", "8", "-d", classes, "-classpath", jars+"/*",
			sources+"/Words.java", sources+"/Notes.java"))
	}
	var jar strings.Builder
	w := zip.NewWriter(&jar)
	check(t, w.AddFS(os.DirFS(classes)))
	for name, content := range files {
		file, err := w.Create(name)
		check(t, err)
		_, err = file.Write([]byte(content))
		check(t, err)
	}
	check(t, w.Close())
	m.WriteFile(name, jar.String())
}

func put(m *harness.Machine, name, content string) {
	cmd := m.Command("-put", "-", name)
	cmd.Stdin = strings.NewReader(content)
	m.MustFinish(cmd)
}

func expectFile(t *testing.T, m *harness.Machine, name, want string) {
	t.Helper()
	if got := m.Must("-cat", name).Stdout; got != want {
		t.Errorf("%s holds %q, want %q", name, got, want)
	}
}

func expectText(t *testing.T, text string, wants ...string) {
	t.Helper()
	for _, want := range wants {
		if !strings.Contains(text, want) {
			t.Errorf("expected %q in:\n%s", want, text)
		}
	}
}

func exists(name string) bool {
	_, err := os.Stat(name)
	return err == nil
}

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
