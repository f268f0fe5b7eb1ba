package scheduler

import (
	"errors"
	"fmt"
	"slices"
	"time"

	"gofs/internal/wire/rpc"
	"gofs/proto/gofspb"
)

// Counters, under Hadoop's names.
const (
	launchedMaps   = "Launched map tasks"
	localMaps      = "Data-local map tasks"
	failedShuffles = "Failed Shuffles"
)

// maxLostOutputs keeps a map whose output can never be fetched from running for ever.
const maxLostOutputs = 4

// launch starts an attempt at t. After a failure it runs alone, so that a task
// that crashes its process cannot get another blamed for it.
func (j *job) launch(t *task, l *link) {
	j.lastAttempt++
	a := &attempt{task: t, number: j.lastAttempt, link: l, began: time.Now(), alone: t.failures > 0}
	t.state, t.attempts = running, append(t.attempts, a)
	l.used = true
	l.busy++
	j.running[a.number] = a
	j.counters[t.phase.counter("Launched")]++
	if t.isLocalTo(l) {
		j.counters[localMaps]++
	}
	j.chart(a)

	order := &gofspb.Task{
		Job: j.spec.Id, Term: j.term.number, Attempt: a.number, Alone: a.alone,
		Index: t.index, Pieces: t.split.GetPieces(),
	}
	if t.split == nil {
		order.Sources = j.mapOutputs()
	}
	j.calls.Go(func() {
		result, err := j.carryOut(a, order)
		j.term.update(func() { j.settle(a, result, err) })
	})
}

func (j *job) mapOutputs() []*gofspb.MapOutputs {
	var all []*gofspb.MapOutputs
	byLink := map[*link]*gofspb.MapOutputs{}
	for _, t := range j.maps.tasks {
		l := t.winner.link
		outputs := byLink[l]
		if outputs == nil {
			outputs = &gofspb.MapOutputs{Node: l.id, Address: l.addr}
			byLink[l], all = outputs, append(all, outputs)
		}
		outputs.Maps, outputs.Attempts = append(outputs.Maps, t.index), append(outputs.Attempts, t.winner.number)
	}
	return all
}

// carryOut returns an error if the worker is at fault, and not the task.
func (j *job) carryOut(a *attempt, order *gofspb.Task) (*gofspb.TaskResult, error) {
	if err := a.link.open(); err != nil {
		return nil, err
	}
	result, err := rpc.RunTask.Call(j.ctx, a.link.client, order)
	if err != nil || result.Failure != "" || !j.claim(a) || !a.task.phase.writesParts {
		return result, err
	}
	select {
	case <-j.prepared:
	case <-j.ctx.Done():
		return nil, j.ctx.Err()
	}
	if err := j.out.accept(j.ctx, a); err != nil {
		result.Failure = err.Error()
	}
	return result, nil
}

// claim makes an attempt that has succeeded the only one at its task, unless
// another has got there first.
func (j *job) claim(a *attempt) (won bool) {
	j.term.mu.Lock()
	defer j.term.mu.Unlock()
	t := a.task
	if !slices.Contains(t.attempts, a) {
		return false
	}
	for _, rival := range t.attempts {
		if rival != a {
			j.counters[t.phase.counter("Killed")]++
			order := j.order()
			order.Attempt = rival.number
			// If the worker does not get this, the rival ends with the job.
			j.calls.Go(func() { _, _ = rpc.AbandonTask.Call(j.ctx, rival.link.client, order) })
		}
	}
	t.attempts, t.winner = []*attempt{a}, a
	return true
}

// settle acts on the outcome of an attempt.
func (j *job) settle(a *attempt, result *gofspb.TaskResult, err error) {
	t, l := a.task, a.link
	l.busy--
	wanted := slices.Contains(t.attempts, a)
	a.entry.EndMs, a.entry.Outcome = time.Now().UnixMilli(), gofspb.Timeline_Attempt_GIVEN_UP
	if j.ctx.Err() != nil {
		j.logs.add(a, "given up", result.GetStderr())
		return // it stays listed, to give a title to the log that its worker has
	}
	delete(j.running, a.number)
	t.attempts = slices.DeleteFunc(t.attempts, func(other *attempt) bool { return other == a })
	switch {
	case err != nil:
		a.entry.Outcome = gofspb.Timeline_Attempt_LOST
		j.loseWorker(l, err)
	case !wanted:
		j.logs.add(a, "given up", result.Stderr)
	case result.Failure == "":
		a.entry.Outcome = gofspb.Timeline_Attempt_SUCCEEDED
		j.succeed(a, result)
	case result.LostNode != "" && j.links[result.LostNode] != nil:
		a.entry.Outcome = gofspb.Timeline_Attempt_LOST
		j.loseOutput(j.links[result.LostNode], a.number, result.Failure)
	default:
		a.entry.Outcome = gofspb.Timeline_Attempt_FAILED
		j.fail(a, result)
	}
	if t.state == running && len(t.attempts) == 0 {
		t.winner = nil
		j.enqueue(t)
	}
	j.announce()
}

func (j *job) succeed(a *attempt, result *gofspb.TaskResult) {
	t := a.task
	if a.link.lost && !t.phase.writesParts {
		return // its output is lost with the worker
	}
	j.logs.add(a, "succeeded", result.Stderr)
	t.state, t.counters = done, result.Counters
	t.phase.done++
	t.phase.pace.add(a)
	j.stopIfDone()
	// This worker has the job's process and some of its data, so it is the first
	// to be offered what comes next.
	workers := j.term.workers
	i := slices.Index(workers, a.link.worker)
	workers[0], workers[i] = workers[i], workers[0]
}

func (j *job) stopIfDone() {
	last := &j.reduces
	if j.maps.writesParts {
		last = &j.maps
	}
	if last.done == len(last.tasks) {
		j.stop(errAllDone)
	}
}

// fail counts a failure against a task, and ends the job if that was its last chance.
func (j *job) fail(a *attempt, result *gofspb.TaskResult) {
	t := a.task
	t.failures++
	t.failedOn = append(t.failedOn, a.link)
	j.counters[t.phase.counter("Failed")]++
	j.logs.addFailure(a, result)
	switch {
	case result.Permanent:
		j.stop(&taskError{errors.New(result.Failure), a, result.Stderr})
	case t.failures >= t.phase.maxFailures:
		j.stop(&taskError{fmt.Errorf("%s failed on attempt %d of %[2]d: %s", t, t.failures, result.Failure), a, result.Stderr})
	}
}

// taskError is the failure of an attempt that has ended its job.
type taskError struct {
	error
	attempt *attempt
	stderr  []byte
}

// loseOutput reruns the maps that were done on l before a reduce attempt began.
func (j *job) loseOutput(l *link, before int32, failure string) {
	j.counters[failedShuffles]++
	for _, t := range j.maps.tasks {
		if t.hasOutputOn(l) && t.winner.number < before {
			t.failedOn = append(t.failedOn, l)
			if t.lostOutputs++; t.lostOutputs >= maxLostOutputs {
				j.stop(fmt.Errorf("the output of %s was lost %d times: %s", t, t.lostOutputs, failure))
			}
			j.redo(t)
		}
	}
}

func (j *job) redo(t *task) {
	t.phase.done--
	t.winner, t.counters = nil, nil
	j.enqueue(t)
}
