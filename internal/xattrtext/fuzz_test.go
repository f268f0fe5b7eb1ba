package xattrtext

import (
	"bytes"
	"testing"
)

func FuzzEveryEncodingIsReadBack(f *testing.F) {
	for _, text := range []string{"", `"`, `"0x"`, "0xfF", "0x1", "0sYQ==", "0S!", "\xff\x00"} {
		f.Add(text)
	}
	f.Fuzz(func(t *testing.T, text string) {
		decoded, _ := Decode(text)
		if len(decoded) > len(text) {
			t.Fatalf("it grows to %q", decoded)
		}
		for _, value := range [][]byte{[]byte(text), decoded} {
			for _, encoding := range []Encoding{Text, Hex, Base64} {
				if got, err := Decode(encoding.Encode(value)); err != nil || !bytes.Equal(got, value) {
					t.Fatalf("%q is read as %q, %v", encoding.Encode(value), got, err)
				}
			}
		}
	})
}
