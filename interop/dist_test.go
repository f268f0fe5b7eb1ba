//go:build interop

package interop

import (
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"testing"

	"gofs/e2e/harness"
)

func TestReleaseArchive(t *testing.T) {
	m := harness.New(t)
	checkout, err := filepath.Abs("..")
	check(t, err)
	run := func(program string, args ...string) string { return m.MustFinish(m.Tool(program, args...)).Stdout }
	platform := runtime.GOOS + "/" + runtime.GOARCH
	// With an empty build cache this can outlast the machine's patience with a command.
	m.MustFinish(exec.CommandContext(t.Context(), "make", "-C", checkout, "dist", "DIST="+m.Dir, "PLATFORMS="+platform))

	archive, verified := strings.CutSuffix(run("sha256sum", "--check", "--strict", "SHA256SUMS"), ": OK\n")
	if !verified {
		t.Fatalf("sha256sum says %q", archive)
	}
	run("tar", "-xzf", archive)
	m.Dir = filepath.Join(m.Dir, strings.TrimSuffix(archive, ".tar.gz"))
	m.Program = filepath.Join(m.Dir, "bin/gofs")

	version := strings.TrimSuffix(strings.TrimPrefix(archive, "gofs-"), "-"+runtime.GOOS+"-"+runtime.GOARCH+".tar.gz")
	commit := run("git", "-C", checkout, "rev-parse", "HEAD")
	expectText(t, m.Must("version").Stdout, "gofs version "+version+"\n", "commit "+commit, runtime.Version(), platform)

	m.Must("-put", "examples/orders.txt", "/input")
	m.Must("jar", "ordercount")
	counts := m.Must("-cat", "/output/part-r-00000").Stdout
	expectText(t, counts, "101\t10\n102\t10\n205\t3\n310\t8\n417\t4\n")
	expectText(t, run("scripts/demo.sh", "bin/gofs", "examples/orders.txt"), counts)

	for _, script := range []string{"scripts/start-dfs.sh", "scripts/stop-dfs.sh"} {
		expectText(t, m.Finish(m.Tool(script)).Stderr, "cannot read workers")
	}
	for _, name := range []string{"README.md", "docs/install.md", "packaging/gofs.service"} {
		if !exists(filepath.Join(m.Dir, name)) {
			t.Errorf("the archive lacks %s", name)
		}
	}
}

func TestSystemdUnit(t *testing.T) {
	m := harness.New(t)
	unit, err := os.ReadFile("../packaging/gofs.service")
	check(t, err)
	m.WriteFile("gofs.service", strings.ReplaceAll(string(unit), "/usr/local/bin/gofs", m.Program))
	// It only warns of a setting that it does not know.
	if r := m.Finish(m.Tool("systemd-analyze", "verify", "./gofs.service")); r.Code != 0 || strings.Contains(r.Stderr, "gofs.service") {
		t.Error(r)
	}
	// The exposure goes from 0 to 100, and a unit with no sandbox has 96.
	m.MustFinish(m.Tool("systemd-analyze", "security", "--offline=true", "--threshold=30", "./gofs.service"))
}
