package logs

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
	"testing/synctest"
	"time"
)

func TestFullFilesAreRenamedAndTheOldestDropped(t *testing.T) {
	dir := t.TempDir()
	path := filepath.Join(dir, "log")
	out, err := Open(path)
	if err != nil {
		t.Fatal(err)
	}
	defer func() { _ = out.Close() }()
	for _, line := range strings.Fields("a b c d e f g") {
		if _, err := (File{Out: out, Path: path, Limit: 4, Older: 2}).Write([]byte(line + "\n")); err != nil {
			t.Fatal(err)
		}
	}
	if _, err := out.WriteString("panic"); err != nil {
		t.Fatal(err)
	}
	for name, want := range map[string]string{"log": "g\npanic", "log.1": "e\nf\n", "log.2": "c\nd\n", "log.3": ""} {
		if got, _ := os.ReadFile(filepath.Join(dir, name)); string(got) != want {
			t.Errorf("%s holds %q, not %q", name, got, want)
		}
	}
}

func TestRepeatedWarningsAreThinnedOut(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var out strings.Builder
		log := New(&out)
		for range 100 {
			log.With("node", "one").Warn("again")
			log.Info("news")
		}
		log.Error("another")
		time.Sleep(interval)
		log.Warn("again")
		log.Warn("again")
		for text, want := range map[string]int{"msg=again": burst + 1, "msg=again skipped=95\n": 1, "msg=news": 100, "msg=another": 1} {
			if got := strings.Count(out.String(), text); got != want {
				t.Errorf("%q came %d times, not %d", text, got, want)
			}
		}
	})
}
