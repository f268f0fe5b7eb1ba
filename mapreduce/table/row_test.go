package table

import (
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"
)

func fieldsOf(row *Row) (fields []string) {
	for i := range row.columns {
		fields = append(fields, string(row.Field(i)))
	}
	return fields
}

// Whole files are tested with the jobs that read them, in package mapreduce.
func TestTheFastPathAgreesWithTheGeneralOne(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		separator := rapid.SampledFrom(separatorsFor("auto")).Draw(t, "separator")
		cell := rapid.SampledFrom([]string{"", "a", "0123456789", "0123456789abcdefghij", " b ", `"c"`, "梨", "\xac\x89\xa0\xbb", "-\x08!:"})
		cells := rapid.SliceOfN(cell, 1, 7).Draw(t, "cells")
		line := []byte(strings.Join(cells, string(separator)))
		for columns := 1; columns <= 8; columns++ {
			fast, general := &Row{columns: columns}, &Row{columns: columns}
			fits := general.split(line, separator) == nil && len(general.fields) == columns
			if fast.load(line, separator) != fits || fits && !slices.Equal(fieldsOf(fast), fieldsOf(general)) {
				t.Fatalf("%q as %d columns: the general path finds %q", line, columns, general.fields)
			}
		}
	})
}

func TestCleanLinesTakeTheFastPath(t *testing.T) {
	for _, separator := range separatorsFor("auto") {
		line := strings.ReplaceAll("00018631035|9|920000|910200|3|523", "|", string(separator))
		if row := (&Row{columns: 6}); !row.load([]byte(line), separator) || row.marks == 0 {
			t.Errorf("%q does not", line)
		}
	}
}
