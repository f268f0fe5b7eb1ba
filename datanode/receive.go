package datanode

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"sync"

	"gofs/datanode/blockstore"
	"gofs/internal/fserr"
	"gofs/internal/wire/transfer"
)

// maxUnacked is how many packets may await their acks before reading pauses.
const maxUnacked = 128

var packets = sync.Pool{New: func() any { return new(transfer.Packet) }}

// receiver is one node's part in a write. One goroutine takes each packet,
// passes it on and stores it, while another waits for the next node's acks and
// sends them upstream. So all nodes write, and sync, at the same time.
type receiver struct {
	*session
	replica  *blockstore.Writer
	checksum transfer.Checksum
	finish   func(length int64) error
	next     *downstream // nil on the last node
}

// outcome is what became of a packet on this node.
type outcome struct {
	transfer.Header
	err error
}

func (in *receiver) run(ctx context.Context) error {
	defer context.AfterFunc(ctx, in.abort)()
	err := in.send(transfer.SetupReply(nil))
	if err == nil && in.next == nil {
		err = in.takePackets(in.acknowledge)
	} else if err == nil {
		err = in.relay()
	}
	return cmp.Or(context.Cause(ctx), err)
}

func (in *receiver) abort() {
	_ = in.conn.Close()
	if in.next != nil {
		in.next.conn.Close()
	}
}

func (in *receiver) relay() error {
	outcomes := make(chan outcome, maxUnacked)
	var ackErr error
	var acks sync.WaitGroup
	acks.Go(func() {
		for each := range outcomes {
			if ackErr != nil {
				continue
			}
			if ackErr = in.acknowledge(each); ackErr != nil {
				in.stopSending()
				in.next.conn.Close() // the next packet then fails too
			}
		}
	})
	err := in.takePackets(func(each outcome) error {
		outcomes <- each
		return each.err
	})
	close(outcomes)
	acks.Wait()
	return cmp.Or(ackErr, err)
}

// takePackets takes packets up to the last, and passes what became of each to done.
func (in *receiver) takePackets(done func(outcome) error) error {
	packet := packets.Get().(*transfer.Packet)
	defer packets.Put(packet)
	for {
		in.awaitPeer()
		err := packet.Read(in.r)
		if err == nil {
			err = in.take(packet)
		} else if !errors.Is(err, fserr.InvalidArgument) {
			return err // nobody is left to tell
		}
		if err := done(outcome{packet.Header, err}); err != nil || packet.Last {
			return err
		}
	}
}

// take handles one packet. Every node verifies it, which costs little beside
// the copying, and means that no replica ever holds bytes spoilt on the way.
func (in *receiver) take(packet *transfer.Packet) error {
	if err := in.checksum.Verify(packet.Sums, packet.Data); err != nil {
		return fmt.Errorf("receiving offset %d: %w", packet.Offset, err)
	}
	if in.next != nil {
		if err := in.next.forward(packet.Raw()); err != nil {
			return err
		}
	}
	if isHeartbeat(packet.Header) {
		return nil
	}
	if err := in.replica.Write(packet.Offset, packet.Sums, packet.Data); err != nil {
		return err
	}
	in.bytesWritten.Add(int64(packet.Length))
	switch {
	case packet.Last:
		return in.finish(packet.Offset + int64(packet.Length))
	case packet.Sync:
		return in.replica.Sync()
	default:
		return nil
	}
}

func isHeartbeat(h transfer.Header) bool {
	return h.Sequence == transfer.HeartbeatSequence && h.Length == 0 && !h.Last
}

// acknowledge tells the node upstream how a packet fared here and downstream.
func (in *receiver) acknowledge(packet outcome) error {
	err, nodes := packet.err, 0
	if in.next != nil {
		nodes = len(in.next.Nodes)
		if err == nil {
			err = in.next.awaitAck(packet.Sequence)
		}
	}
	if err == nil && !isHeartbeat(packet.Header) {
		in.replica.Acknowledge(packet.Offset + int64(packet.Length))
	}
	return cmp.Or(err, in.send(transfer.NewAck(packet.Sequence, nodes, err)))
}
