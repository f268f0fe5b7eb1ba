package client

import (
	"context"
	"errors"
	"fmt"
	"math"
	"net"
	"sort"
	"strconv"
	"sync"

	"gofs/internal/fserr"
	"gofs/internal/ids"
	"gofs/internal/wire/ipc"
	"gofs/internal/wire/rpc"
	"gofs/internal/wire/transfer"
	"gofs/proto/hadooppb"
)

// windowBlocks is about how many blocks one call asks the namenode to locate.
const windowBlocks = 256

// blockMap knows where the blocks of an open file are. It asks by inode, so
// that a rename does not disturb it. It is safe for concurrent use.
type blockMap struct {
	client *Client
	info   *FileInfo
	size   int64 // as it was when the file was opened
	open   bool  // it had a writer then

	mu     sync.Mutex
	window []block // consecutive blocks
}

// block is a block with the range of the file that it holds.
type block struct {
	*hadooppb.LocatedBlock
	start, end int64
}

func wholeBlock(located *hadooppb.LocatedBlock) block {
	return block{located, located.GetOffset(), located.GetOffset() + located.Block.GetLength()}
}

func (b block) id() ids.Block { return ids.Block(b.Block.GetId()) }

// locateFile returns the map of the file at path, checking the right to read it.
func (c *Client) locateFile(ctx context.Context, path string) (*blockMap, error) {
	info, err := c.statWithLocations(ctx, path)
	if err != nil {
		return nil, err
	}
	if info.IsDir() {
		return nil, fserr.At(fserr.IsDirectory, path)
	}
	m := &blockMap{client: c, info: info}
	locations := info.status.Locations
	info.status.Locations = nil // the map's window moves on, while the info stays
	if locations == nil {
		if locations, err = m.fetch(ctx, 0); err != nil {
			return nil, err
		}
	}
	m.size, m.open = locations.GetFileLength(), locations.GetOpen()
	if last := locations.Last; last != nil && !locations.GetLastComplete() {
		visible, err := c.visibleLength(ctx, last)
		if err != nil {
			return nil, err
		}
		m.size = last.GetOffset() + visible
	}
	info.status.Length = &m.size
	m.window = m.blocksOf(locations)
	return m, nil
}

// statWithLocations saves a call on gofs. On HDFS it leaves the locations out:
// Hadoop 2 lacks the call, and Hadoop 3 does not check the right to read in it.
func (c *Client) statWithLocations(ctx context.Context, path string) (*FileInfo, error) {
	if !c.isGofs.Load() {
		return c.stat(ctx, path)
	}
	reply, err := rpc.GetLocatedFileInfo.Call(ctx, c.namenode, &hadooppb.LocatedStatusRequest{Path: &path, WithTokens: new(true)})
	switch {
	case err != nil:
		return nil, err
	case reply.Status == nil:
		return nil, fserr.At(fserr.NotFound, path)
	default:
		return newFileInfo(path, reply.Status), nil
	}
}

func (m *blockMap) fetch(ctx context.Context, offset int64) (*hadooppb.LocatedBlocks, error) {
	path := ids.Inode(m.info.ID()).Path()
	length := min(m.info.BlockSize(), (math.MaxInt64-offset)/windowBlocks) * windowBlocks
	reply, err := rpc.GetBlockLocations.Call(ctx, m.client.namenode, &hadooppb.LocationsRequest{Path: &path, Offset: &offset, Length: &length})
	if errors.Is(err, fserr.NotFound) || err == nil && reply.Locations == nil {
		return nil, fserr.New(fserr.NotFound, "the file has been removed or replaced since it was opened")
	}
	return reply.GetLocations(), err
}

// blocksOf cuts locations to the file's size. The namenode does not know the
// length of a block that is being written, so that one takes all the rest.
func (m *blockMap) blocksOf(locations *hadooppb.LocatedBlocks) []block {
	growing := locations.Last
	if locations.GetLastComplete() {
		growing = nil
	}
	blocks := make([]block, 0, len(locations.Blocks)+1)
	for _, located := range locations.Blocks {
		if growing == nil || located.Block.GetId() != growing.Block.GetId() {
			b := wholeBlock(located)
			b.end = min(b.end, m.size)
			blocks = append(blocks, b)
		}
	}
	if growing != nil {
		blocks = append(blocks, block{growing, growing.GetOffset(), m.size})
	}
	return blocks
}

// at returns the block that holds the byte at offset.
func (m *blockMap) at(ctx context.Context, offset int64) (block, error) {
	m.mu.Lock()
	window := m.window
	m.mu.Unlock()
	if found, ok := search(window, offset); ok {
		return found, nil
	}
	return m.refresh(ctx, offset)
}

// refresh is at, with the namenode's latest word.
func (m *blockMap) refresh(ctx context.Context, offset int64) (block, error) {
	locations, err := m.fetch(ctx, offset)
	if err != nil {
		return block{}, err
	}
	window := m.blocksOf(locations)
	found, ok := search(window, offset)
	if !ok {
		return block{}, errors.New("the file has been truncated since it was opened")
	}
	m.mu.Lock()
	defer m.mu.Unlock()
	m.window = window
	return found, nil
}

// search goes by each block's own range, since any block may be short.
func search(blocks []block, offset int64) (block, bool) {
	i := sort.Search(len(blocks), func(i int) bool { return blocks[i].end > offset })
	if i == len(blocks) || blocks[i].start > offset {
		return block{}, false
	}
	return blocks[i], true
}

// visibleLength asks the pipeline of an unfinished block how much can be read.
func (c *Client) visibleLength(ctx context.Context, last *hadooppb.LocatedBlock) (int64, error) {
	var failure error
	for _, node := range last.Locations {
		length, err := c.askVisibleLength(ctx, node.Id, last)
		if err == nil {
			return length, nil
		}
		if !errors.Is(err, fserr.ReplicaNotFound) {
			failure = datanodeFailure(&transfer.NodeError{Addr: transfer.Addr(node.Id), Err: err})
		}
	}
	if err := c.interruption(ctx); err != nil {
		return 0, err
	}
	if failure != nil {
		return 0, fmt.Errorf("%w %s, which is being written: %w", ErrMissingBlock, ids.Block(last.Block.GetId()), failure)
	}
	return last.Block.GetLength(), nil // 0 unless replicas have been lost
}

func (c *Client) askVisibleLength(ctx context.Context, node *hadooppb.DatanodeID, last *hadooppb.LocatedBlock) (int64, error) {
	ctx, cancel := context.WithTimeout(ctx, c.datanodes.brief())
	defer cancel()
	addr := net.JoinHostPort(node.GetIp(), strconv.Itoa(int(node.GetIpcPort())))
	datanode := ipc.NewClient(ipc.ClientConfig{Addrs: []string{addr}, Credential: c.datanodes.credential, User: c.user, BlockToken: last.Token})
	defer datanode.Close()
	if err := datanode.Connect(ctx); err != nil {
		return 0, unreachable(err)
	}
	reply, err := rpc.GetReplicaVisibleLength.Call(ctx, datanode, &hadooppb.VisibleLengthRequest{Block: last.Block})
	return reply.GetLength(), err
}
