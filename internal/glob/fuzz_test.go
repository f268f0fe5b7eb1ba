package glob

import (
	"errors"
	"path"
	"slices"
	"strings"
	"testing"
	"unicode/utf8"
)

func FuzzAgreesWithPathMatch(f *testing.F) {
	f.Add("a*[b-d]?", "axxcy")
	f.Add(`[^\]]\*`, "a*")
	f.Add("{a,b{c,}}/d", "bc")
	f.Add("[z-a", "z")
	f.Fuzz(func(t *testing.T, pattern, name string) {
		state, err := Compile(pattern)
		if err != nil {
			if !errors.Is(err, path.ErrBadPattern) {
				t.Fatal(err)
			}
			return
		}
		// The star of path.Match can stop within a character.
		if strings.ContainsFunc(name, func(r rune) bool { return r == '/' || r >= utf8.RuneSelf }) || strings.Trim(name, ".") == "" {
			return
		}
		got, below := state.Name(name)
		if names, ok := state.Literals(); ok && slices.Contains(names, name) != (got || len(below) > 0) {
			t.Fatalf("its literals are %q, and matching gives %v", names, got)
		}
		if want, err := path.Match(pattern, name); err == nil && !strings.ContainsAny(pattern, "{!") && got != want {
			t.Fatalf("got %v, want %v", got, want)
		}
	})
}

func FuzzEscapedNameMatchesOnlyItself(f *testing.F) {
	f.Add(`a*/{b,c}[d]\?é`, "a")
	f.Fuzz(func(t *testing.T, name, other string) {
		if literal, ok := Literal(Escape(name)); !ok || literal != name {
			t.Fatalf("%q stands for %q, %v", Escape(name), literal, ok)
		}
		if !utf8.ValidString(name) || !utf8.ValidString(other) || len(name) > maxLength/2 {
			return
		}
		if state, err := Compile(Escape(name)); err != nil || !matches(state, name) || matches(state, other) != (other == name) {
			t.Fatalf("%q does not (error: %v)", Escape(name), err)
		}
	})
}
