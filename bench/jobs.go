package main

import (
	"bytes"
	"context"
	"slices"

	"gofs/internal/workload"
)

// job is the same work for every engine.
type job struct {
	name   string
	inputs []input
	// answer works out the output from the first input.
	answer func(text []byte) workload.Answer
}

var (
	orderCount = counting("ordercount", orders, func(order []byte, counts workload.Counts) {
		if dealer := dealerOf(order); string(dealer) != "0" {
			counts.Add(dealer, 1)
		}
	})
	wordCount = wordCountOf(words)
	streaming = counting("streaming", fewWords, workload.CountWords)
	sorting   = job{"sort", []input{records}, func(text []byte) workload.Answer {
		same := func(line []byte) []byte { return line }
		return workload.Answer{Digest: digestOf(text, same), Key: same, AcrossParts: true}
	}}
	joining = job{"orderjoin", []input{orders, dealers}, func(text []byte) workload.Answer {
		var joined []byte
		return workload.Answer{Key: dealerOf, Digest: digestOf(text, func(order []byte) []byte {
			joined = append(append(joined[:0], order...), '\t')
			if dealer := dealerOf(order); string(dealer) != "0" {
				joined = append(append(joined, dealerPrefix...), dealer...)
			}
			return joined
		})}
	}}
)

func wordCountOf(in input) job { return counting("wordcount", in, workload.CountWords) }

func counting(name string, in input, count func([]byte, workload.Counts)) job {
	return job{name, []input{in}, func(text []byte) workload.Answer {
		return workload.Answer{Digest: workload.CountLines(text, count).Digest()}
	}}
}

func digestOf(text []byte, change func(line []byte) []byte) (d workload.Digest) {
	for line := range bytes.Lines(text) {
		d.Add(change(line[:len(line)-1]))
	}
	return d
}

// The commands of the streaming word count.
const (
	splitWords = `awk '{ for (i = 1; i <= NF; i++) print $i "\t1" }'`
	sumCounts  = `awk '$1 "" != k { if (n) print k "\t" n; k = $1; n = 0 } { n += $2 } END { if (n) print k "\t" n }'`
)

// words returns the command line of the job, whose last path is its output.
func (j job) words(paths []string) []string {
	if j.name == streaming.name {
		return []string{j.name, "-input", paths[0], "-output", paths[1], "-mapper", splitWords, "-combiner", sumCounts, "-reducer", sumCounts}
	}
	return append([]string{j.name}, paths...)
}

func (j job) expected(t *turn) (workload.Answer, error) {
	return once(t.lab.memos, j.name+" of "+j.inputs[0].fileName(t), func() (answer workload.Answer, err error) {
		err = j.inputs[0].scan(t, func(text []byte) { answer = j.answer(text) })
		return answer, err
	})
}

// onGofs times the whole command.
func (j job) onGofs() entrant {
	return visiting(gofs, "jar", func(ctx context.Context, _ *turn, v *visit) (float64, error) {
		return j.time(ctx, v, "", func(words []string) error { return v.run(ctx, nil, slices.Insert(words, 0, "jar")...) })
	})
}

// on times the job alone, in an engine that is already running on HDFS.
func (j job) on(engine system[processes]) entrant {
	e := visiting(warmHDFS, "", func(ctx context.Context, t *turn, v *visit) (float64, error) {
		runner, err := engine.wake(ctx, t)
		if err != nil {
			return 0, err
		}
		return j.time(ctx, v, v.client.URL(), func(words []string) error { return askRunner(ctx, runner[0], words...) })
	})
	e.name = "warm " + engine.name
	return e
}

// time runs the job on paths that start with url, and checks its output.
func (j job) time(ctx context.Context, v *visit, url string, run func(words []string) error) (float64, error) {
	answer, err := j.expected(v.turn)
	if err != nil {
		return 0, err
	}
	output, err := v.vacant(ctx)
	if err != nil {
		return 0, err
	}
	var paths []string
	for _, in := range j.inputs {
		name, err := v.upload(ctx, in)
		if err != nil {
			return 0, err
		}
		paths = append(paths, url+name)
	}
	seconds, err := v.turn.time(ctx, func() error { return run(j.words(append(paths, url+output))) })
	if err != nil {
		return 0, err
	}
	return seconds, answer.Check(ctx, v.client, output)
}

// bare times the loop that works out the answer, on a local file. The engines' agreeing
// with it is its check.
func (j job) bare() entrant {
	return entrant{"bare Go loop", func(ctx context.Context, t *turn) (float64, error) {
		if _, err := j.inputs[0].local(t); err != nil {
			return 0, err
		}
		return t.time(ctx, func() error { return j.inputs[0].scan(t, func(text []byte) { j.answer(text) }) })
	}}
}
