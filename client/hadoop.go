package client

import (
	"context"
	"io/fs"
	"os"
	"strings"

	"gofs/internal/fserr"
	"gofs/internal/wire/rpc"
	"gofs/proto/hadooppb"
)

// The calls of Hadoop's FileSystem that package os has no form for.

// Mkdirs is [Client.MkdirAll] with the two modes of [MaskedMode].
func (c *Client) Mkdirs(ctx context.Context, name string, masked, unmasked fs.FileMode) error {
	return c.atPath(ctx, "mkdir", name, func(path string) error {
		_, err := rpc.Mkdirs.Call(ctx, c.namenode, &hadooppb.MkdirsRequest{
			Path: &path, Permission: permission(masked), Unmasked: permission(unmasked), CreateParent: new(true),
		})
		return err
	})
}

// Move is Hadoop's rename. It moves into a directory that has the name to, and
// never replaces. If from or the parent of to is missing, or the name is taken,
// it reports false and no error.
func (c *Client) Move(ctx context.Context, from, to string) (moved bool, err error) {
	var source, target string
	var reply *hadooppb.BoolReply
	if source, err = c.resolve(ctx, from); err == nil {
		target, err = c.resolve(ctx, to)
	}
	if err == nil {
		reply, err = rpc.Rename.Call(ctx, c.namenode, &hadooppb.RenameRequest{Source: &source, Target: &target})
	}
	if err != nil {
		return false, &os.LinkError{Op: "rename", Old: from, New: to, Err: cause(err, source)}
	}
	return reply.GetResult(), nil
}

// Delete is [Client.Remove], or [Client.RemoveAll] if recursive, and reports
// whether anything went. A missing name is no error.
func (c *Client) Delete(ctx context.Context, name string, recursive bool) (deleted bool, err error) {
	return withPath(ctx, c, "remove", name, func(path string) (bool, error) {
		reply, err := rpc.Delete.Call(ctx, c.namenode, &hadooppb.DeleteRequest{Path: &path, Recursive: &recursive})
		return reply.GetResult(), err
	})
}

// Page is a part of a directory's listing.
type Page struct {
	Entries []*FileInfo
	// Remaining is 0 on the last page. HDFS counts the entries that follow; gofs says 1.
	Remaining int
}

// ListPage returns one page of the entries whose names sort after the given one.
// A file lists itself.
func (c *Client) ListPage(ctx context.Context, name, after string) (Page, error) {
	return withPath(ctx, c, "readdir", name, func(dir string) (Page, error) { return c.page(ctx, dir, after, false) })
}

func (c *Client) page(ctx context.Context, dir, after string, located bool) (Page, error) {
	reply, err := rpc.GetListing.Call(ctx, c.namenode, &hadooppb.ListingRequest{
		Path: &dir, StartAfter: append([]byte{}, after...), WithLocations: &located,
	})
	if err != nil {
		return Page{}, err
	}
	if reply.Listing == nil {
		return Page{}, fserr.At(fserr.NotFound, dir)
	}
	return pageOf(dir, after, reply.Listing)
}

// pageOf refuses a listing that no directory can have. Callers join its names to
// local paths, and the server that sent them may be hostile.
func pageOf(dir, after string, listing *hadooppb.Listing) (Page, error) {
	entries := listing.Entries
	if len(entries) == 1 && len(entries[0].Name) == 0 {
		if file := newFileInfo(dir, entries[0]); !file.IsDir() {
			return Page{Entries: []*FileInfo{file}}, nil
		}
	}
	page := Page{Entries: make([]*FileInfo, len(entries)), Remaining: int(listing.GetRemaining())}
	seen := make(map[string]bool, len(entries)) // their order would not tell: HDFS sorts by signed bytes
	for i, status := range entries {
		name := string(status.Name)
		if name == "" || name == "." || name == ".." || strings.Contains(name, "/") {
			return Page{}, fserr.New(fserr.InvalidPath, "the namenode lists the invalid name %q", name)
		}
		if seen[name] || name == after {
			return Page{}, fserr.New(fserr.InvalidPath, "the namenode lists the name %q twice", name)
		}
		seen[name] = true
		page.Entries[i] = &FileInfo{path: child(dir, name), name: name, status: status}
	}
	return page, nil
}
