package lines

import (
	"errors"
	"slices"
	"strings"
	"testing"
	"testing/iotest"
)

func FuzzPiecesYieldEachLineOnce(f *testing.F) {
	f.Add("a\r\nb\r\rc\n\nlast", uint8(4), uint8(1))
	f.Add(utf8Mark+"\r\n", uint8(0), uint8(0))
	f.Fuzz(func(t *testing.T, text string, blockSize, splitSize uint8) {
		if text = text[:min(len(text), 300)]; isUTF16([]byte(text)) {
			return
		}
		got := mustRead(t, "f", []byte(text), pieceEnds(len(text), int(blockSize)+1, int(splitSize)+1)...)
		if want := linesOf(strings.TrimPrefix(text, utf8Mark)); !slices.Equal(got, want) {
			t.Fatalf("got %q, want %q", got, want)
		}
	})
}

func FuzzScannerStopsAtTheFirstLongLine(f *testing.F) {
	f.Add("abc\r\nabcd\r\ne", uint8(3), uint8(0))
	f.Add("\r\r\n", uint8(0), uint8(1))
	f.Fuzz(func(t *testing.T, text string, maxLength, bufferSize uint8) {
		want, wantErr := linesOf(text), error(nil)
		if i := slices.IndexFunc(want, func(line string) bool { return len(line) > int(maxLength) }); i >= 0 {
			want, wantErr = want[:i], ErrTooLong
		}
		s := NewScanner(iotest.HalfReader(strings.NewReader(text)), int64(maxLength), make([]byte, int(bufferSize)+1))
		var got []string
		for line, ok := s.Next(); ok; line, ok = s.Next() {
			got = append(got, string(line))
		}
		if !slices.Equal(got, want) || !errors.Is(s.Err(), wantErr) {
			t.Fatalf("got %q, %v; want %q, %v", got, s.Err(), want, wantErr)
		}
	})
}
