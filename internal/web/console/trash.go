package console

import (
	"errors"
	"io/fs"
	"slices"
	"strings"

	"gofs/internal/fserr"
	"gofs/internal/glob"
	"gofs/internal/trash"
)

// maxTrash keeps one user's trash from filling the namenode's memory.
const maxTrash = 50_000

func (c *call) openTrash() (*trash.Can, error) {
	can, err := trash.Open(c.ctx, c.files, c.console.options.Settings)
	if err == nil {
		can.MaxListed = maxTrash
	}
	return can, err
}

// removal says whether a path would go to the trash, so that the page can ask the right question.
func (c *call) removal(name string) (any, error) {
	can, err := c.openTrash()
	if err != nil {
		return nil, err
	}
	return object{"trash": can.Takes(name)}, nil
}

// remove deletes for good only what the user has agreed to lose.
func (c *call) remove(name string) (any, error) {
	if c.query.Get("forever") == "true" {
		return object{}, c.files.RemoveAll(c.ctx, name)
	}
	can, err := c.openTrash()
	if err != nil {
		return nil, err
	}
	if !can.Takes(name) {
		return nil, fserr.New(fserr.InvalidArgument, "%s cannot go to the trash", name)
	}
	if _, err = can.Move(c.ctx, name); errors.Is(err, trash.ErrContainsTrash) {
		err = fserr.New(fserr.InvalidArgument, "%s cannot go to the trash: %v", name, err)
	}
	return object{}, err
}

// listTrash returns the latest removals whose original paths contain "filter".
func (c *call) listTrash() (any, error) {
	can, err := c.openTrash()
	if err != nil {
		return nil, err
	}
	removed, err := can.Find(c.ctx, "/")
	if err == nil {
		removed, err = can.Unpack(c.ctx, removed)
	}
	if errors.Is(err, trash.ErrTooMany) {
		err = fserr.New(fserr.Unsupported, "your trash holds more than %d entries; use gofs -lsTrash and gofs -restore", maxTrash)
	}
	if err != nil {
		return nil, err
	}
	filter := c.query.Get("filter")
	removed = slices.DeleteFunc(removed, func(e trash.Entry) bool { return !strings.Contains(e.Original, filter) })
	slices.SortStableFunc(removed, func(a, b trash.Entry) int { return b.Removed.Compare(a.Removed) })
	var entries []object
	for _, e := range removed[:min(len(removed), pageSize)] {
		entries = append(entries, object{"entry": entryOf(e.FileInfo), "original": e.Original, "removedMs": e.Removed.UnixMilli()})
	}
	defaults, err := c.files.Defaults(c.ctx)
	return object{"entries": entries, "total": len(removed), "keptMs": defaults.TrashInterval.Milliseconds()}, err
}

// restore takes a place in the trash, which names one version of what was removed.
func (c *call) restore(place string) (any, error) {
	can, err := c.openTrash()
	if err != nil {
		return nil, err
	}
	found, err := can.Find(c.ctx, glob.Escape(place))
	if err != nil {
		return nil, err
	}
	if len(found) != 1 || found[0].Path() != place || found[0].Original == "/" {
		return nil, fserr.New(fserr.NotFound, "%s is not in your trash; reload the page", place)
	}
	if err = can.Restore(c.ctx, found[0]); errors.Is(err, fs.ErrExist) {
		err = fserr.New(fserr.Exists, "%s exists again; move it away first, since nothing is ever replaced", found[0].Original)
	}
	return object{}, err
}
