package placement

import (
	"context"
	"errors"
	"fmt"
	"iter"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"golang.org/x/sync/errgroup"

	"gofs/internal/config"
	"gofs/internal/ids"
	"gofs/namenode/namespace"
)

const (
	// scanAtOnce is how many blocks are read from one pinned state.
	scanAtOnce = 1000
	// A sweep also finds what no event announces, such as room on a full node.
	minSweepInterval = 10 * time.Second
	maxSweepInterval = 10 * time.Minute
	// sweepDutyCycle keeps sweeps over hopeless blocks to a share of the time.
	sweepDutyCycle = 20
)

// repairer finds the blocks that need mending. Most rounds look only at the new
// end of the repair queue. A sweep, made whenever a datanode comes or goes,
// looks at the whole queue and at every block on a lost or retiring storage.
type repairer struct {
	*Keeper
	cursor    uint64 // the queue has been seen up to here
	topology  string // as it was at the last sweep
	nextSweep time.Time
}

func (r *repairer) round(ctx context.Context) {
	began, topology := time.Now(), r.describeTopology()
	reshaped := topology != r.topology
	sweep := reshaped || began.After(r.nextSweep)
	if sweep {
		r.cursor, r.topology = 0, topology
	}

	from := r.cursor
	// Later entries are left to the next round, so that every pass sees the same.
	_ = r.records.Peek(func(view *namespace.View) { r.cursor = view.Superblock().NextRepair }) // fails only at shutdown
	patients := r.patients(ctx, from, sweep)
	var found shortfall
	var anyFound bool
	for patient := range patients {
		found.add(patient.shortfall(), 1)
		anyFound = true
	}
	r.progress.found(found, sweep)
	var failure error
	if anyFound {
		failure = r.mendAll(ctx, patients)
	}

	if sweep {
		r.nextSweep = time.Now().Add(min(max(sweepDutyCycle*time.Since(began), minSweepInterval), maxSweepInterval))
		if reshaped && found != (shortfall{}) {
			r.nextSweep = time.Now().Add(retryPause) // what was in the way may have gone by then
		}
	}
	if failure != nil && ctx.Err() == nil {
		if !errors.Is(failure, errNotYet) {
			r.log.Warn("a repair failed and will be tried again", "error", failure)
		}
		if soon := time.Now().Add(retryPause); soon.Before(r.nextSweep) {
			r.nextSweep = soon
		}
	}
}

// mendAll takes a step for each patient, and returns one of the failures.
func (r *repairer) mendAll(ctx context.Context, patients iter.Seq[*patient]) error {
	var mending errgroup.Group
	mending.SetLimit(max(1, r.registry.Count()) * config.RepairStreams.Get(r.settings))
	var failure atomic.Pointer[error]
	var inHand sync.Map
	// The first pass takes the blocks that one more failure would lose.
	for _, urgent := range []bool{true, false} {
		for patient := range patients {
			if urgent != (patient.readable() <= 1) {
				continue
			}
			if _, taken := inHand.LoadOrStore(patient.id(), true); taken {
				continue
			}
			mending.Go(func() error {
				defer inHand.Delete(patient.id())
				if err := r.mend(ctx, patient.id()); err != nil {
					failure.Store(new(fmt.Errorf("%s: %w", patient.id(), err)))
				}
				r.recount(patient)
				return nil
			})
		}
	}
	_ = mending.Wait()
	if err := failure.Load(); err != nil {
		return *err
	}
	return nil
}

// recount takes a patient out of the counts if it is well, or if it has been
// queued again, so that the next round will count it.
func (r *repairer) recount(before *patient) {
	was := before.shortfall()
	if was == (shortfall{}) {
		return
	}
	var after *patient
	_ = r.records.Peek(func(view *namespace.View) { after = r.examine(view, before.id()) }) // fails only at shutdown
	if well := after.shortfall() == (shortfall{}); well || after.block.Repair >= r.cursor {
		r.progress.settle(was, well && after != nil)
	}
}

// describeTopology returns text that changes whenever a storage's health does.
func (r *repairer) describeTopology() string {
	var text strings.Builder
	for _, status := range r.registry.Status() {
		for _, holder := range r.registry.HoldersOn(status.Node.Id) {
			fmt.Fprintln(&text, uint64(holder.Storage), holder.Health, holder.Retiring)
		}
	}
	return text.String()
}

// patients yields the queue from a position on, and in a sweep the blocks of
// lost storages. It stops early if the topology changes, since what is most
// urgent has then changed too.
func (r *repairer) patients(ctx context.Context, from uint64, sweep bool) iter.Seq[*patient] {
	return func(yield func(*patient) bool) {
		scans := []scan{r.scanQueue(from)}
		if sweep {
			scans = append(scans, r.scanLostStorages()...)
		}
		for _, scan := range scans {
			for more := true; more; {
				var page []*patient
				if r.records.Peek(func(view *namespace.View) { page, more = scan(view) }) != nil {
					return
				}
				for _, patient := range page {
					if ctx.Err() != nil || !yield(patient) {
						return
					}
				}
				if more && r.describeTopology() != r.topology {
					return
				}
			}
		}
	}
}

// scan returns its next page each time that it is called.
type scan func(*namespace.View) (page []*patient, more bool)

func (r *repairer) scanQueue(from uint64) scan {
	return func(view *namespace.View) (page []*patient, more bool) {
		for position, id := range view.Repairs(from) {
			if position >= r.cursor {
				break
			}
			from = position + 1
			if page = append(page, r.examine(view, id)); len(page) == scanAtOnce {
				return page, true
			}
		}
		return page, false
	}
}

func (r *repairer) scanLostStorages() (scans []scan) {
	var inUse []ids.Storage
	_ = r.records.Peek(func(view *namespace.View) { inUse = view.StoragesInUse() }) // fails only at shutdown
	for _, storage := range inUse {
		if !r.registry.Holders(uint64(storage))[0].counts() {
			// Each block comes up once: in the queue, or under its first lost storage.
			scans = append(scans, r.scanStorage(storage, func(p *patient) bool {
				return p.block.Repair == 0 && len(p.lost) > 0 && p.lost[0].Storage == storage
			}))
		}
	}
	return scans
}

func (k *Keeper) scanStorage(storage ids.Storage, wanted func(*patient) bool) scan {
	var from ids.Block
	return func(view *namespace.View) (page []*patient, more bool) {
		seen := 0
		for id := range view.BlocksOn(storage, from) {
			from = id + 1
			if p := k.examine(view, id); p != nil && wanted(p) {
				page = append(page, p)
			}
			if seen++; seen == scanAtOnce {
				return page, true
			}
		}
		return page, false
	}
}
