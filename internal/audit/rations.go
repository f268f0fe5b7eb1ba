package audit

import (
	"strconv"
	"sync"
	"time"

	"gofs/internal/wire/auth"
)

const rationPeriod = time.Minute

// ration is how many sources of one kind are told apart in a period, and how many
// lines each gets. All further sources count as one.
type ration struct{ sources, lines int }

var (
	userRation     = ration{sources: 256, lines: 100}
	strangerRation = ration{sources: 16, lines: 10}
)

// source is where refusals come from. A stranger has no user.
type source struct {
	user, from string
	rank       auth.Rank
}

func sourceOf(e *Event) source {
	if e.Peer.Rank < auth.User { // it could give a new name each time
		return source{from: e.From}
	}
	return source{e.Peer.User, e.From, e.Peer.Rank}
}

// rations decides which refusals get a line. The rest are counted, and each
// source's count gets a line when the period ends.
type rations struct {
	summarize func(*Event)

	mu               sync.Mutex
	users, strangers map[source]int // nil between periods
	end              *time.Timer
}

func (r *rations) allow(s source) bool {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.users == nil {
		r.users, r.strangers = map[source]int{}, map[source]int{}
		r.end = time.AfterFunc(rationPeriod, r.endPeriod)
	}
	seen, ration := r.users, userRation
	if s.rank < auth.User {
		seen, ration = r.strangers, strangerRation
	}
	if seen[s] == 0 && len(seen) >= ration.sources {
		s = source{}
	}
	seen[s]++
	return seen[s] <= ration.lines
}

func (r *rations) endPeriod() {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.users == nil {
		return
	}
	r.end.Stop()
	for ration, seen := range map[ration]map[source]int{userRation: r.users, strangerRation: r.strangers} {
		for s, count := range seen {
			if count > ration.lines {
				r.summarize(&Event{
					Op: "skipped", Peer: auth.Peer{Rank: s.rank, User: s.user}, From: s.from, Result: Refused,
					Details: []Detail{{"count", strconv.Itoa(count - ration.lines)}},
				})
			}
		}
	}
	r.users, r.strangers = nil, nil
}
