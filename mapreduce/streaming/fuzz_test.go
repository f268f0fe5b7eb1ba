package streaming

import (
	"bytes"
	"cmp"
	"math/big"
	"regexp"
	"slices"
	"strings"
	"testing"
)

func FuzzArgumentsBecomeGenericOptions(f *testing.F) {
	f.Add("-input a{b,c},d e -output o -mapper cat -file m.py r.py -Da=b --cmdenv K=v -reducer NONE -verbose")
	f.Add("-input a -output")
	f.Fuzz(func(t *testing.T, line string) {
		c, err := Translate(strings.Split(line, " "))
		if err != nil {
			return
		}
		if len(c.Inputs) == 0 || slices.Contains(c.Inputs, "") || c.Output == "" || len(c.Options)%2 != 0 {
			t.Fatalf("got %+v", c)
		}
		for pair := range slices.Chunk(c.Options, 2) {
			if !slices.Contains([]string{"-D", "-conf", "-fs", "-files"}, pair[0]) || pair[0] == "-D" && !strings.Contains(pair[1], "=") {
				t.Fatalf("%q is no generic option", pair)
			}
		}
	})
}

func FuzzSplittingLosesOnlySeparators(f *testing.F) {
	f.Add(`awk '{print $1, "x"}' a"b c" 'open`)
	f.Add("a,{b,{c,d}},,e}")
	f.Fuzz(func(t *testing.T, text string) {
		strip := strings.NewReplacer(" ", "", `"`, "", "'", "", ",", "").Replace
		for _, parts := range [][]string{splitCommand(text), splitPaths(text)} {
			if slices.Contains(parts, "") || strip(strings.Join(parts, "")) != strip(text) {
				t.Fatalf("got %q", parts)
			}
		}
		if words := splitCommand("x '" + text + "'"); text != "" && !strings.Contains(text, "'") && !slices.Equal(words, []string{"x", text}) {
			t.Fatalf("in quotes it gives %q", words)
		}
	})
}

var leadingNumber = regexp.MustCompile(`^ *(-?)(\d*)(?:\.(\d*))?`)

func numberIn(part []byte) *big.Rat {
	found := leadingNumber.FindStringSubmatch(string(part))
	number, _ := new(big.Rat).SetString(found[1] + "0" + found[2] + "." + found[3] + "0")
	return number
}

func FuzzSortKeysSortAsTheirFields(f *testing.F) {
	f.Add("-k2,2nr -k1.2,1.3", "abc\t-1.50", "abd\t-1.5")
	f.Add("-k 1,1 -r", "a\x00", "a")
	f.Add("-n", "010", "9.x")
	f.Fuzz(func(t *testing.T, options, a, b string) {
		specs, err := parseKeySpecs(options)
		if err != nil {
			return
		}
		k, want := &keyFields{separator: []byte("\t"), specs: specs}, 0
		for _, spec := range specs {
			x, hasX := k.cut([]byte(a), spec)
			y, hasY := k.cut([]byte(b), spec)
			order := bytes.Compare(x, y)
			switch {
			case hasX && !hasY:
				order = 1
			case hasY && !hasX:
				order = -1
			case spec.numeric:
				order = numberIn(x).Cmp(numberIn(y))
			}
			if spec.reverse {
				order = -order
			}
			want = cmp.Or(want, order)
		}
		x, y := k.appendSortKey(nil, []byte(a)), k.appendSortKey(nil, []byte(b))
		if want != 0 && bytes.Compare(x, y) != want || string(keyInSortKey(x)) != a {
			t.Fatalf("%x and %x should compare as %d", x, y, want)
		}
	})
}
