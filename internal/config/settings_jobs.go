package config

import (
	"errors"
	"fmt"
	"math"
	"path/filepath"
	"slices"
	"strings"
	"time"
)

// Settings that a job takes from its submitter.
var (
	JobName = declare("mapreduce.job.name", "", text,
		"What a job is called in its report and the list of jobs, in place of its own name.")
	Reduces = declare("mapreduce.job.reduces", "1", integer(0, 10000),
		"A job's reduce tasks, and so its part files. With 0, each map writes a part.")
	MaxSplitSize = declare("mapreduce.input.fileinputformat.split.maxsize", "1p", size(1),
		"The most input for one map task, which never gets more than a block of a plain file.")
	MaxLineLength = declare("mapreduce.input.linerecordreader.line.maxlength", "64m", size(1),
		"The longest line of input. A longer one fails the job.")
	SortMegabytes = declare("mapreduce.task.io.sort.mb", "100", integer(1, 2047),
		"MiB of output that a map task holds before it spills to disk.")
	MergeFactor = declare("mapreduce.task.io.sort.factor", "64", integer(2, 1000),
		"Sorted runs that a task merges at once.")
	MapAttempts = declare("mapreduce.map.maxattempts", "4", integer(1, 100),
		"How often a map task may fail before its job does.")
	ReduceAttempts = declare("mapreduce.reduce.maxattempts", "4", integer(1, 100),
		"How often a reduce task may fail before its job does.")
	TaskTimeout = declare("mapreduce.task.timeout", "600000", duration(time.Millisecond, 0),
		"Milliseconds that a task may go without reading, writing or reporting anything; 0 is no limit.")
	MapSpeculation = declare("mapreduce.map.speculative", "true", oneOf("true", "false"),
		"Whether a map that lags far behind the others gets a second attempt.")
	ReduceSpeculation = declare("mapreduce.reduce.speculative", "true", oneOf("true", "false"),
		"Whether a reduce that lags far behind the others gets a second attempt.")
	StragglerWait = declare("gofs.job.straggler.wait", "5s", duration(time.Second, 0),
		"How long a task runs, at least, before it may get a second attempt.")
	SubmitterTimeout = declare("gofs.job.submitter.timeout", "15s", duration(time.Second, 100*time.Millisecond),
		"How long a job that runs on its submitter's host may go unheard before it is listed as failed.")
	LocalityWait = declare("gofs.job.locality.wait", "3s", duration(time.Second, 0),
		"How long a worker stays idle before it takes maps whose blocks are on other hosts.")
)

// Settings that package mapreduce/table reads by name.
var (
	_ = declare("gofs.table.separator", "auto", oneOf("auto", "tab", "comma", "semicolon", "spaces"),
		"What separates the fields in a table job's input: `tab`, `comma`, `semicolon` or `spaces`. `auto` decides for each file.")
	_ = declare("gofs.table.date-order", "auto", oneOf("auto", "day-first", "month-first"),
		"How a table job reads a date such as 01/02/2016: `day-first` or `month-first`. `auto` fails where both are possible.")
	_ = declare("gofs.table.skip-bad-lines", "false", oneOf("true", "false"),
		"Whether a table job skips and counts the lines that are not records, rather than fail.")
)

// Settings that workers read.
var (
	TaskSlots = declare("gofs.worker.slots", "0", integer(0, 4096),
		"Tasks that a worker runs at once; 0 is one for each CPU.")
	TaskAccount = declare("gofs.worker.task.user", "nobody", text,
		"The account under which a worker that is root runs users' own code.")
	TaskGroups = declare("gofs.worker.task.groups", "1879048192-2130706431", idRange,
		"Unused group IDs, of which each such job draws one at random to keep the others out. The more there are, the less likely two jobs draw the same.")
	TaskDir = declare("gofs.worker.task.dir", "/var/tmp", absolutePath,
		"Where such jobs have their programs and scratch files. The account must be able to reach it, and to run programs from it.")
)

// IDRange is the IDs from First to Last, with both.
type IDRange struct{ First, Last uint32 }

func idRange(value string) (IDRange, error) {
	from, to, _ := strings.Cut(value, "-")
	first, badFirst := integer(1, math.MaxInt32)(from)
	last, badLast := integer(first, math.MaxInt32)(to)
	if badFirst != nil || badLast != nil {
		return IDRange{}, errors.New("expected a range of IDs above 0, such as 40000-59999")
	}
	return IDRange{uint32(first), uint32(last)}, nil
}

func absolutePath(value string) (string, error) {
	if !filepath.IsAbs(value) {
		return "", errors.New("expected an absolute path")
	}
	return value, nil
}

func oneOf(choices ...string) func(string) (string, error) {
	return func(value string) (string, error) {
		if !slices.Contains(choices, value) {
			return "", fmt.Errorf("expected one of %s", strings.Join(choices, ", "))
		}
		return value, nil
	}
}
