package workload

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
)

// smallFile is the size of the files of [WriteSmall] and [ReadSmall].
const smallFile = 4 << 10

// Calls is a workload of many small calls.
type Calls func(ctx context.Context, callers []FS, l Load) (Result, error)

// Create times the making of empty files.
func Create(ctx context.Context, callers []FS, l Load) (Result, error) {
	return timeAndCheck(ctx, callers, l,
		func(c FS, name string) error { return c.WriteFile(ctx, name, nil) },
		func(c FS, name string) error { return expect(ctx, c, name, emptyFile) })
}

// Mkdir times the making of directories.
func Mkdir(ctx context.Context, callers []FS, l Load) (Result, error) {
	return timeAndCheck(ctx, callers, l,
		func(c FS, name string) error { return c.MkdirAll(ctx, name, 0o755) },
		func(c FS, name string) error { return expect(ctx, c, name, directory) })
}

// Rename times the renaming of empty files, which it makes first.
func Rename(ctx context.Context, callers []FS, l Load) (Result, error) {
	const suffix = ".renamed"
	return change(ctx, callers, l,
		func(c FS, name string) error { return c.Rename(ctx, name, name+suffix) },
		func(c FS, name string) error {
			return cmp.Or(expect(ctx, c, name, nothing), expect(ctx, c, name+suffix, emptyFile))
		})
}

// Delete times the removal of empty files, which it makes first.
func Delete(ctx context.Context, callers []FS, l Load) (Result, error) {
	return change(ctx, callers, l,
		func(c FS, name string) error { return c.RemoveAll(ctx, name) },
		func(c FS, name string) error { return expect(ctx, c, name, nothing) })
}

func change(ctx context.Context, callers []FS, l Load, call, check func(FS, string) error) (Result, error) {
	made, err := Create(ctx, callers, l)
	if err != nil {
		return Result{}, err
	}
	l.Count = made.Calls
	return timeAndCheck(ctx, callers, l, call, check)
}

// Stat times questions about files, which it makes first.
func Stat(ctx context.Context, callers []FS, l Load) (Result, error) {
	return revisit(ctx, callers, l,
		func(c FS, name string) error { return c.WriteFile(ctx, name, nil) },
		func(c FS, name string) error { return expect(ctx, c, name, emptyFile) })
}

// WriteSmall times the writing of 4 KiB files.
func WriteSmall[S Store](ctx context.Context, callers []S, l Load) (Result, error) {
	return timeAndCheck(ctx, callers, l,
		func(c S, name string) error { return c.WriteFile(ctx, name, contentOf(name)) },
		func(c S, name string) error { return expectContent(ctx, c, name) })
}

// ReadSmall times the reading of 4 KiB files, which it writes first.
func ReadSmall[S Store](ctx context.Context, callers []S, l Load) (Result, error) {
	return revisit(ctx, callers, l,
		func(c S, name string) error { return c.WriteFile(ctx, name, contentOf(name)) },
		func(c S, name string) error { return expectContent(ctx, c, name) })
}

// What a name may stand for.
const (
	nothing   = "nothing"
	directory = "a directory"
	emptyFile = "an empty file"
)

func expect(ctx context.Context, fsys FS, name, want string) error {
	found := emptyFile
	switch info, err := fsys.Stat(ctx, name); {
	case errors.Is(err, fs.ErrNotExist):
		found = nothing
	case err != nil:
		return err
	case info.IsDir():
		found = directory
	case info.Size() > 0:
		found = "a file with data"
	}
	if found != want {
		return fmt.Errorf("%s: found %s, but expected %s", name, found, want)
	}
	return nil
}

func expectContent(ctx context.Context, store Store, name string) error {
	data, err := store.ReadFile(ctx, name)
	if err == nil && !bytes.Equal(data, contentOf(name)) {
		return fmt.Errorf("%s does not hold what was written", name)
	}
	return err
}
