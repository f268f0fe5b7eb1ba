package transfer

import (
	"bufio"
	"bytes"
	"errors"
	"hash/crc32"
	"slices"
	"testing"

	"gofs/internal/wire/frame"
	"gofs/proto/hadooppb"
)

func FuzzPacket(f *testing.F) {
	_, wire := samplePacket()
	f.Add(wire)
	f.Fuzz(func(t *testing.T, wire []byte) {
		var p, again Packet
		if p.Read(bytes.NewReader(wire)) != nil {
			return
		}
		if !bytes.HasPrefix(wire, p.Raw()) || len(p.Data) != p.Length || p.Offset < 0 {
			t.Fatalf("read %+v", p)
		}
		err := again.Read(bytes.NewReader(slices.Concat(AppendHeader(nil, p.Header, len(p.Sums)), p.Sums, p.Data)))
		if err != nil || again.Header != p.Header || !bytes.Equal(again.Sums, p.Sums) || !bytes.Equal(again.Data, p.Data) {
			t.Fatalf("%+v is read back as %+v, %v", p, again, err)
		}
	})
}

func FuzzOp(f *testing.F) {
	f.Add([]byte{0, version, byte(OpRead), 0})
	f.Add([]byte("GET /"))
	f.Fuzz(func(t *testing.T, wire []byte) {
		op, err := ReadOp(bufio.NewReader(bytes.NewReader(wire)))
		if valid := len(wire) > 2 && wire[0] == 0 && wire[1] == version; valid != (err == nil) || valid && op != Op(wire[2]) {
			t.Fatalf("got %d, %v", op, err)
		}
	})
}

// A writer takes the node to drop from the error.
func FuzzAckBlamesANodeOfThePipeline(f *testing.F) {
	for _, ack := range []*hadooppb.Ack{NewAck(1, 1, nil), NewAck(1, 0, nil), NewAck(1, 5, errors.New("broken"))} {
		wire, _ := frame.Append(nil, ack)
		f.Add(wire)
	}
	pipeline := Pipeline{Nodes: []*hadooppb.DatanodeInfo{{}, {}}}
	f.Fuzz(func(t *testing.T, wire []byte) {
		var ack hadooppb.Ack
		_, malformed := frame.Cut(wire, &ack)
		good := malformed == nil && len(ack.Statuses) >= 2 && ack.Statuses[0] == 0 && ack.Statuses[1] == 0
		_, err := pipeline.ReadAck(&Conn{Reader: bufio.NewReader(bytes.NewReader(wire))})
		blamed, blames := errors.AsType[*NodeError](err)
		if good != (err == nil) || !good && (!blames || blamed.Index < 0 || blamed.Index > 1) {
			t.Fatalf("%v gives %v", &ack, err)
		}
	})
}

func FuzzChecksums(f *testing.F) {
	f.Add([]byte("0123456789"), int32(2), int32(4), uint(77))
	f.Add([]byte("a"), int32(1), int32(0), uint(0))
	f.Fuzz(func(t *testing.T, data []byte, kind, chunkSize int32, bit uint) {
		c, err := ChecksumOf(&hadooppb.Checksum{Type: new(hadooppb.ChecksumType(kind)), ChunkSize: &chunkSize})
		if err != nil || c.Size(len(data)) == 0 {
			return
		}
		sums, whole := c.Append(nil, data), NewComposer(c.Type)
		for chunk := range slices.Chunk(data, c.ChunkSize) {
			whole.Add(crc32.Checksum(chunk, c.table()), int64(len(chunk)))
		}
		if err := c.Verify(sums, data); err != nil || whole.Sum() != crc32.Checksum(data, c.table()) {
			t.Fatalf("composed %08x; verifying gives %v", whole.Sum(), err)
		}
		damaged, at := bytes.Clone(data), int(bit/8%uint(len(data)))
		damaged[at] ^= 1 << (bit % 8)
		if found, ok := errors.AsType[*ChecksumError](c.Verify(sums, damaged)); !ok || found.Offset != at-at%c.ChunkSize {
			t.Fatalf("damage at %d gives %v", at, found)
		}
	})
}
