package main

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"gofs/internal/workload"
)

// devNull spares a timed command the cost of a pipe.
var devNull, _ = os.OpenFile(os.DevNull, os.O_WRONLY, 0)

// tool moves whole files to and from a cluster.
type tool struct {
	name string
	put  func(ctx context.Context, v *visit, local, remote string) error
	// cat drops the bytes if w is nil.
	cat func(ctx context.Context, v *visit, remote string, w io.Writer) error
}

// shell is a cluster's own, with flags for -put.
func shell(putFlags ...string) tool {
	return tool{
		name: strings.Join(append([]string{"shell"}, putFlags...), " "),
		put: func(ctx context.Context, v *visit, local, remote string) error {
			return v.run(ctx, nil, slices.Concat([]string{"-put"}, putFlags, []string{local, remote})...)
		},
		cat: func(ctx context.Context, v *visit, remote string, w io.Writer) error {
			return v.run(ctx, w, "-cat", remote)
		},
	}
}

var stockTool = tool{
	name: stockDriver.name,
	put: func(ctx context.Context, v *visit, local, remote string) error {
		callers, err := stockDriver.callers(v, 1)
		if err != nil {
			return err
		}
		return workload.Upload(ctx, callers[0], remote, fileSource(local))
	},
	cat: func(ctx context.Context, v *visit, remote string, w io.Writer) error {
		callers, err := stockDriver.callers(v, 1)
		if err != nil {
			return err
		}
		return workload.Remote(ctx, callers[0], remote)(cmp.Or(w, io.Discard))
	},
}

// putting times the upload of a local file or tree, and reads it all back.
func putting(s side, tool tool, input func(*turn) (string, error)) entrant {
	return visiting(s, tool.name, func(ctx context.Context, t *turn, v *visit) (float64, error) {
		local, err := input(t)
		if err != nil {
			return 0, err
		}
		remote, err := v.vacant(ctx)
		if err != nil {
			return 0, err
		}
		seconds, err := t.time(ctx, func() error { return tool.put(ctx, v, local, remote) })
		if err != nil {
			return 0, err
		}
		return seconds, v.compareTree(ctx, remote, local)
	})
}

// compareTree fails unless each local file has a copy, with a replica on every datanode.
func (v *visit) compareTree(ctx context.Context, remote, local string) error {
	return filepath.WalkDir(local, func(name string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() {
			return err
		}
		copied := remote + strings.TrimPrefix(name, local)
		if err := workload.Compare(workload.Remote(ctx, v.files, copied), fileSource(name)); err != nil {
			return fmt.Errorf("%s: %w", copied, err)
		}
		return poll(ctx, func() error { // HDFS hears of the last replicas later
			blocks, err := v.client.BlockLocations(ctx, copied)
			for _, block := range blocks {
				if len(block.Replicas) != datanodes {
					return fmt.Errorf("a block of %s has %d replicas", copied, len(block.Replicas))
				}
			}
			return err
		})
	})
}

// catting times the reading of the large file, and then reads it again to check it.
func catting(s side, tool tool) entrant {
	return visiting(s, tool.name, func(ctx context.Context, t *turn, v *visit) (float64, error) {
		remote, err := v.upload(ctx, blob)
		if err != nil {
			return 0, err
		}
		seconds, err := t.time(ctx, func() error { return tool.cat(ctx, v, remote, nil) })
		if err != nil {
			return 0, err
		}
		again := func(w io.Writer) error { return tool.cat(ctx, v, remote, w) }
		return seconds, workload.Compare(again, blob.source(t.scaled(blob.size)))
	})
}

// listing times -ls of ten files. A round is the mean of as many commands as fit in half a second.
func listing(s side) entrant {
	return visiting(s, "shell", func(ctx context.Context, t *turn, v *visit) (float64, error) {
		var names []string
		for i := range 10 {
			names = append(names, path.Join(v.dir, fmt.Sprint("file", i)))
			if err := v.client.WriteFile(ctx, names[i], nil); err != nil {
				return 0, err
			}
		}
		t.settle(ctx)
		result, err := workload.Each(ctx, []*visit{v}, int(t.scaled(1000)), time.Second/2, func(v *visit, _ int) error {
			var out strings.Builder
			err := v.run(ctx, &out, "-ls", v.dir)
			if err == nil && slices.ContainsFunc(names, func(name string) bool { return !strings.Contains(out.String(), name+"\n") }) {
				return fmt.Errorf("a file is missing from:\n%s", &out)
			}
			return err
		})
		return 1 / result.PerSecond(), err
	})
}
