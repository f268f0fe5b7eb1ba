package namenode

import (
	"strconv"
	"testing"
	"time"

	"gofs/proto/metapb"
)

func TestAFloodOfWritersIsForgottenAndEndsNoLease(t *testing.T) {
	now := time.Hour
	l := &leases{now: func() time.Duration { return now }, soft: time.Minute, renewed: map[leaseholder]time.Duration{}}
	file := &metapb.Inode{File: &metapb.File{Lease: &metapb.Lease{User: "ann", Writer: "hers"}}}
	l.renew("ann", "hers")
	for i := range maxWriters + 1 {
		l.renew("bob", strconv.Itoa(i))
	}
	if len(l.renewed) > maxWriters || l.mayBeTaken(file) {
		t.Errorf("%d writers are remembered, and the lease may be taken: %v", len(l.renewed), l.mayBeTaken(file))
	}
	if now += 2 * time.Minute; !l.mayBeTaken(file) {
		t.Error("the lease never ends")
	}
}
