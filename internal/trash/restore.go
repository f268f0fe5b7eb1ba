package trash

import (
	"cmp"
	"context"
	"errors"
	"io/fs"
	"maps"
	"path"
	"slices"
	"strconv"
	"strings"
	"time"

	"gofs/client"
	"gofs/internal/glob"
)

// The layout does not record what was removed, when, or under which name, and it
// has to stay Hadoop's. So all three are read from the traces that a move leaves:
//
//   - A directory that only leads to removed things, a holder, has mode 0700. A
//     removed directory of that mode passes for one, and is listed by its contents.
//   - A holder's time is that of the last move into it.
//   - A name that was taken ends in the time of the move, and stands beside the
//     name that it wanted.

const (
	holderPerm = 0o700
	// numberDigits is the length of a time in milliseconds.
	numberDigits = 13
	// numberSlack allows for clocks that differ, and for a late checkpoint.
	numberSlack = 24 * time.Hour
)

// Entry is a file or directory in the trash.
type Entry struct {
	*client.FileInfo
	// Original is the path that it had.
	Original string
	// Removed is the latest that it can have been removed.
	Removed time.Time

	holder   bool
	parent   *Entry
	top      string // the name of its checkpoint, or Current, which sorts last
	number   int64  // the latest on the way to it
	numbered bool   // one beside it wanted its name
}

// Find returns the entries whose original paths match an absolute pattern. For a
// pattern inside the trash it matches their present paths.
func (c *Can) Find(ctx context.Context, pattern string) (found []Entry, err error) {
	inside, byPlace := strings.CutPrefix(pattern, glob.Escape(c.root)+"/")
	if !byPlace {
		inside = strings.TrimSuffix("*"+pattern, "/")
	}
	state, err := glob.Compile(inside)
	if err != nil {
		return nil, err
	}
	var search func(dir *Entry, state glob.State) error
	search = func(dir *Entry, state glob.State) error {
		entries, err := c.entries(ctx, dir)
		for _, entry := range entries {
			name := entry.Name()
			if !byPlace && dir != nil {
				name = path.Base(entry.Original)
			}
			matched, below := state.Name(name)
			if matched {
				found = append(found, entry)
			}
			if entry.IsDir() && len(below) > 0 {
				if err := search(&entry, below); err != nil {
					return err
				}
			}
		}
		return err
	}
	err = search(nil, state)
	return found, err
}

// entries lists a directory of the trash, or for nil the checkpoints and Current.
func (c *Can) entries(ctx context.Context, dir *Entry) (entries []Entry, err error) {
	if dir == nil {
		tops, err := c.client.ReadDir(ctx, c.root)
		for _, top := range tops {
			if top.IsDir() && holdsTrash(top.Name()) {
				entries = append(entries, Entry{FileInfo: top, Original: "/", holder: true, top: top.Name()})
			}
		}
		return entries, ignoreMissing(err)
	}
	for info, err := range c.client.List(ctx, dir.Path()) {
		if err != nil {
			return entries, ignoreMissing(err)
		}
		if c.MaxListed > 0 {
			if c.listed++; c.listed > c.MaxListed {
				return nil, ErrTooMany
			}
		}
		entry := Entry{
			FileInfo: info, Original: path.Join(dir.Original, info.Name()), Removed: dir.Removed, parent: dir, top: dir.top, number: dir.number,
			holder: dir.holder && looksLikeHolder(info),
		}
		if dir.holder || dir.ModTime().After(dir.Removed) {
			entry.Removed = dir.ModTime()
		}
		if name, moved, ok := cutNumber(info.Name()); ok && moved.Sub(dir.ModTime()).Abs() < c.interval+numberSlack {
			// The listing is in name order, so the name that it wanted came earlier.
			if i, taken := slices.BinarySearchFunc(entries, name, func(e Entry, name string) int { return strings.Compare(e.Name(), name) }); taken {
				entries[i].numbered = true
				entry.Original, entry.Removed, entry.number = entries[i].Original, moved, max(dir.number, moved.UnixMilli())
			}
		}
		entries = append(entries, entry)
	}
	return entries, nil
}

func looksLikeHolder(info *client.FileInfo) bool {
	return info.IsDir() && info.Mode().Perm()&^holderPerm == 0
}

