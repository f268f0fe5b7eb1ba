package workload

import (
	"cmp"
	"context"
	"errors"
	"hash"
	"hash/crc32"
	"io"
	"math/rand/v2"
	"sync"
)

// noise is random bytes. Its length is prime, so that a block out of place shows
// in a file that repeats it.
var noise = sync.OnceValue(func() []byte {
	data := make([]byte, 4_194_301)
	_, _ = rand.NewChaCha8([32]byte{}).Read(data) // it never fails
	return data
})

// contentOf returns the bytes of the small file of that name.
func contentOf(name string) []byte {
	start := int(crc32.ChecksumIEEE([]byte(name))) % (len(noise()) - smallFile)
	return noise()[start:][:smallFile]
}

// Source writes some bytes, and the same ones each time.
type Source func(w io.Writer) error

// Noise is size random bytes, which cost next to nothing to make.
func Noise(size int64) Source {
	return func(w io.Writer) error {
		for left := size; left > 0; left -= int64(len(noise())) {
			if _, err := w.Write(noise()[:min(left, int64(len(noise())))]); err != nil {
				return err
			}
		}
		return nil
	}
}

// Drain is the bytes of what open returns, which it closes.
func Drain[R io.ReadCloser](open func() (R, error)) Source {
	return func(w io.Writer) error {
		r, err := open()
		if err != nil {
			return err
		}
		// Some ReadFrom and WriteTo methods would bring small buffers of their own.
		_, err = io.CopyBuffer(struct{ io.Writer }{w}, struct{ io.Reader }{r}, make([]byte, 256<<10))
		return cmp.Or(err, r.Close())
	}
}

// Remote is the bytes of a file.
func Remote(ctx context.Context, fsys FS, name string) Source {
	return Drain(func() (io.ReadCloser, error) { return fsys.Open(ctx, name) })
}

// Upload makes a file of a source's bytes.
func Upload(ctx context.Context, fsys FS, name string, source Source) error {
	file, err := fsys.Create(ctx, name)
	if err != nil {
		return err
	}
	return cmp.Or(source(file), file.Close())
}

// NewChecksum returns a CRC32C.
func NewChecksum() hash.Hash32 { return crc32.New(crc32.MakeTable(crc32.Castagnoli)) }

// Compare fails unless two sources have the same checksum.
func Compare(got, want Source) error {
	gotSum, wantSum := NewChecksum(), NewChecksum()
	if err := cmp.Or(got(gotSum), want(wantSum)); err != nil {
		return err
	}
	if gotSum.Sum32() != wantSum.Sum32() {
		return errors.New("the bytes that came back are not those that were written")
	}
	return nil
}
