package namespace_test

import (
	"path"
	"strings"
	"testing"
	"unicode/utf8"
)

func FuzzOnlyPlainNamesAreStored(f *testing.F) {
	for _, name := range []string{"//a/é/", "a", "/a/../b", "/a:b", "/\xff", "/.reserved/.inodes/1/a", "/.reserved/system/a", "/.reserved/x"} {
		f.Add(name)
	}
	f.Fuzz(func(t *testing.T, name string) {
		m, _ := inMemory(t)
		if m.try(mkdirs(name, 0o755)) != nil {
			return
		}
		if made, clean := m.stat(name), m.stat(path.Clean(name)); made == nil || clean == nil || made.Id != clean.Id {
			t.Fatalf("it leads to %v, and when cleaned to %v", made, clean)
		}
		for part := range strings.SplitSeq(name, "/") {
			if part == "." || part == ".." || strings.ContainsAny(part, ":\x00") || !utf8.ValidString(part) {
				t.Fatalf("the name %q is accepted", part)
			}
		}
	})
}
