package submit

import (
	"context"
	"fmt"
	"sort"

	"gofs/client"
	"gofs/internal/config"
	"gofs/internal/engine/lines"
	"gofs/internal/ids"
	"gofs/internal/wire/rpc"
	"gofs/proto/gofspb"
)

// planByLines gives each map a set number of lines of one file. To find them it
// reads all the input, so it suits short lists of long chores.
func planByLines(ctx context.Context, c *client.Client, files []inputFile, settings config.Config) ([]*gofspb.Split, error) {
	var splits []*gofspb.Split
	buf := make([]byte, lines.BufferSize)
	for _, file := range files {
		pieces, err := cutByLines(ctx, c, file, settings, buf)
		if err != nil {
			return nil, fmt.Errorf("input %s: %w", file.path, err)
		}
		for _, piece := range pieces {
			splits = append(splits, &gofspb.Split{Pieces: []*gofspb.Piece{piece}, Holders: file.holdersAt(piece.Start)})
		}
		if len(splits) > rpc.MaxMaps {
			return nil, fmt.Errorf("the job would have over %d map tasks; raise %s", rpc.MaxMaps, config.LinesPerMap.Name)
		}
	}
	return splits, nil
}

// cutByLines stops early once it has more pieces than a job may have.
func cutByLines(ctx context.Context, c *client.Client, file inputFile, settings config.Config, buf []byte) ([]*gofspb.Piece, error) {
	opened, err := c.Open(ctx, ids.Inode(file.inode).Path())
	if err != nil {
		return nil, err
	}
	defer func() { _ = opened.Close() }() // it is only read
	r, err := lines.Open(opened, file.piece(0, file.length), config.MaxLineLength.Get(settings), buf)
	if err != nil {
		return nil, err
	}
	defer r.Close()

	var pieces []*gofspb.Piece
	perMap := int64(config.LinesPerMap.Get(settings))
	for _, more := r.Next(); more && len(pieces) <= rpc.MaxMaps; _, more = r.Next() {
		before := r.Number() - 1
		if before%perMap != 0 {
			continue
		}
		piece := file.piece(0, file.length)
		if before > 0 {
			if r.IsWhole() {
				return nil, fmt.Errorf("it has over %d lines, and %s cannot split a file that is compressed or in UTF-16", perMap, config.NLineInput)
			}
			piece.Start, piece.LinesBefore = r.Offset()-1, before
			pieces[len(pieces)-1].End = piece.Start
		}
		pieces = append(pieces, piece)
	}
	if r.Err() != nil {
		return nil, fmt.Errorf("line %d: %w", r.Number(), r.Err())
	}
	return pieces, nil
}

// holdersAt returns the datanodes that have the block with a given byte.
func (f inputFile) holdersAt(offset int64) []string {
	after := sort.Search(len(f.blocks), func(i int) bool { return f.blocks[i].Offset > offset })
	return holders(f.blocks[max(after-1, 0):after])
}
