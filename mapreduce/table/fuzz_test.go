package table

import (
	"math"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"
)

func rowOf(field string) *Row {
	return &Row{columns: 1, separator: '\t', fields: [][]byte{[]byte(field)}}
}

func FuzzRow(f *testing.F) {
	f.Add("00018631035,9,920000", uint8(1), uint8(2))
	f.Add(`"a""b" ; c;;`, uint8(2), uint8(1))
	f.Add("ann 2016-01-02 10:30 PM", uint8(3), uint8(3))
	f.Fuzz(func(t *testing.T, line string, choice, more uint8) {
		separator, columns := separatorsFor("auto")[choice%4], int(more%8)+1
		fast, general := &Row{columns: columns}, &Row{columns: columns}
		fits := general.split([]byte(line), separator) == nil && len(general.fields) == columns
		// Only the general path drops a time, and only a line with a field too many needs that.
		if loaded := fast.load([]byte(line), separator); fits && (!loaded || !slices.Equal(fieldsOf(fast), fieldsOf(general))) ||
			loaded && !fits && separator != ' ' {
			t.Fatalf("the general path finds %q", general.fields)
		}

		quoted := `"` + strings.ReplaceAll(line, `"`, `""`) + `"`
		row, want := &Row{columns: 2}, string(rowOf(line).Field(0))
		if !row.load([]byte("a"+string(separator)+quoted), separator) || !slices.Equal(fieldsOf(row), []string{"a", want}) {
			t.Fatalf("%s is read as %q", quoted, row.fields)
		}
	})
}

func FuzzNumberHasOneValue(f *testing.F) {
	for _, text := range []string{"-12", "1,234", "1.234", "0,500", "1 234 567,00", "1.5e3", "−0,25", "1e999", "+-1", "NaN"} {
		f.Add(text)
	}
	f.Fuzz(func(t *testing.T, text string) {
		n, isInt := rowOf(text).Int(0)
		x, isFloat := rowOf(text).Float(0)
		if isInt && isFloat && float64(n) != x || isFloat && (math.IsNaN(x) || math.IsInf(x, 0)) {
			t.Fatalf("it is both %d and %v", n, x)
		}
		if want, err := strconv.ParseInt(text, 10, 64); err == nil && (!isInt || n != want) {
			t.Fatalf("Int gives %d, %v", n, isInt)
		}
		if want, err := strconv.ParseFloat(text, 64); err == nil && isFloat && x != want {
			t.Fatalf("Float gives %v", x)
		}
	})
}

func FuzzWholeNumberIsReadBack(f *testing.F) {
	for _, n := range []int64{0, -1234, 1234567, maxExactFloat + 1, math.MinInt64} {
		f.Add(n)
	}
	lastGroup := regexp.MustCompile(`(\d)(\d{3})\b`)
	f.Fuzz(func(t *testing.T, n int64) {
		plain := strconv.FormatInt(n, 10)
		grouped := plain
		for lastGroup.MatchString(grouped) {
			grouped = lastGroup.ReplaceAllString(grouped, "$1,$2")
		}
		for _, text := range []string{plain + ".0", grouped, grouped + ".00", strings.ReplaceAll(grouped, ",", "\u202f") + ",0"} {
			if got, ok := rowOf(text).Int(0); !ok || got != n {
				t.Fatalf("%q is read as %d, %v", text, got, ok)
			}
		}
		if got, ok := rowOf(plain + "e0").Int(0); ok && got != n {
			t.Fatalf("%se0 is read as %d", plain, got)
		}
	})
}

func FuzzDateExistsAndIsReadBack(f *testing.F) {
	for _, text := range []string{"2016-02-29", "2015-02-29", "2016年1月2日 上午9时", "13/1/2016", "01/02/2016", "Jan 2, 2016 9:30", "20160102T1"} {
		f.Add(text)
	}
	layouts := []string{time.DateTime, time.RFC3339, "2006/1/2", "2006.1.2", "20060102", "2006年1月2日", "2 Jan 2006", "January 2, 2006 3:04 PM"}
	f.Fuzz(func(t *testing.T, text string) {
		date, ok := rowOf(text).Date(0)
		if !ok {
			return
		}
		parsed, err := time.Parse(time.DateOnly, string(date))
		if err != nil {
			t.Fatal(err)
		}
		for _, layout := range layouts {
			if again, _ := rowOf(parsed.Format(layout)).Date(0); !slices.Equal(again, date) {
				t.Fatalf("%s is read as %q", parsed.Format(layout), again)
			}
		}
	})
}
