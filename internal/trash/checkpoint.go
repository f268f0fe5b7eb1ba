package trash

import (
	"context"
	"errors"
	"io/fs"
	"path"
	"strconv"
	"strings"
	"time"

	"gofs/client"
)

// stampLayout names a checkpoint. Several in one second get -1, -2 and so on.
const stampLayout = "060102150405"

// Checkpoint turns Current, if there is one, into a checkpoint dated now.
func (c *Can) Checkpoint(ctx context.Context, now time.Time) error {
	stamp := path.Join(c.root, now.UTC().Format(stampLayout))
	current := path.Join(c.root, currentName)
	// Without a home directory, the rename would be refused for lack of permission.
	if exists, err := c.client.Exists(ctx, current); !exists {
		return err
	}
	err := c.client.RenameNoReplace(ctx, current, stamp)
	for n := 1; errors.Is(err, fs.ErrExist) && n < attempts; n++ {
		err = c.client.RenameNoReplace(ctx, current, stamp+"-"+strconv.Itoa(n))
	}
	return ignoreMissing(err)
}

// Expire deletes the checkpoints that have been kept for the whole interval. It
// returns when the next one is due, or the zero time if none is left.
func (c *Can) Expire(ctx context.Context, now time.Time) (next time.Time, err error) {
	err = c.deleteIf(ctx, func(name string) bool {
		made, ok := parseStamp(name)
		if !ok {
			return false
		}
		due := made.Add(c.interval + time.Second) // the stamp was rounded down
		if due.After(now) {
			next = earlier(next, due)
		}
		return !due.After(now)
	})
	return next, err
}

// Empty deletes Current and every checkpoint.
func (c *Can) Empty(ctx context.Context) error { return c.deleteIf(ctx, holdsTrash) }

// Space returns how much [Can.Empty] would free, counting every replica.
func (c *Can) Space(ctx context.Context) (space int64, err error) {
	for entry, err := range c.client.List(ctx, c.root) {
		var summary client.ContentSummary
		if err == nil && entry.IsDir() && holdsTrash(entry.Name()) {
			summary, err = c.client.ContentSummary(ctx, entry.Path())
		}
		if err := ignoreMissing(err); err != nil {
			return 0, err
		}
		space += summary.SpaceConsumed
	}
	return space, nil
}

func holdsTrash(name string) bool {
	_, checkpoint := parseStamp(name)
	return checkpoint || name == currentName
}

// deleteIf deletes the chosen entries of the trash's root. One that cannot be
// deleted does not save the others.
func (c *Can) deleteIf(ctx context.Context, chosen func(name string) bool) error {
	var failures []error
	for entry, err := range c.client.List(ctx, c.root) {
		if err == nil && entry.IsDir() && chosen(entry.Name()) {
			err = c.client.RemoveAll(ctx, path.Join(c.root, entry.Name()))
		}
		failures = append(failures, ignoreMissing(err))
	}
	return errors.Join(failures...)
}

func parseStamp(name string) (time.Time, bool) {
	stamp, count, numbered := strings.Cut(name, "-")
	if _, err := strconv.Atoi(count); numbered && err != nil {
		return time.Time{}, false
	}
	made, err := time.Parse(stampLayout, stamp)
	return made, err == nil && made.Format(stampLayout) == stamp // Parse also takes a fraction or a sign
}

// earlier returns the earlier of two times, of which a zero one means never.
func earlier(a, b time.Time) time.Time {
	if a.IsZero() || !b.IsZero() && b.Before(a) {
		return b
	}
	return a
}

func ignoreMissing(err error) error {
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	return err
}
