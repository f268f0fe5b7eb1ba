// Package display writes sizes, counts and other people's text for a terminal.
package display

import (
	"io/fs"
	"math"
	"math/bits"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"
)

// Scaled gives a number as in "999", "2 K" and "1.5 M".
func Scaled(n int64) string { return strings.TrimSuffix(scale(n, 1), " ") }

// Bytes gives a size as in "999 B", "2 KB" and "1.50 MB".
func Bytes(n int64) string { return scale(n, 2) + "B" }

// scale rounds halves up, and keeps the decimals unless it is exact, like Java.
func scale(n int64, decimals int) string {
	if -1024 < n && n < 1024 {
		return strconv.FormatInt(n, 10) + " "
	}
	if n < 0 { // what is left of a quota that is exceeded
		return "-" + scale(-max(n, -math.MaxInt64), decimals)
	}
	const prefixes = " KMGTPE"
	power := (bits.Len64(uint64(n)) - 1) / 10
	unit := int64(1) << (10 * power)
	if n%unit == 0 {
		return strconv.FormatInt(n/unit, 10) + " " + prefixes[power:power+1]
	}
	rounded := math.Round(float64(n)/float64(unit)*math.Pow10(decimals)) / math.Pow10(decimals)
	if rounded == 1024 {
		rounded, power = 1, power+1
	}
	return strconv.FormatFloat(rounded, 'f', decimals, 64) + " " + prefixes[power:power+1]
}

// Counted gives a number with its noun, as in "1 block" and "2 blocks".
func Counted[N int | int64](n N, noun string) string {
	if n != 1 {
		noun += "s"
	}
	return strconv.FormatInt(int64(n), 10) + " " + noun
}

// Perm gives permissions as in "rwxr-xr-t".
func Perm(mode fs.FileMode) string {
	perm := mode.Perm().String()[1:]
	switch {
	case mode&fs.ModeSticky == 0:
		return perm
	case mode&1 == 0:
		return perm[:8] + "T"
	}
	return perm[:8] + "t"
}

// Printable puts "?" for whatever could drive a terminal or disguise a name.
func Printable(text string) string {
	return replaceUnprintable(text, func(string) string { return "?" })
}

// Escape is like [Printable], but shows what was there, as in "\n" or "\x1b".
func Escape(text string) string {
	return replaceUnprintable(text, func(char string) string { return strings.Trim(strconv.Quote(char), `"`) })
}

// Paragraph disarms control characters, but keeps line ends and tabs.
func Paragraph(text string) string {
	return strings.Map(func(r rune) rune {
		if unicode.IsControl(r) && r != '\n' && r != '\t' {
			return unicode.ReplacementChar
		}
		return r
	}, text)
}

// EscapeLines is [Escape] for text that keeps its line feeds and tabs.
func EscapeLines(text string) string {
	return replaceUnprintable(text, func(char string) string {
		if char == "\n" || char == "\t" {
			return char
		}
		return Escape(char)
	})
}

func replaceUnprintable(text string, replacement func(char string) string) string {
	var out strings.Builder
	for text != "" {
		r, size := utf8.DecodeRuneInString(text)
		if unicode.IsGraphic(r) && (r != utf8.RuneError || size > 1) {
			out.WriteString(text[:size])
		} else {
			out.WriteString(replacement(text[:size]))
		}
		text = text[size:]
	}
	return out.String()
}
