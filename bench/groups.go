package main

import (
	"bytes"
	"context"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"time"

	"gofs/internal/peers"
)

// groups are the IDs of process groups that this program started.
type groups []int

// processes is a service whose processes may simply be killed.
type processes []*peers.Process

func (p processes) groups() (g groups) {
	for _, process := range p {
		g = append(g, process.PID())
	}
	return g
}

func (p processes) stop() error { //nolint:unparam // it makes a service of what embeds it
	for _, process := range p {
		process.Stop()
	}
	return nil
}

func (g groups) signal(signal syscall.Signal) {
	for _, id := range g {
		_ = syscall.Kill(-id, signal) // a server that has died fails its next round
	}
}

// usage adds up the groups' CPU time and resident memory.
func (g groups) usage() (cpu time.Duration, resident int64) {
	// The places in /proc/PID/stat, counted from the end of the program's name.
	const group, userTicks, systemTicks, residentPages, tick = 2, 11, 12, 21, 10 * time.Millisecond
	names, _ := filepath.Glob("/proc/[0-9]*/stat") // fails only for a malformed pattern
	for _, name := range names {
		stat, err := os.ReadFile(name)
		fields := strings.Fields(string(stat[bytes.LastIndexByte(stat, ')')+1:]))
		if err != nil || len(fields) <= residentPages {
			continue // it has ended
		}
		number := func(place int) int {
			n, _ := strconv.Atoi(fields[place])
			return n
		}
		if slices.Contains(g, number(group)) {
			cpu += time.Duration(number(userTicks)+number(systemTicks)) * tick
			resident += int64(number(residentPages) * os.Getpagesize())
		}
	}
	return cpu, resident
}

// awaitQuiet returns when the groups use no more than a tenth of a core, or have had
// long enough.
func (g groups) awaitQuiet(ctx context.Context) {
	const window, longest = 200 * time.Millisecond, 10 * time.Second
	before, _ := g.usage()
	for start := time.Now(); len(g) > 0 && ctx.Err() == nil && time.Since(start) < longest; {
		time.Sleep(window)
		after, _ := g.usage()
		if after-before <= window/10 {
			return
		}
		before = after
	}
}
