package shell

import (
	"strconv"

	"gofs/internal/display"
)

const minuteLayout = "2006-01-02 15:04"

// printTable prints rows in a format that takes each cell after its column's width.
// A last cell that is to have no padding takes %.*s.
func (s *session) printTable(rows [][]string, format string) {
	widths := map[int]int{}
	for _, row := range rows {
		for i, cell := range row {
			widths[i] = max(widths[i], len(cell))
		}
	}
	for _, row := range rows {
		var args []any
		for i, cell := range row {
			args = append(args, widths[i], cell)
		}
		s.printf(format, args...)
	}
}

// formatSize gives a number as it is, or scaled for people.
func formatSize(n int64, human bool) string {
	if human {
		return display.Scaled(n)
	}
	return strconv.FormatInt(n, 10)
}
