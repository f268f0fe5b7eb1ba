package e2e

import (
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"gofs/e2e/harness"
)

// copyCheckout returns a copy of the source tree, without its history and builds.
func copyCheckout(t *testing.T) string {
	t.Helper()
	to := filepath.Join(t.TempDir(), "my checkout")
	check(t, os.Mkdir(to, 0o755))
	entries, err := os.ReadDir("..")
	check(t, err)
	for _, entry := range entries {
		name := entry.Name()
		switch {
		case name == "bin" || name == "dist" || strings.HasPrefix(name, "."):
		case entry.IsDir():
			check(t, os.CopyFS(filepath.Join(to, name), os.DirFS(filepath.Join("..", name))))
		default:
			data, err := os.ReadFile(filepath.Join("..", name))
			check(t, err)
			check(t, os.WriteFile(filepath.Join(to, name), data, 0o644))
		}
	}
	return to
}

// codeBlock returns the first block in a language from a page of the manual.
func codeBlock(t *testing.T, page, language string) string {
	t.Helper()
	text, err := fs.ReadFile(os.DirFS("../docs"), page)
	check(t, err)
	_, rest, _ := strings.Cut(string(text), "```"+language+"\n")
	code, _, found := strings.Cut(rest, "```")
	if !found {
		t.Fatalf("%s has no %s block", page, language)
	}
	return code
}

// The steps share one checkout and one set of build flags, so that Go compiles
// each package once.
func TestFromACheckout(t *testing.T) {
	t.Parallel()
	m := harness.New(t).With("CGO_ENABLED=0", "GOFLAGS=-trimpath", "MAKEFLAGS=")
	checkout, prefix := copyCheckout(t), filepath.Join(t.TempDir(), "my programs")

	for range 2 {
		demo := m.MustFinish(m.Tool("make", "-C", checkout, "demo"))
		expectText(t, demo.Stdout, "$ gofs -cat /output/part-r-00000\n101\t10\n102\t10\n205\t3\n310\t8\n417\t4\n")
	}
	if status := m.Status(); len(status.Nodes()) != 0 {
		t.Errorf("the demo used the user's own cluster: %+v", status)
	}

	install := m.MustFinish(m.Tool("make", "-C", checkout, "install", "PREFIX="+prefix))
	m.Program = filepath.Join(prefix, "bin", "gofs")
	expectText(t, install.Stdout, "Installed "+m.Program)

	m.Must("start")
	hello := m.MustFinish(m.With("GOFS_SRC="+checkout).Tool("sh", "-ec", codeBlock(t, "client.md", "sh")))
	expectText(t, hello.Stdout, "hello, cluster\n")
	m.WriteFile("main.go", codeBlock(t, "writing-jobs.md", "go"))
	m.MustFinish(m.Tool("go", "build", "-mod=mod", "-o", "myjob"))
	m.Must("stop")

	check(t, os.RemoveAll(checkout))
	runMainJob(t, m)
	m.Must("jar", "./myjob", "hello.txt", "/counts")
	expectFile(t, m, "/counts/part-r-00000", "cluster\t1\nhello,\t1\n")
}
