package blockstore

import (
	"bytes"
	"os"
	"path/filepath"
	"slices"
	"testing"

	"gofs/internal/ids"
	"gofs/internal/vfs"
)

// A power cut leaves a segment whole up to some place, and then anything.
func FuzzReplayStopsAtDamage(f *testing.F) {
	f.Add([]byte("fields"), []byte("payload"), uint16(100), []byte{0xff})
	f.Add([]byte{}, []byte{}, uint16(3), []byte{})
	f.Add([]byte{}, []byte("a"), uint16(1000), make([]byte, recordHeaderSize))
	f.Fuzz(func(t *testing.T, fields, payload []byte, cut uint16, rubbish []byte) {
		const salt = 7
		e := decodeEntry(slices.Concat(fields, make([]byte, entrySize)))
		segment := segmentHeader(salt)
		var ends []int
		for block := range ids.Block(3) {
			segment = append(segment, encodeRecord(nil, salt^uint32(len(segment)), block, e, nil, payload[:min(len(payload), maxPayload)])...)
			ends = append(ends, len(segment))
		}
		damaged := slices.Concat(segment[:min(int(cut), len(segment))], rubbish)
		whole := len(slices.DeleteFunc(ends, func(end int) bool { return !bytes.HasPrefix(damaged, segment[:end]) }))

		replayed := 0
		err := replaySegment(bytes.NewReader(damaged), "segment", 0, func(block ids.Block, got entry) {
			if block != ids.Block(replayed) || got != e {
				t.Fatalf("record %d is of %v: %+v, want %+v", replayed, block, got, e)
			}
			replayed++
		})
		if int(cut) >= segmentHeaderSize && (err != nil || replayed != whole) {
			t.Fatalf("replayed %d of %d whole records: %v", replayed, whole, err)
		}
	})
}

func FuzzLabelIsReadBack(f *testing.F) {
	f.Add([]byte(`{"version":1,"storage":3,"node":"dn-a","cluster":"c","term":9}   `))
	f.Add([]byte(`{"version":2,"storage":3,"node":"dn-a"}`))
	f.Add([]byte(`{"version":1}`))
	dir := f.TempDir()
	path := filepath.Join(dir, labelName)
	f.Fuzz(func(t *testing.T, text []byte) {
		must(t, os.WriteFile(path, text, 0o600))
		found, err := readLabel(vfs.OS{}, dir)
		if err != nil {
			return
		}
		if found.Version > formatVersion || found.Storage == 0 || found.Node == "" {
			t.Fatalf("%+v is accepted", found)
		}
		_ = writeLabel(vfs.OS{}, path, os.O_WRONLY, found) // one that is too long must leave the old
		if again, err := readLabel(vfs.OS{}, dir); err != nil || again != found {
			t.Fatalf("%+v is read as %+v, %v", found, again, err)
		}
	})
}
