// Command bench times gofs beside HDFS, Hadoop MapReduce, Spark and SeaweedFS, which
// it installs and starts on loopback, and prints a Markdown table. It needs Linux.
// Run it with "make bench"; docs/performance.md has the method.
//
// A [row] of the table has an [entrant] for each side. In its [turn], an entrant
// wakes the [system]s that it needs, and all others stay frozen.
package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"log"
	"os"
	"os/signal"
	"regexp"
	"runtime"
	"slices"
	"syscall"
	"time"
)

type options struct {
	program, inputs        string
	rows                   *regexp.Regexp
	alone, list, namespace bool
	scale                  float64
	rounds                 int
	warmUp, budget         time.Duration
}

func main() {
	log.SetFlags(log.Ltime)
	o := options{rows: regexp.MustCompile("")}
	flag.Func("run", "run only the rows whose names match this `regexp`", func(text string) (err error) {
		o.rows, err = regexp.Compile(text)
		return err
	})
	flag.BoolVar(&o.list, "list", false, "print the names of the rows, and run none")
	flag.BoolVar(&o.alone, "alone", false, "run only gofs")
	flag.BoolVar(&o.namespace, "namespace", false, "in place of the rows, measure gofs with ten million files")
	flag.IntVar(&o.rounds, "rounds", 3, "timed rounds for each side of a row")
	flag.DurationVar(&o.budget, "budget", 30*time.Second, "start no more rounds of a side after this long")
	flag.DurationVar(&o.warmUp, "warm-up", 3*time.Second, "repeat the warm-up of a Java server for this long")
	flag.Float64Var(&o.scale, "scale", 1, "multiply every size and count by this")
	flag.StringVar(&o.inputs, "inputs", "", "keep the generated inputs in this `directory`, and reuse them")
	flag.StringVar(&o.program, "program", "bin/gofs", "the gofs to measure")
	flag.Parse()

	// Later signals are caught too: frozen servers cannot end by themselves.
	ctx, _ := signal.NotifyContext(context.Background(), syscall.SIGINT, syscall.SIGTERM, syscall.SIGHUP, syscall.SIGPIPE)
	if err := run(ctx, o); err != nil {
		log.Fatal(err)
	}
}

func run(ctx context.Context, o options) (err error) {
	chosen := slices.DeleteFunc(rows(), func(r row) bool { return !o.rows.MatchString(r.name) })
	switch {
	case flag.NArg() > 0:
		return fmt.Errorf("%q is not a flag", flag.Arg(0))
	case o.rounds < 1 || !(o.scale > 0):
		return errors.New("-rounds and -scale must be more than 0")
	case len(chosen) == 0:
		return fmt.Errorf("no row matches %q; -list names them", o.rows)
	case o.list:
		for _, r := range chosen {
			fmt.Printf("%-24s %s\n", r.name, r.title)
		}
		return nil
	case runtime.GOOS != "linux":
		return errors.New("the benchmarks need Linux")
	}
	l, err := openLab(o)
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, l.close()) }()

	var report report
	defer report.print(os.Stdout, l) // also what there is after a failure
	if o.namespace {
		return measureNamespace(ctx, l, &report)
	}
	return measureRows(ctx, l, chosen, &report)
}

func measureRows(ctx context.Context, l *lab, rows []row, report *report) error {
	for _, r := range rows {
		if l.alone {
			r.rivals = nil
		}
		ours := l.measure(ctx, r, r.gofs)
		theirs := make([]outcome, len(r.rivals))
		for i, rival := range r.rivals {
			theirs[i] = l.measure(ctx, r, rival.entrant)
		}
		if ctx.Err() != nil {
			return context.Cause(ctx)
		}
		report.add(r, ours, theirs)
	}
	if report.failed {
		return errors.New("some sides failed; the log above says why")
	}
	return nil
}
