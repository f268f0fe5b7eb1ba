// Package logs keeps what nodes write about themselves within bounds: a [File]
// cannot fill the disk, and a [Damped] handler does not repeat itself.
package logs

import (
	"fmt"
	"os"

	"golang.org/x/sys/unix"
)

// Open opens a log for appending. A new one is private to its owner.
func Open(path string) (*os.File, error) {
	return os.OpenFile(path, os.O_WRONLY|os.O_APPEND|os.O_CREATE, 0o600)
}

// File is a log that is renamed to PATH.1 when it is full, as that is to PATH.2.
// The descriptor's number stays, so that as standard error it keeps catching
// panics too. Writes must not overlap, which slog's handlers see to.
type File struct {
	// Out is open on Path, for appending.
	Out  *os.File
	Path string
	// Limit is the size of one file, and Older how many full ones are kept.
	Limit int64
	Older int
}

// Write appends whole lines, or nothing.
func (f File) Write(lines []byte) (int, error) {
	info, err := f.Out.Stat()
	if err != nil {
		return 0, err
	}
	size := info.Size()
	if size > 0 && size+int64(len(lines)) > f.Limit {
		if err := f.rotate(); err != nil {
			return 0, err
		}
		size = 0
	}
	if _, err := f.Out.Write(lines); err != nil {
		_ = f.Out.Truncate(size) // half a line would spoil the next one too
		return 0, err
	}
	return len(lines), nil
}

func (f File) rotate() error {
	for age := f.Older; age > 0; age-- {
		_ = os.Rename(f.name(age-1), f.name(age)) // the user may have removed it
	}
	next, err := Open(f.Path)
	if err != nil {
		return err
	}
	defer func() { _ = next.Close() }() // nothing was written through it
	if err := unix.Dup2(int(next.Fd()), int(f.Out.Fd())); err != nil {
		return err
	}
	unix.CloseOnExec(int(f.Out.Fd())) // Dup2 has cleared that, and tasks must not inherit a log
	return nil
}

func (f File) name(age int) string {
	if age == 0 {
		return f.Path
	}
	return fmt.Sprintf("%s.%d", f.Path, age)
}
