package transfer

import (
	"bufio"
	"bytes"
	"encoding/hex"
	"errors"
	"io"
	"strings"
	"testing"

	"gofs/internal/fserr"
	"gofs/internal/wire/frame"
	"gofs/proto/hadooppb"
)

var castagnoli = Checksum{Type: hadooppb.ChecksumType_CHECKSUM_CRC32C, ChunkSize: 9}

func TestSumsAreTheStandardOnes(t *testing.T) {
	// Each CRC's published check value is its sum of these nine bytes.
	data := []byte("123456789123456789")
	for kind, want := range map[hadooppb.ChecksumType]string{
		hadooppb.ChecksumType_CHECKSUM_NONE:   "",
		hadooppb.ChecksumType_CHECKSUM_CRC32:  "cbf43926cbf43926",
		hadooppb.ChecksumType_CHECKSUM_CRC32C: "e3069283e3069283",
	} {
		c := Checksum{Type: kind, ChunkSize: 9}
		sums := c.Append(nil, data)
		if got := hex.EncodeToString(sums); got != want || len(sums) != c.Size(len(data)) || c.Verify(sums, data) != nil {
			t.Errorf("%s: got %s, want %s", kind, got, want)
		}
	}
}

func TestVerifyFindsTheFirstBadChunk(t *testing.T) {
	data := make([]byte, 40)
	sums := castagnoli.Append(nil, data)
	for i := range data {
		data[i] ^= 1
		err := castagnoli.Verify(sums, data)
		if damage, ok := errors.AsType[*ChecksumError](err); !ok || damage.Offset != i/9*9 || !errors.Is(err, fserr.Corrupt) {
			t.Errorf("byte %d: got %v", i, err)
		}
		data[i] ^= 1
	}
	if castagnoli.Verify(sums[:SumSize], data) == nil {
		t.Error("data passed with too few sums")
	}
}

func samplePacket() (Header, []byte) {
	data := []byte("123456789")
	header := Header{Offset: 512, Sequence: 7, Length: len(data), Sync: true}
	return header, append(castagnoli.Append(AppendHeader(nil, header, SumSize), data), data...)
}

func TestPacketOnTheWire(t *testing.T) {
	header, wire := samplePacket()
	want := "00000011 001b 090002000000000000 110700000000000000 1800 2509000000 2801 e3069283 313233343536373839"
	if got := hex.EncodeToString(wire); got != strings.ReplaceAll(want, " ", "") {
		t.Fatalf("got %s, want %s", got, want)
	}
	var p Packet
	if err := p.Read(bytes.NewReader(wire)); err != nil || p.Header != header || !bytes.Equal(p.Raw(), wire) || castagnoli.Verify(p.Sums, p.Data) != nil {
		t.Fatalf("read back %+v, %v", p, err)
	}
	for cut := range wire {
		if err := p.Read(bytes.NewReader(wire[:cut])); !errors.Is(err, io.ErrUnexpectedEOF) {
			t.Errorf("cut at %d: got %v", cut, err)
		}
	}
}

func TestMalformedPacketsAreRefused(t *testing.T) {
	for name, wire := range map[string][]byte{
		"too large":         AppendHeader(nil, Header{Length: MaxPacketSize + 1}, 0),
		"negative size":     {0, 0, 0, 0, 0, 0},
		"no header":         {0, 0, 0, 4, 0, 0},
		"negative offset":   AppendHeader(nil, Header{Offset: -1}, 0),
		"negative length":   AppendHeader(nil, Header{Length: -1}, 1),
		"data beyond limit": AppendHeader(nil, Header{Length: 10}, -1),
	} {
		if err := new(Packet).Read(bytes.NewReader(wire)); !errors.Is(err, fserr.InvalidArgument) {
			t.Errorf("%s: got %v", name, err)
		}
	}
}

func TestAckNamesTheNodeThatFailed(t *testing.T) {
	var pipeline Pipeline
	for port := range int32(3) {
		pipeline.Nodes = append(pipeline.Nodes, &hadooppb.DatanodeInfo{Id: &hadooppb.DatanodeID{Ip: new("::1"), TransferPort: new(port)}})
	}
	read := func(ack *hadooppb.Ack) (int64, error) {
		var wire bytes.Buffer
		if err := frame.Write(&wire, nil, ack); err != nil {
			t.Fatal(err)
		}
		return pipeline.ReadAck(&Conn{Reader: bufio.NewReader(&wire)})
	}
	if sequence, err := read(NewAck(5, 2, nil)); sequence != 5 || err != nil {
		t.Errorf("a good ack gave %d, %v", sequence, err)
	}
	downstream := pipeline.Without(0)
	for want, ack := range map[string]*hadooppb.Ack{
		"datanode [::1]:0: No space left on device":           NewAck(5, 2, fserr.NoSpace),
		"datanode [::1]:1: No space left on device":           NewAck(5, 2, downstream.Blame(0, fserr.NoSpace)),
		"datanode [::1]:2: No space left on device":           NewAck(5, 2, downstream.Blame(1, fserr.NoSpace)),
		"datanode [::1]:2: its status is missing from an ack": NewAck(5, 1, nil),
	} {
		if _, err := read(ack); err == nil || err.Error() != want || errors.Is(err, fserr.NoSpace) != (ack.Message != nil) {
			t.Errorf("got %v, want %s", err, want)
		}
	}
}

func TestRequestOfAnotherVersionIsRefused(t *testing.T) {
	if _, err := ReadOp(bufio.NewReader(strings.NewReader("GET / HTTP/1.1"))); !errors.Is(err, fserr.Unsupported) {
		t.Errorf("got %v", err)
	}
}