func cutNumber(numbered string) (name string, moved time.Time, ok bool) {
	at := max(0, len(numbered)-numberDigits)
	ms, err := strconv.ParseUint(numbered[at:], 10, 63)
	return numbered[:at], time.UnixMilli(int64(ms)), err == nil && at > 0
}

// Unpack returns entries with each holder replaced by the removed things in it.
func (c *Can) Unpack(ctx context.Context, entries []Entry) (removed []Entry, err error) {
	for _, entry := range entries {
		if !entry.holder {
			removed = append(removed, entry)
			continue
		}
		inside, err := c.entries(ctx, &entry)
		if err == nil {
			inside, err = c.Unpack(ctx, inside)
		}
		if removed = append(removed, inside...); err != nil {
			return removed, err
		}
	}
	return removed, nil
}

// Choose picks what to restore: for each original path among entries, the last
// thing removed there. If that is a holder, and a directory has the path or it holds
// several versions of something, it picks from what is inside. A directory comes
// before what belongs in it.
func (c *Can) Choose(ctx context.Context, entries []Entry) (chosen []Entry, err error) {
	versions := map[string][]Entry{}
	for _, entry := range entries {
		versions[entry.Original] = append(versions[entry.Original], entry)
	}
	for _, original := range slices.Sorted(maps.Keys(versions)) {
		picks, err := c.chooseVersion(ctx, versions[original])
		if err != nil {
			return nil, err
		}
		chosen = append(chosen, picks...)
	}
	return chosen, nil
}

func (c *Can) chooseVersion(ctx context.Context, versions []Entry) ([]Entry, error) {
	last := slices.MaxFunc(versions, func(a, b Entry) int {
		return cmp.Or(cmp.Compare(a.weight(), b.weight()), cmp.Compare(a.top, b.top), cmp.Compare(a.number, b.number))
	})
	if !slices.ContainsFunc(versions, func(e Entry) bool { return e.holder }) {
		return []Entry{last}, nil
	}
	present, err := c.client.Stat(ctx, last.Original)
	if errors.Is(err, fs.ErrNotExist) && last.holder {
		if numbered, err := c.holdsNumbered(ctx, last); err != nil || !numbered {
			return []Entry{last}, err
		}
		versions = []Entry{last}
	} else if err != nil || !present.IsDir() {
		return []Entry{last}, nil // the move will tell whether the path is free
	}
	var inside []Entry
	for _, version := range versions {
		if version.holder {
			entries, err := c.entries(ctx, &version)
			if err != nil {
				return nil, err
			}
			inside = append(inside, entries...)
		}
	}
	return c.Choose(ctx, slices.DeleteFunc(inside, func(e Entry) bool { return e.weight() == 0 }))
}

// holdsNumbered says whether a holder, moved back whole, would bring along names
// that only the trash has given.
func (c *Can) holdsNumbered(ctx context.Context, holder Entry) (bool, error) {
	inside, err := c.entries(ctx, &holder)
	for _, entry := range inside {
		numbered := entry.numbered
		if !numbered && entry.holder {
			numbered, err = c.holdsNumbered(ctx, entry)
		}
		if numbered || err != nil {
			return numbered, err
		}
	}
	return false, err
}

// weight is 0 for an empty holder, which is all that a restored entry leaves.
func (e Entry) weight() int {
	if e.holder && e.Children() == 0 {
		return 0
	}
	return 1
}

// Restore moves an entry back, or fails with [fs.ErrExist] if its path is taken.
// Parents that are gone are made private, since nothing says how open they were.
func (c *Can) Restore(ctx context.Context, entry Entry) error {
	err := c.client.RenameNoReplace(ctx, entry.Path(), entry.Original)
	if errors.Is(err, fs.ErrNotExist) {
		if err = c.client.MkdirAll(ctx, path.Dir(entry.Original), holderPerm); err == nil {
			err = c.client.RenameNoReplace(ctx, entry.Path(), entry.Original)
		}
	}
	if err != nil {
		return err
	}
	// Keep the traces for what stays. Without them only the listing suffers.
	if entry.numbered {
		_ = c.client.Mkdir(ctx, entry.Path(), holderPerm)
	}
	_ = c.client.Chtimes(ctx, entry.parent.Path(), time.Time{}, entry.parent.ModTime())
	return nil
}
