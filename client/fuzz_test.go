package client

import (
	"path"
	"slices"
	"strings"
	"testing"

	"gofs/proto/hadooppb"
)

func FuzzACLIsReadBack(f *testing.F) {
	for _, spec := range []string{"user:ann:r-x, default:MASK::rwx,", "group:a b", "other::rwx:", "user:ann:rw", ","} {
		f.Add(spec)
	}
	f.Fuzz(func(t *testing.T, spec string) {
		for _, parse := range []func(string) ([]ACLEntry, error){ParseACL, ParseACLNames} {
			entries, err := parse(spec)
			if (err == nil) == (len(entries) == 0) {
				t.Fatalf("got %v, %v", entries, err)
			}
			for _, entry := range entries {
				if again, err := ParseACL(entry.String()); err != nil || !slices.Equal(again, []ACLEntry{entry}) {
					t.Fatalf("%q is read as %v, %v", entry, again, err)
				}
			}
		}
	})
}

func FuzzAbsIsCleanAndFinal(f *testing.F) {
	for _, name := range []string{"a/../..", "/a//b/", "hdfs://localhost:1/a%20?#", "HDFS:/a", "hdfs://other/a", "file:/a", ""} {
		f.Add(name)
	}
	c := &Client{user: "ann"}
	c.cluster.Addrs = []string{"127.0.0.1:1"}
	f.Fuzz(func(t *testing.T, name string) {
		abs := c.Abs(name)
		if _, err := c.stripURL(name); err != nil {
			return
		}
		if !path.IsAbs(abs) || path.Clean(abs) != abs || c.Abs(abs) != abs || c.Abs("hdfs://127.0.0.1:1"+abs) != abs {
			t.Fatalf("it stands for %q", abs)
		}
	})
}

func FuzzListedNamesAreDistinctChildren(f *testing.F) {
	for _, names := range []string{"a b ...", "a ..", "a/../../b", "a b a", " a", ""} {
		f.Add(names)
	}
	f.Fuzz(func(t *testing.T, names string) {
		listing := new(hadooppb.Listing)
		for name := range strings.SplitSeq(names, " ") {
			listing.Entries = append(listing.Entries, &hadooppb.FileStatus{Type: hadooppb.FileStatus_DIRECTORY.Enum(), Name: []byte(name)})
		}
		page, _ := pageOf("/d", "", listing)
		taken := map[string]bool{}
		for _, entry := range page.Entries {
			joined := path.Join("/d", entry.Name())
			if joined != entry.Path() || path.Dir(joined) != "/d" || taken[joined] {
				t.Fatalf("%q is let through", entry.Name())
			}
			taken[joined] = true
		}
	})
}
