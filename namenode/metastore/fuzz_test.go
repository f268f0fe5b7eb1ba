package metastore

import (
	"bytes"
	"os"
	"path/filepath"
	"testing"

	"gofs/namenode/kv"
)

func flipBit(data []byte, bit uint) []byte {
	flipped := bytes.Clone(data)
	flipped[bit/8%uint(len(data))] ^= 1 << (bit % 8)
	return flipped
}

func FuzzSealShowsAnyFlippedBit(f *testing.F) {
	f.Add([]byte("key"), []byte("value"), uint(9))
	f.Add([]byte{}, []byte{}, uint(0))
	f.Fuzz(func(t *testing.T, key, value []byte, bit uint) {
		sealed := seal(key, value)
		if got, intact := unseal(key, sealed); !intact || !bytes.Equal(got, value) {
			t.Fatalf("it is read as %q, %v", got, intact)
		}
		both := flipBit(append(bytes.Clone(key), sealed...), bit)
		if got, intact := unseal(both[:len(key)], both[len(key):]); intact {
			t.Fatalf("%q passes", got)
		}
	})
}

func FuzzDamagedBackupIsRestoredWholeOrNotAtAll(f *testing.F) {
	var backup bytes.Buffer
	dir := f.TempDir()
	if err := Found(dir, func(state kv.Writer) { count(state, nil) }); err != nil {
		f.Fatal(err)
	}
	if err := Salvage(dir, count, &backup); err != nil {
		f.Fatal(err)
	}
	f.Add(uint(4*8), uint16(0)) // the time in gzip's header, which nothing covers
	f.Add(uint(4*8), uint16(1))
	f.Add(uint(100*8), uint16(0))
	f.Fuzz(func(t *testing.T, bit uint, lost uint16) {
		damaged, dir, n := flipBit(backup.Bytes(), bit), t.TempDir(), 0
		err := Restore(dir, bytes.NewReader(damaged[:max(len(damaged)-int(lost), 0)]), func(state kv.Writer) { n = counter(state) })
		_, absent := os.Stat(filepath.Join(dir, stateFile))
		if (err == nil) != (absent == nil) || err == nil && (n != 1 || lost > 0) {
			t.Fatalf("restoring gives %v and the count %d; the state file: %v", err, n, absent)
		}
	})
}
