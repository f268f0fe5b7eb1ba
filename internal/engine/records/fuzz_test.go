package records

import (
	"bytes"
	"errors"
	"slices"
	"testing"
)

// runOf returns a run of one block, with the right checksum whatever it holds.
func runOf(block []byte) *bytes.Buffer {
	var run bytes.Buffer
	w := &runWriter{w: &run, block: append(make([]byte, blockHeaderSize), block...)}
	_, _ = w.flush(), w.flush() // a buffer takes all
	return &run
}

func FuzzRun(f *testing.F) {
	f.Add(appendRecord(appendRecord(nil, []byte("key"), make([]byte, 200)), nil, nil))
	f.Add([]byte("\x05"))
	f.Add([]byte("\x02\x02abc"))
	f.Add([]byte("\xff\xff\xff\xff\xff\xff\xff\xff\xff\x01\x02a"))
	f.Fuzz(func(t *testing.T, block []byte) {
		var written []byte
		var first, second []record
		if err := collect(&first)(ReadRun(runOf(block))); err != nil && !errors.Is(err, errDamaged) {
			t.Fatal(err)
		}
		for _, r := range first {
			written = appendRecord(written, []byte(r.key), []byte(r.value))
		}
		err := collect(&second)(ReadRun(runOf(written)))
		if err != nil || len(written) > len(block) || !slices.Equal(first, second) {
			t.Fatalf("%q is read back as %q, %v", first, second, err)
		}
	})
}
