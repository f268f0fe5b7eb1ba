package completion

import (
	"slices"
	"testing"
	"unicode/utf8"
)

func FuzzQuotedTextStaysInItsWord(f *testing.F) {
	f.Add("gofs -ls /d/", "a b'c\"$(d)`e`\\!é")
	f.Add(`gofs "a `, `$b\`)
	f.Add(`gofs 'a `, `"b`)
	f.Fuzz(func(t *testing.T, line, text string) {
		line += "x" // so that it does not end in half an escape
		want, open := split(line)
		want[len(want)-1] += text
		quoted, ok := quote(text, open)
		if got, stillOpen := split(line + quoted); ok && utf8.ValidString(text) && (!slices.Equal(got, want) || stillOpen != open) {
			t.Fatalf("%q gives %q, want %q", line+quoted, got, want)
		}
	})
}
