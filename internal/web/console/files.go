package console

import (
	"bytes"
	"encoding/hex"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"path"
	"strconv"
	"strings"
	"unicode/utf8"

	"gofs/client"
	"gofs/internal/compression"
	"gofs/internal/display"
	"gofs/internal/fserr"
)

const (
	// pageSize is how many entries or blocks one reply holds.
	pageSize = 100
	// A preview shows so much of a text, or of anything else.
	previewText   = 64 << 10
	previewBinary = 512
	// previewInput has room for one block of bzip2.
	previewInput = 1 << 20
)

// entry describes a file or directory.
type entry struct {
	Name        string `json:"name"`
	Path        string `json:"path"`
	Dir         bool   `json:"dir"`
	Size        int64  `json:"size"`
	Children    int    `json:"children"`
	ModifiedMs  int64  `json:"modifiedMs"`
	Owner       string `json:"owner"`
	Group       string `json:"group"`
	Mode        string `json:"mode"`
	Replication int    `json:"replication"`
	BlockSize   int64  `json:"blockSize"`
}

func entryOf(info *client.FileInfo) entry {
	return entry{
		Name: info.Name(), Path: info.Path(), Dir: info.IsDir(), Size: info.Size(), Children: info.Children(),
		ModifiedMs: info.ModTime().UnixMilli(), Owner: info.Owner(), Group: info.Group(), Mode: display.Perm(info.Mode()),
		Replication: info.Replication(), BlockSize: info.BlockSize(),
	}
}

func (c *call) stat(name string) (any, error) {
	info, err := c.files.Stat(c.ctx, name)
	if err != nil {
		return nil, err
	}
	return entryOf(info), nil
}

// list returns a page that starts at the name "from", and the name that starts the next.
func (c *call) list(dir string) (any, error) {
	info, err := c.files.Stat(c.ctx, dir)
	if err != nil {
		return nil, err
	}
	from := c.query.Get("from")
	if strings.Contains(from, "/") {
		return nil, fserr.New(fserr.InvalidArgument, "%q: a name has no /", from)
	}
	page, err := c.files.ListPage(c.ctx, dir, from)
	if err != nil {
		return nil, err
	}
	var entries []entry
	if name := path.Join(dir, from); from != "" && path.Base(name) == from { // the namenode starts after it
		if first, err := c.files.Stat(c.ctx, name); err == nil {
			entries = append(entries, entryOf(first))
		}
	}
	var next string
	for i, info := range page.Entries {
		if len(entries) == pageSize || page.Remaining > 0 && i == len(page.Entries)-1 {
			next = info.Name()
			break
		}
		entries = append(entries, entryOf(info))
	}
	return object{"entries": entries, "next": next, "total": info.Children()}, nil
}

func (c *call) mkdir(name string) (any, error) {
	return object{}, c.files.Mkdir(c.ctx, name, fs.ModePerm)
}

// makeHome relies on the client, which makes the home for any relative name.
func (c *call) makeHome() (any, error) { return c.stat(".") }

func (c *call) preview(file *client.File) (any, error) {
	head, decompressed, err := readHead(file)
	if err != nil {
		return nil, err
	}
	shown := head[:min(len(head), previewText)]
	for len(shown) < len(head) && len(shown) > previewText-utf8.UTFMax && !utf8.RuneStart(head[len(shown)]) {
		shown = shown[:len(shown)-1] // it was cut inside a character
	}
	text, binary := string(shown), bytes.IndexByte(shown, 0) >= 0
	if binary {
		shown = shown[:min(len(shown), previewBinary)]
		text = hex.Dump(shown)
	}
	return object{"text": text, "length": len(shown), "cut": len(shown) < len(head), "binary": binary, "decompressed": decompressed}, nil
}

// readHead returns one byte more than a preview shows, if there is one. It leaves
// Zstandard packed, since such a file chooses how much memory its reader takes.
func readHead(file *client.File) (head []byte, decompressed bool, err error) {
	read := func(r io.Reader) ([]byte, error) { return io.ReadAll(io.LimitReader(r, previewText+1)) }
	if format := compression.BySuffix(file.Name()); format != nil && format != compression.Zstd {
		if contents, err := format.NewReader(io.NewSectionReader(file, 0, previewInput)); err == nil {
			if head, err = read(contents); errors.Join(err, contents.Close()) == nil {
				return head, true, nil
			}
		}
	}
	head = make([]byte, min(file.Size(), previewText+1))
	_, err = io.ReadFull(io.NewSectionReader(file, 0, file.Size()), head)
	return head, false, err
}

// blocks returns a page of the blocks from "offset" on, and the offset of the next.
func (c *call) blocks(file *client.File) (any, error) {
	offset, err := strconv.ParseInt(c.query.Get("offset"), 10, 64)
	if err != nil || offset < 0 {
		return nil, fserr.New(fserr.InvalidArgument, "%q is not an offset", c.query.Get("offset"))
	}
	var blocks []object
	for offset < file.Size() && len(blocks) < pageSize {
		located, err := file.BlockLocations(offset, 1) // blocks may be of any length, and come in batches
		if err != nil {
			return nil, err
		}
		block := located[0]
		var replicas []string
		for _, replica := range block.Replicas {
			replicas = append(replicas, replica.Addr)
		}
		blocks = append(blocks, object{
			"name": fmt.Sprint("blk_", block.ID), "offset": block.Offset, "length": block.Length, "replicas": replicas, "corrupt": block.Corrupt,
		})
		offset = block.Offset + block.Length
	}
	if offset >= file.Size() {
		offset = 0
	}
	return object{"blocks": blocks, "next": offset, "open": file.BeingWritten()}, nil
}
