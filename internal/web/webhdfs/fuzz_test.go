package webhdfs

import (
	"path"
	"reflect"
	"strings"
	"testing"

	"gofs/internal/config"
)

// A redirect writes the parameters out again, and the datanode must read the same.
func FuzzParamsAreBoundedAndReadBack(f *testing.F) {
	for _, query := range []string{"op=open&Offset=5&length=null", "permission=1777&overwrite=TRUE&x=a;b", "blocksize=1", "a=%zz", "op=a&Op=b&oP=c&OP=d"} {
		f.Add(query)
	}
	within := func(n, low, high int64) bool { return n == unset || low <= n && n <= high }
	f.Fuzz(func(t *testing.T, query string) {
		p, err := parseParams(query)
		if err != nil {
			return
		}
		if p.offset < 0 || p.length < 0 || !within(p.permission, 0, 0o1777) ||
			!within(p.replication, 1, config.MaxReplication) || !within(p.blockSize, config.ChunkSize, config.MaxBlockSize) {
			t.Fatalf("%+v is accepted", p)
		}
		for _, query := range []string{query, p.query.Encode()} {
			if again, err := parseParams(query); err != nil || !reflect.DeepEqual(again, p) {
				t.Fatalf("%q is read as %+v, %v, and before as %+v", query, again, err, p)
			}
		}
	})
}

func FuzzPathIsTakenAsItIsWritten(f *testing.F) {
	for _, rest := range []string{"", "/a//b/", "/a/../b", "x/a", "/..."} {
		f.Add(rest)
	}
	f.Fuzz(func(t *testing.T, rest string) {
		names := strings.FieldsFunc(rest, func(r rune) bool { return r == '/' })
		if name, err := parsePath(prefix + rest); err == nil && path.Clean(name) != "/"+strings.Join(names, "/") {
			t.Fatalf("it leads to %q", path.Clean(name))
		}
	})
}
