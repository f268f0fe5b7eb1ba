package frame

import (
	"bufio"
	"bytes"
	"io"
	"testing"
)

func FuzzReadAgreesWithCut(f *testing.F) {
	for _, wire := range []string{"\x00", "\x02abrest", "\x05ab", "\x81\x00a", "\xff\xff\xff\xff\xff\xff\xff\xff\xff\x01"} {
		f.Add([]byte(wire))
	}
	f.Fuzz(func(t *testing.T, wire []byte) {
		wire = wire[:min(len(wire), maxMessage)]
		var cut, read Raw
		r := bufio.NewReader(bytes.NewReader(wire))
		rest, cutErr := Cut(wire, &cut)
		readErr := Read(r, &read)
		unread, _ := io.ReadAll(r)
		if (cutErr == nil) != (readErr == nil) || cutErr == nil && (!bytes.Equal(cut, read) || !bytes.Equal(rest, unread)) {
			t.Fatalf("Cut gives %q, %v and Read %q, %v", cut, cutErr, read, readErr)
		}

		framed, err := Append(nil, new(Raw(wire)))
		if rest, cutErr = Cut(framed, &cut); err != nil || cutErr != nil || len(rest) > 0 || !bytes.Equal(cut, wire) {
			t.Fatalf("%q is read as %q, %v", framed, cut, cutErr)
		}
	})
}
