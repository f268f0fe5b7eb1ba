package raftlog

import (
	"bytes"
	"errors"
	"fmt"
	"math/rand/v2"
	"slices"

	"github.com/hashicorp/raft"
	"pgregory.net/rapid"

	"gofs/internal/vfs"
)

var (
	tinySizes = sizes{small: 1024, large: 4096}
	voteKey   = []byte("vote")
)

// model is what a log should hold.
type model struct {
	entries []*raft.Log
	// The entries before needed are in a snapshot, and may be gone.
	needed uint64
	vote   uint64
}

// next is the index that raft would append at.
func (m model) next() uint64 {
	if len(m.entries) == 0 {
		return m.needed
	}
	return max(m.needed, m.entries[len(m.entries)-1].Index+1)
}

func (m model) without(from uint64) model {
	m.entries = slices.DeleteFunc(slices.Clone(m.entries), func(e *raft.Log) bool { return e.Index >= from })
	return m
}

func sameEntry(a, b *raft.Log) bool {
	return a.Index == b.Index && a.Term == b.Term && a.Type == b.Type && bytes.Equal(a.Data, b.Data)
}

func (m model) allows(found []*raft.Log, vote uint64) bool {
	gone := len(m.entries) - len(found)
	return vote == m.vote && gone >= 0 && (gone == 0 || m.entries[gone-1].Index < m.needed) &&
		slices.EqualFunc(m.entries[gone:], found, sameEntry)
}

func readAll(l *Log) (entries []*raft.Log, err error) {
	first, last := l.bounds()
	for index := first; index <= last && index != 0; index++ {
		entry := new(raft.Log)
		if err := l.GetLog(index, entry); err != nil {
			return nil, err
		}
		entries = append(entries, entry)
	}
	return entries, nil
}

// subject is a log and the states that it may be in: one, until a change fails.
type subject struct {
	log    *Log
	states []model
	random *rand.ChaCha8
}

func newSubject() *subject {
	return &subject{states: []model{{needed: 2}}, random: rand.NewChaCha8([32]byte{})}
}

// open starts the log as [Open] does, but with no lock and no background.
func (s *subject) open(fs vfs.FS, dir string) error {
	s.log = newLog(fs, dir, tinySizes)
	if err := vfs.EnsureDir(fs, dir); err != nil {
		return err
	}
	return s.log.resume(s.states[0].needed)
}

// check compares the log with the states, and keeps the one that it is in.
func (s *subject) check() error {
	found, err := readAll(s.log)
	if err != nil {
		return err
	}
	vote, _ := s.log.GetUint64(voteKey)
	i := slices.IndexFunc(s.states, func(m model) bool { return m.allows(found, vote) })
	if i < 0 {
		first, last := s.log.bounds()
		m := s.states[0]
		return fmt.Errorf("promised entries %d to %d and vote %d; found %d to %d and vote %d, or other bytes",
			m.needed, m.next()-1, m.vote, first, last, vote)
	}
	s.states = []model{s.states[i]}
	return nil
}

// outcome records a change, which leads through the given states.
func (s *subject) outcome(err error, through ...model) error {
	if err == nil {
		s.states = through[len(through)-1:]
	} else {
		s.states = append(slices.Clone(s.states), through...)
	}
	return err
}

// step is one thing that raft does to its log.
type step struct {
	action string
	n      int
}

var anyStep = rapid.Custom(func(t *rapid.T) step {
	actions := []string{"append", "append", "append", "replace", "drop", "snapshot", "gap", "vote", "tend", "tend"}
	return step{rapid.SampledFrom(actions).Draw(t, "action"), rapid.IntRange(0, 2500).Draw(t, "n")}
})

func (s *subject) take(step step) error {
	m := s.states[0]
	first, last := s.log.bounds()
	uncovered := m.needed + uint64(step.n)%(m.next()-m.needed+1)
	switch step.action {
	case "append":
		return s.store(m.next(), step.n)
	case "replace":
		return s.store(uncovered, step.n)
	case "drop":
		if uncovered > last {
			return nil
		}
		return s.outcome(s.log.DeleteRange(uncovered, last), m.without(uncovered))
	case "snapshot":
		m.needed = uncovered
		s.states = []model{m}
		return s.log.DeleteRange(first, min(m.needed-1, last))
	case "gap":
		m.needed = m.next() + 1 + uint64(step.n)
		s.states = []model{m}
		return nil
	case "vote":
		m.vote++
		return s.outcome(s.log.SetUint64(voteKey, m.vote), m)
	default:
		s.log.mu.Lock()
		defer s.log.mu.Unlock()
		for s.log.broken == nil && s.log.tend() {
			continue
		}
		return s.log.broken
	}
}

// store writes up to three entries with about size bytes in all.
func (s *subject) store(first uint64, size int) error {
	var entries []*raft.Log
	for i := range 1 + size%3 {
		entry := &raft.Log{Index: first + uint64(i), Term: s.random.Uint64(), Type: raft.LogType(i), Data: make([]byte, size/(1+size%3))}
		_, _ = s.random.Read(entry.Data)
		entries = append(entries, entry)
	}
	cut := s.states[0].without(first)
	if n := len(cut.entries); n > 0 && cut.entries[n-1].Index+1 < first {
		cut.entries = nil
	}
	whole := cut
	whole.entries = slices.Concat(cut.entries, entries)
	return s.outcome(s.log.StoreLogs(entries), cut, whole)
}

// run takes steps until one fails. Its own error is for a log that then takes more.
func (s *subject) run(steps []step) error {
	for _, step := range steps {
		if s.take(step) != nil {
			if s.log.SetUint64(voteKey, 0) == nil {
				return errors.New("the log took a write after one had failed")
			}
			return nil
		}
	}
	return nil
}
