package submit

import (
	"context"
	"fmt"
	"slices"

	"gofs/client"
	"gofs/internal/compression"
	"gofs/internal/config"
	"gofs/internal/wire/rpc"
	"gofs/proto/gofspb"
)

const (
	// Files of up to smallFile bytes share splits, up to a cost of sharedCost.
	// A file costs its length, and openCost more for being opened.
	smallFile  = 8 << 20
	sharedCost = 32 << 20
	openCost   = 64 << 10
	// pathCost keeps a split of files with long paths within one message.
	pathCost = 64
)

var errTooManyMaps = fmt.Errorf("the job would have over %d map tasks; raise %s, or use larger blocks or less input",
	rpc.MaxMaps, config.MaxSplitSize.Name)

// splitInputs cuts files into splits, as the job's input format has it.
func splitInputs(ctx context.Context, c *client.Client, files []inputFile, settings config.Config) ([]*gofspb.Split, error) {
	format := config.InputFormatOf(settings)
	if format == config.NLineInput {
		return planByLines(ctx, c, files, settings)
	}
	return plan(files, config.MaxSplitSize.Get(settings), format == config.CombinedInput)
}

// planner cuts files into splits.
type planner struct {
	maxSize int64
	splits  []*gofspb.Split
	shared  map[string]*sharedSplit // the one that is being filled, by datanode
}

type sharedSplit struct {
	*gofspb.Split
	size, cost int64
}

// plan gives each block a split, or several if it is over maxSize. A compressed
// file stays whole, and small files on one datanode go together if combine is set.
func plan(files []inputFile, maxSize int64, combine bool) ([]*gofspb.Split, error) {
	p := &planner{maxSize: maxSize, shared: map[string]*sharedSplit{}}
	for _, file := range files {
		switch {
		case file.length == 0:
		case combine && len(file.blocks) == 1 && file.length <= min(smallFile, maxSize):
			p.share(file)
		case len(file.blocks) == 0 || compression.BySuffix(file.path) != nil:
			p.add(file.piece(0, file.length), holders(file.blocks))
		default:
			p.cut(file)
		}
		if len(p.splits) > rpc.MaxMaps {
			return nil, errTooManyMaps
		}
	}
	return p.splits, nil
}

func (f inputFile) piece(start, end int64) *gofspb.Piece {
	return &gofspb.Piece{Input: f.input, Path: f.path, Inode: f.inode, FileLength: f.length, Start: start, End: end}
}

func (p *planner) add(piece *gofspb.Piece, holders []string) *gofspb.Split {
	split := &gofspb.Split{Pieces: []*gofspb.Piece{piece}, Holders: holders}
	p.splits = append(p.splits, split)
	return split
}

func (p *planner) cut(file inputFile) {
	for i, block := range file.blocks {
		end := file.length // the last block may have grown since it was listed
		if i+1 < len(file.blocks) {
			end = min(end, file.blocks[i+1].Offset)
		}
		nodes := holders(file.blocks[i : i+1])
		for start := block.Offset; start < end && len(p.splits) <= rpc.MaxMaps; {
			size := min(p.maxSize, end-start)
			p.add(file.piece(start, start+size), nodes)
			start += size
		}
	}
}

func (p *planner) share(file inputFile) {
	piece, nodes := file.piece(0, file.length), holders(file.blocks)
	cost := file.length + openCost + pathCost*int64(len(file.path))
	for _, node := range nodes {
		if s := p.shared[node]; s != nil && s.cost+cost <= sharedCost && s.size+file.length <= p.maxSize {
			s.Pieces, s.Holders = append(s.Pieces, piece), intersect(s.Holders, nodes)
			s.size, s.cost = s.size+file.length, s.cost+cost
			return
		}
	}
	split := p.add(piece, nodes)
	if len(nodes) > 0 {
		p.shared[nodes[0]] = &sharedSplit{Split: split, size: file.length, cost: cost}
	}
}

// holders returns the datanodes that have every one of the blocks.
func holders(blocks []client.BlockLocation) []string {
	var all []string
	for i, block := range blocks {
		var nodes []string
		for _, replica := range block.Replicas {
			nodes = append(nodes, replica.DatanodeID)
		}
		if i > 0 {
			nodes = intersect(nodes, all)
		}
		all = nodes
	}
	return all
}

// intersect removes from a what is not in b.
func intersect(a, b []string) []string {
	return slices.DeleteFunc(a, func(node string) bool { return !slices.Contains(b, node) })
}
