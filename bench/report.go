package main

import (
	"cmp"
	"fmt"
	"io"
	"os"
	"os/exec"
	"regexp"
	"runtime"
	"slices"
	"strconv"
	"strings"

	"golang.org/x/text/language"
	"golang.org/x/text/message"

	"gofs/internal/peers"
)

// unit is what a row's figures measure.
type unit struct {
	format       func(figure float64) string
	moreIsBetter bool
}

var (
	perSecond = unit{func(rate float64) string { return message.NewPrinter(language.English).Sprintf("%.0f/s", rate) }, true}
	memory    = unit{format: func(bytes float64) string { return threeDigits(bytes/1e6) + " MB" }}
	elapsed   = unit{format: func(seconds float64) string {
		if seconds < 1 {
			return threeDigits(seconds*1000) + " ms"
		}
		return threeDigits(seconds) + " s"
	}}
)

func threeDigits(x float64) string {
	rounded, _ := strconv.ParseFloat(fmt.Sprintf("%.3g", x), 64)
	return strconv.FormatFloat(rounded, 'f', -1, 64)
}

func (o outcome) median() float64 {
	sorted := slices.Sorted(slices.Values(o))
	return (sorted[(len(o)-1)/2] + sorted[len(o)/2]) / 2
}

// summary gives the median, half the range as a share of it, and the number of rounds.
func (u unit) summary(o outcome) string {
	switch len(o) {
	case 0:
		return "failed"
	case 1:
		return u.format(o[0]) + " (1)"
	}
	return fmt.Sprintf("%s ±%.0f%% (%d)", u.format(o.median()), 50*(slices.Max(o)-slices.Min(o))/o.median(), len(o))
}

// report is the lines of a Markdown table.
type report struct {
	lines  [][]string
	failed bool
}

func (r *report) add(row row, ours outcome, theirs []outcome) {
	r.failed = r.failed || len(ours) == 0
	left := []string{row.title, row.unit.summary(ours)}
	if len(row.rivals) == 0 {
		r.lines = append(r.lines, append(left, "", "", "", "", ""))
	}
	for i, rival := range row.rivals {
		r.failed = r.failed || len(theirs[i]) == 0
		var ratio, target, result string
		if rival.target > 0 {
			target = threeDigits(rival.target) + "x"
		}
		if len(ours) > 0 && len(theirs[i]) > 0 {
			better := theirs[i].median() / ours.median()
			if row.unit.moreIsBetter {
				better = 1 / better
			}
			if ratio = threeDigits(better) + "x"; rival.target > 0 {
				result = verdict(better >= rival.target)
			}
		}
		r.lines = append(r.lines, append(left, rival.name, row.unit.summary(theirs[i]), ratio, target, result))
		left = []string{"", ""}
	}
}

// addLimit adds a figure of gofs alone, which should stay under a limit if it has one.
func (r *report) addLimit(title string, u unit, figure, limit float64) {
	var target, result string
	if limit > 0 {
		target, result = "under "+u.format(limit), verdict(figure < limit)
	}
	r.lines = append(r.lines, []string{title, u.format(figure), "", "", "", target, result})
}

func verdict(met bool) string {
	if met {
		return "met"
	}
	return "**missed**"
}

func (r *report) print(w io.Writer, l *lab) {
	fmt.Fprintln(w, "\n| Work | gofs | Peer | Its figure | Ratio | Target | Result |\n|-|-|-|-|-|-|-|")
	for _, line := range r.lines {
		fmt.Fprintln(w, "|", strings.Join(line, " | "), "|")
	}
	fmt.Fprintln(w, "\nFigures are medians, with half the range and the number of rounds. A ratio says how many times better gofs is.")
	if l.scale != 1 {
		fmt.Fprintf(w, "Sizes and counts are %g times those named, so the targets do not apply.\n", l.scale)
	}
	fmt.Fprintf(w, "\n%s.\n%s.\n", hardware(), strings.Join(append(l.versions, runtime.Version()), "; "))
}

// noteVersion keeps the first line that a command prints, for the report.
func (l *lab) noteVersion(cmd *exec.Cmd) error {
	text, err := peers.Output(cmd)
	if err == nil {
		line, _, _ := strings.Cut(text, "\n")
		l.versions = append(l.versions, line)
	}
	return err
}

func hardware() string {
	find := func(file, pattern string) string {
		text, _ := os.ReadFile(file) // without it, there is no match
		if match := regexp.MustCompile(pattern).FindSubmatch(text); match != nil {
			return string(match[1])
		}
		return "unknown"
	}
	kibibytes, _ := strconv.ParseFloat(find("/proc/meminfo", `MemTotal:\s*(\d+)`), 64)
	disk, _ := peers.Output(exec.Command("findmnt", "--noheadings", "--output", "FSTYPE", "--target", os.TempDir()))
	return fmt.Sprintf("%d cores of %s, %.0f GiB, file system %s, Linux %s", runtime.NumCPU(), find("/proc/cpuinfo", `model name\s*: (.+)`),
		kibibytes/(1<<20), cmp.Or(disk, "unknown"), find("/proc/sys/kernel/osrelease", `(\d+\.\d+)`))
}
