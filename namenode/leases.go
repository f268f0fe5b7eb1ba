package namenode

import (
	"context"
	"log/slog"
	"maps"
	"strconv"
	"sync"
	"time"

	"golang.org/x/sync/errgroup"
	"golang.org/x/sync/singleflight"

	"gofs/internal/config"
	"gofs/internal/ids"
	"gofs/internal/wire/auth"
	"gofs/namenode/namespace"
	"gofs/namenode/placement"
	"gofs/namenode/uptime"
	"gofs/proto/metapb"
)

const (
	leaseCheckInterval = 2 * time.Second
	recoveriesAtOnce   = 16
	// maxWriters bounds the table, since callers choose the names in it.
	maxWriters = 200_000
)

// leases knows when each writer last called, and closes the files of those who
// have gone. A new leader starts every writer's time afresh.
type leases struct {
	records    records
	keeper     *placement.Keeper
	log        *slog.Logger
	now        func() time.Duration
	soft, hard time.Duration
	// recoveries keeps two of one file from outbidding each other for ever.
	recoveries singleflight.Group

	mu      sync.Mutex
	began   time.Duration
	renewed map[leaseholder]time.Duration
}

type leaseholder struct{ user, writer string }

func (s *Server) newLeases(keeper *placement.Keeper) *leases {
	hard := config.LeaseHardLimit.Get(s.options.Settings)
	return &leases{
		records: s.records, keeper: keeper, log: s.log, now: s.clock.Now, began: s.clock.Now(),
		soft: min(config.LeaseSoftLimit.Get(s.options.Settings), hard), hard: hard,
		renewed: map[leaseholder]time.Duration{},
	}
}

func (l *leases) renew(user, writer string) {
	if !auth.IsName(writer) {
		return // it can hold no lease
	}
	l.mu.Lock()
	defer l.mu.Unlock()
	if len(l.renewed) >= maxWriters {
		clear(l.renewed) // as after an election, leases then last longer, never shorter
		l.began = l.now()
	}
	l.renewed[leaseholder{user, writer}] = l.now()
}

// expired says whether a file is open, and its writer silent for over limit or gone.
func (l *leases) expired(inode *metapb.Inode, limit time.Duration) bool {
	lease := inode.GetFile().GetLease()
	if lease == nil {
		return false
	}
	l.mu.Lock()
	defer l.mu.Unlock()
	return lease.Writer == "" || l.now()-max(l.began, l.renewed[leaseholder{lease.User, lease.Writer}]) > limit
}

func (l *leases) mayBeTaken(inode *metapb.Inode) bool { return l.expired(inode, l.soft) }

// recover takes a file from its writer and closes it. If that fails the file
// stays marked, and each check tries again.
func (l *leases) recover(ctx context.Context, file *metapb.Inode) {
	_, err, _ := l.recoveries.Do(strconv.FormatInt(file.Id, 10), func() (any, error) {
		return nil, l.keeper.Recover(ctx, ids.Inode(file.Id), file.File.Lease.Writer)
	})
	if err != nil && ctx.Err() == nil {
		l.log.Warn("cannot yet close a file whose writer has gone", "name", file.Name, "inode", file.Id, "error", err)
	}
}

func (l *leases) run(ctx context.Context) {
	uptime.Every(ctx, min(leaseCheckInterval, l.hard/4), func() {
		var recovering errgroup.Group
		recovering.SetLimit(recoveriesAtOnce)
		for _, file := range l.check() {
			recovering.Go(func() error {
				l.recover(ctx, file)
				return nil
			})
		}
		_ = recovering.Wait()
	})
}

// check returns the files past the hard limit, and forgets writers with none open.
func (l *leases) check() (abandoned []*metapb.Inode) {
	holding := map[leaseholder]bool{}
	err := l.records.Peek(func(view *namespace.View) {
		for file := range view.OpenFiles() {
			holding[leaseholder{file.File.Lease.User, file.File.Lease.Writer}] = true
			if l.expired(file, l.hard) {
				abandoned = append(abandoned, file)
			}
		}
	})
	if err == nil {
		l.mu.Lock()
		defer l.mu.Unlock()
		// A recent caller's first file may be on its way through the log.
		maps.DeleteFunc(l.renewed, func(holder leaseholder, at time.Duration) bool { return !holding[holder] && l.now()-at > l.soft })
	}
	return abandoned
}
