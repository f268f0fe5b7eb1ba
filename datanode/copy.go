package datanode

import (
	"cmp"
	"context"
	"errors"
	"time"

	"gofs/datanode/blockstore"
	"gofs/internal/fserr"
	"gofs/internal/wire/auth"
	"gofs/internal/wire/transfer"
	"gofs/proto/hadooppb"
)

// transfer copies a replica, finished or not, to the nodes that a writer is
// adding to its pipeline.
func (c *session) transfer(ctx context.Context, op *hadooppb.TransferOp) error {
	block, stamp, err := c.authorize(op.Header, auth.Write)
	if err != nil {
		return c.refuse(err)
	}
	replica, err := c.openRange(block, stamp, 0, op.Header.Base.Block.GetLength())
	if err != nil {
		return c.refuse(err)
	}
	defer replica.Close()
	targets := transfer.Pipeline{Nodes: op.Targets, StorageTypes: op.TargetStorageTypes, StorageIDs: op.TargetStorageIds}
	if err := c.copyTo(ctx, targets, replica, 0); err != nil {
		return c.refuse(err)
	}
	return c.send(transfer.SetupReply(nil))
}

// copyTo returns once every target has synced a copy of replica. A rate of 0 is
// no limit.
func (s *Server) copyTo(ctx context.Context, targets transfer.Pipeline, replica *blockstore.Reader, rate int64) error {
	if len(targets.Nodes) == 0 {
		return fserr.New(fserr.InvalidArgument, "a copy of %s needs a target", replica.Block)
	}
	next, err := s.peers.open(ctx, targets, s.copyRequest(replica))
	if err != nil {
		return err
	}
	stop := context.AfterFunc(ctx, next.conn.Close)
	err = s.stream(ctx, next, replica, rate)
	if !stop() {
		err = ctx.Err()
	}
	next.release(err)
	if errors.Is(err, fserr.Corrupt) {
		s.scanner.suspect(replica.Block)
	}
	return err
}

func (s *Server) copyRequest(replica *blockstore.Reader) *hadooppb.WriteOp {
	stage := hadooppb.WriteOp_COPY_OPEN
	if replica.Finalized {
		stage = hadooppb.WriteOp_COPY_FINALIZED
	}
	block := &hadooppb.Block{
		Pool: new(s.store.Membership().Cluster), Id: new(int64(replica.Block)), Stamp: new(int64(replica.Stamp)), Length: &replica.Length,
	}
	return &hadooppb.WriteOp{
		Header: transfer.NewHeader(block, s.options.Keys.BlockToken(replica.Block, auth.Write, auth.Grant{}), s.node.Id),
		Stage:  &stage, Checksum: replica.Checksum.Proto(),
		MinLength: &replica.Length, MaxLength: &replica.Length, NewStamp: block.Stamp,
	}
}

// stream sends a whole replica, and waits for the acks meanwhile.
func (s *Server) stream(ctx context.Context, next *downstream, replica *blockstore.Reader, rate int64) error {
	sent := make(chan int64, maxUnacked)
	acked := make(chan error)
	go func() {
		var err error
		for sequence := range sent {
			if err != nil {
				continue
			}
			if err = next.awaitAck(sequence); err != nil {
				next.conn.Close() // which stops the sending
			}
		}
		acked <- err
	}()
	out := s.newSender(next.conn.Socket, replica, next.patience)
	defer out.release()
	err := out.everything(ctx, rate, sent)
	close(sent)
	return cmp.Or(<-acked, err)
}

// everything sends each packet at once, and then its number to sent.
func (s *sender) everything(ctx context.Context, rate int64, sent chan<- int64) error {
	step, chunk := int64(s.replica.Step()), int64(s.checksum.ChunkSize)
	if rate > 0 {
		step = min(step, max(chunk, rate/chunk*chunk)) // a packet a second keeps the targets waiting
	}
	pace := throttle{rate: rate}
	for offset := int64(0); offset < s.replica.Length; offset += step {
		length := int(min(step, s.replica.Length-offset))
		if err := pace.wait(ctx, length); err != nil {
			return err
		}
		if err := s.packet(offset, length); err != nil {
			return err
		}
		if err := s.flush(); err != nil {
			return err
		}
		sent <- s.sequence - 1
	}
	if err := s.last(s.replica.Length); err != nil {
		return err
	}
	sent <- s.sequence
	return nil
}

// throttle holds work to so many bytes a second. A rate of 0 is no limit.
type throttle struct {
	rate int64
	due  time.Time
}

// throttleSlack is how far work may run ahead, which spares many tiny sleeps.
const throttleSlack = 10 * time.Millisecond

// wait returns when it is time for so many more bytes, or ctx has ended.
func (t *throttle) wait(ctx context.Context, bytes int) error {
	if t.rate > 0 {
		now := time.Now()
		if t.due.Before(now) {
			t.due = now
		}
		t.due = t.due.Add(time.Duration(bytes) * time.Second / time.Duration(t.rate))
		if ahead := t.due.Sub(now); ahead > throttleSlack {
			sleep(ctx, ahead)
		}
	}
	return ctx.Err()
}
