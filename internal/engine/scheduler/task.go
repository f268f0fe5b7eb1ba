package scheduler

import (
	"fmt"
	"slices"
	"time"

	"gofs/proto/gofspb"
)

// phase is all the maps of a job, or all its reduces.
type phase struct {
	kind        string
	maxFailures int
	speculative bool
	writesParts bool // its tasks write the job's output, and not map output
	tasks       []*task
	done        int
	anywhere    []*task // waiting, with no worker better than another
	pace        pace
	charted     int // its attempts that are on the timeline
}

type taskState int

const (
	waiting taskState = iota
	running
	done
)

type task struct {
	phase *phase
	index int32
	split *gofspb.Split // nil for a reduce
	state taskState

	attempts []*attempt // that are running and wanted
	winner   *attempt   // the first to succeed
	counters map[string]int64

	failures, lostOutputs int
	failedOn              []*link
	speculated            bool
}

// attempt is one try at a task.
type attempt struct {
	task   *task
	number int32 // unique within the job
	link   *link
	began  time.Time
	alone  bool // in a process of its own
	entry  *gofspb.Timeline_Attempt
}

func (p *phase) add(split *gofspb.Split) {
	p.tasks = append(p.tasks, &task{phase: p, index: int32(len(p.tasks)), split: split})
}

func (p *phase) addCounters(totals map[string]int64) {
	for _, t := range p.tasks {
		for name, n := range t.counters {
			totals[name] += n
		}
	}
}

// counter gives Hadoop's name for a count of attempts, such as "Failed map tasks".
func (p *phase) counter(what string) string { return what + " " + p.kind + " tasks" }

func (t *task) hasFailedOn(l *link) bool { return slices.Contains(t.failedOn, l) }

func (t *task) isLocalTo(l *link) bool { return slices.Contains(t.split.GetHolders(), l.id) }

// hasOutputOn reports whether reduces depend on l for what t has made.
func (t *task) hasOutputOn(l *link) bool {
	return t.state == done && !t.phase.writesParts && t.winner.link == l
}

func (t *task) String() string {
	name := fmt.Sprintf("%s %d", t.phase.kind, t.index)
	switch pieces := t.split.GetPieces(); len(pieces) {
	case 0:
		return name
	case 1:
		return fmt.Sprintf("%s (%s)", name, pieces[0].Path)
	default:
		return fmt.Sprintf("%s (%s and %d more)", name, pieces[0].Path, len(pieces)-1)
	}
}

func (a *attempt) String() string {
	return fmt.Sprintf("attempt %d, %s, on %s", a.number, a.task, a.link.addr)
}
