package workload

import (
	"bufio"
	"bytes"
	"cmp"
	"context"
	"fmt"
	"hash/maphash"

	"gofs/client"
)

var digestSeed = maphash.MakeSeed()

// Digest stands for lines in any order, within one process.
type Digest struct{ lines, sum uint64 }

// Add takes in a line without its end.
func (d *Digest) Add(line []byte) {
	d.lines++
	d.sum += maphash.Bytes(digestSeed, line)
}

// Answer is what a job must write.
type Answer struct {
	Digest Digest
	// Key, if set, picks from each line what the parts are sorted by.
	Key func(line []byte) []byte
	// AcrossParts says that each part's keys also follow those of the one before.
	AcrossParts bool
}

// Check reads the parts in a job's output directory.
func (a Answer) Check(ctx context.Context, c *client.Client, dir string) error {
	entries, err := c.ReadDir(ctx, dir)
	if err != nil {
		return err
	}
	var got Digest
	var previous []byte
	for _, entry := range entries { // _SUCCESS has no lines
		file, err := c.Open(ctx, entry.Path())
		if err != nil {
			return err
		}
		if !a.AcrossParts {
			previous = nil
		}
		lines := bufio.NewScanner(file)
		lines.Buffer(make([]byte, 1<<20), 0)
		for err == nil && lines.Scan() {
			if got.Add(lines.Bytes()); a.Key == nil {
				continue
			}
			key := a.Key(lines.Bytes())
			if bytes.Compare(key, previous) < 0 {
				err = fmt.Errorf("%s is out of order: %q follows %q", entry.Path(), key, previous)
			}
			previous = append(previous[:0], key...)
		}
		if err := cmp.Or(err, lines.Err(), file.Close()); err != nil {
			return err
		}
	}
	if got != a.Digest {
		return fmt.Errorf("the %d lines in %s are not the %d that were expected", got.lines, dir, a.Digest.lines)
	}
	return nil
}
