package table

import (
	"bytes"
	"fmt"
	"math"
	"strconv"
	"strings"
	"unicode/utf8"
)

// maxPlainDigits is how many digits always fit an int64.
const maxPlainDigits = 18

// maxExactFloat is how far a float64 has every whole number.
const maxExactFloat = 1 << 53

// groupMarks are what may stand between thousands.
const groupMarks = ",. '’\u00a0\u202f"

// Int returns a field as a whole number. It may have marks between its thousands,
// a fraction of zero, or an exponent. It refuses 1.234, whose point could be either.
func (r *Row) Int(index int) (n int64, ok bool) {
	field := r.Field(index)
	if len(field) > 0 && len(field) <= maxPlainDigits {
		if n := valueOf(field); n >= 0 {
			return int64(n), true
		}
	}
	if bytes.ContainsAny(field, "eE") {
		x, ok := r.Float(index)
		return int64(x), ok && x == math.Trunc(x) && math.Abs(x) < maxExactFloat
	}
	sign, text := cutSign(field)
	digits, rest := cutDigits(text)
	whole, mark := sign+string(digits), rune(0)
	if len(digits) == 0 {
		return 0, false
	}
	for groups := 0; len(digits) <= 3 && valueOf(digits) > 0; groups++ { // 0,500 is a half
		next, size := utf8.DecodeRune(rest)
		group, after := cutDigits(rest[size:])
		if len(group) != 3 || !strings.ContainsRune(groupMarks, next) || groups > 0 && next != mark {
			break
		}
		// Where fields end in semicolons, a comma is likely the decimal mark.
		if groups == 0 && len(after) == 0 && (next == '.' || next == ',' && r.separator == ';') {
			return 0, r.refuseNumber(field)
		}
		whole, mark, rest = whole+string(group), next, after
	}
	if len(rest) > 0 && (rest[0] != '.' && rest[0] != ',' || len(bytes.TrimRight(rest[1:], "0")) > 0) {
		return 0, false
	}
	n, err := strconv.ParseInt(whole, 10, 64)
	return n, err == nil
}

// Float returns a field as a finite number, whose decimal mark may be a point or
// a comma. It refuses 1,234, whose comma could be either. One of units may follow.
func (r *Row) Float(index int, units ...string) (x float64, ok bool) {
	field := r.Field(index)
	sign, text := cutSign(field)
	if len(text) > 0 && !isDigit(text[len(text)-1]) {
		for _, unit := range units {
			text = bytes.TrimSuffix(text, []byte(unit))
		}
		text = trim(text)
	}
	// ParseFloat would also take NaN, hexadecimal, and another sign.
	if len(text) == 0 || text[0] == '+' || text[0] == '-' || len(bytes.TrimLeft(text, "0123456789.,eE+-")) > 0 {
		return 0, false
	}
	if whole, fraction, comma := bytes.Cut(text, []byte(",")); comma {
		if len(fraction) == 3 && len(whole) <= 3 && valueOf(whole) > 0 && r.separator != ';' {
			return 0, r.refuseNumber(field)
		}
		text = bytes.Join([][]byte{whole, fraction}, []byte("."))
	}
	x, err := strconv.ParseFloat(string(text), 64)
	if sign == "-" && x != 0 {
		x = -x
	}
	return x, err == nil
}

func (r *Row) refuseNumber(field []byte) (ok bool) {
	r.Refuse(fmt.Errorf("the number %.40q is ambiguous; write it with no mark between thousands, and a point before any fraction", field))
	return false
}

// cutSign knows the minus sign of typeset text too.
func cutSign(text []byte) (sign string, rest []byte) {
	for _, minus := range []string{"-", "−"} {
		if rest, negative := bytes.CutPrefix(text, []byte(minus)); negative {
			return "-", rest
		}
	}
	return "", bytes.TrimPrefix(text, []byte("+"))
}
