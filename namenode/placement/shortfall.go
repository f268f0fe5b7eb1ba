package placement

import (
	"sync"

	"gofs/proto/gofspb"
)

// shortfall counts the blocks that have too few good replicas.
type shortfall struct {
	underReplicated, corrupt, missing int64
}

func (p *patient) shortfall() shortfall {
	switch {
	case p == nil:
		return shortfall{}
	case p.readable() == 0 && len(p.bad) > 0:
		return shortfall{corrupt: 1, missing: 1}
	case p.readable() == 0:
		return shortfall{missing: 1}
	case len(p.usable) < p.want:
		return shortfall{underReplicated: 1}
	default:
		return shortfall{}
	}
}

func (s *shortfall) add(other shortfall, times int64) {
	s.underReplicated = max(0, s.underReplicated+times*other.underReplicated)
	s.corrupt = max(0, s.corrupt+times*other.corrupt)
	s.missing = max(0, s.missing+times*other.missing)
}

// progress is how far repair has come. A sweep counts afresh. Until the next,
// the counts follow what the rounds find and mend, and so may drift a little.
type progress struct {
	mu       sync.Mutex
	waiting  shortfall
	repaired int64
}

func (p *progress) found(found shortfall, afresh bool) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if afresh {
		p.waiting = shortfall{}
	}
	p.waiting.add(found, 1)
}

// settle takes a block out of the counts.
func (p *progress) settle(was shortfall, repaired bool) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.waiting.add(was, -1)
	if repaired {
		p.repaired++
	}
}

// Repair returns the blocks that wait for repair, and those that this keeper has mended.
func (k *Keeper) Repair() *gofspb.Repair {
	p := &k.progress
	p.mu.Lock()
	defer p.mu.Unlock()
	return &gofspb.Repair{UnderReplicated: p.waiting.underReplicated, Corrupt: p.waiting.corrupt, Missing: p.waiting.missing, Repaired: p.repaired}
}
