package datanode

import (
	"bytes"
	"errors"
	"io"
	"strings"
	"testing"

	"gofs/internal/config"
	"gofs/internal/fserr"
	"gofs/internal/testcluster/wait"
	"gofs/internal/wire/auth"
	"gofs/internal/wire/transfer"
	"gofs/proto/hadooppb"
)

func expectBlame(t *testing.T, err error, index int) {
	t.Helper()
	if blamed, ok := errors.AsType[*transfer.NodeError](err); !ok || blamed.Index != index {
		t.Fatalf("got %v, want a failure of node %d", err, index)
	}
}

func expectKind(t *testing.T, err error, kind fserr.Kind) {
	t.Helper()
	if !errors.Is(err, kind) {
		t.Fatalf("got %v, want an error of kind %q", err, kind)
	}
}

func expectHangUp(t *testing.T, conn *transfer.Conn) {
	t.Helper()
	if _, err := conn.Reader.ReadByte(); !errors.Is(err, io.EOF) {
		t.Errorf("the connection did not end cleanly: %v", err)
	}
}

func TestPipelineTakesWhatStockClientsSend(t *testing.T) {
	nodes := startNodes(t, 3)
	s := openStream(createOp(), nodes...).write(0, 700)
	expectReplicas(nodes, 1, 700, false)

	must(t, s.exchange(transfer.Header{Sequence: transfer.HeartbeatSequence}, nil, nil))
	s.write(512, 900)  // Java resends the chunk that a flush cut
	s.write(900, 1024) // colinmarc completes it
	s.write(0, 1024)   // a recovery resends all
	must(t, s.exchange(transfer.Header{Offset: 1024, Sync: true}, nil, nil))
	expectReplicas(nodes, 1, 1024, false)

	s.write(1024, large).finish(large)
	expectReplicas(nodes, 1, large, true)
	if _, err := read(t, s.conn, readOp(1, 0, 10)); err != nil {
		t.Errorf("the connection takes no further request: %v", err)
	}
}

func TestAppendConvertsChecksumsAndMayKeepTheStamp(t *testing.T) {
	nodes := startNodes(t, 2)
	openStream(createOp(), nodes...).write(0, 700).finish(700)

	op := writeOp(hadooppb.WriteOp_APPEND, 1, 1, 700, 700)
	op.Checksum.Type = hadooppb.ChecksumType_CHECKSUM_CRC32.Enum()
	openStream(op, nodes...).write(700, 1024).write(1024, large-9).finish(large - 9)
	expectReplicas(nodes, 1, large-9, true)

	openStream(writeOp(hadooppb.WriteOp_APPEND, 1, 2, large-9, large-9), nodes...)
	_, err := tryStream(writeOp(hadooppb.WriteOp_APPEND, 1, 3, large-9, large-9), nodes...)
	expectKind(t, err, fserr.InvalidArgument)
	openStream(writeOp(hadooppb.WriteOp_APPEND_RECOVERY, 1, 3, large-9, large-9), nodes...).write(large-9, large).finish(large)
	expectReplicas(nodes, 3, large, true)
}

func TestReadsOfAnyRange(t *testing.T) {
	n := startNodes(t, 1)[0]
	openStream(createOp(), n).write(0, large).finish(large)
	conn := n.dial()
	for _, r := range [][2]int{{0, 0}, {0, 1}, {511, 2}, {512, 512}, {1000, large - 1000}, {large - 1, 1}, {large, 0}} {
		for _, withChecksums := range []bool{true, false} {
			op := readOp(1, r[0], r[1])
			op.WithChecksums = &withChecksums
			if got, err := read(t, conn, op); err != nil || !bytes.Equal(got, data[r[0]:][:r[1]]) {
				t.Errorf("%d bytes at %d: %v", r[1], r[0], err)
			}
		}
	}
	for _, op := range []*hadooppb.ReadOp{readOp(2, 0, 1), readOp(1, 1, large), readOp(1, -1, 1), readOp(1, 1, 1<<63-1)} {
		if _, err := read(t, n.dial(), op); err == nil {
			t.Errorf("served: %v", op)
		}
	}
}

func TestEveryOperationDemandsItsToken(t *testing.T) {
	nodes := startNodes(t, 2)
	openStream(createOp(), nodes[0]).write(0, 10).finish(10)
	for name, token := range map[string]func(needed auth.Access) *hadooppb.Token{
		"none":          func(auth.Access) *hadooppb.Token { return nil },
		"another block": func(needed auth.Access) *hadooppb.Token { return keys.BlockToken(testBlock+1, needed, auth.Grant{}) },
		"another cluster": func(needed auth.Access) *hadooppb.Token {
			return auth.NewKeyring(auth.NewSecret()).BlockToken(testBlock, needed, auth.Grant{})
		},
		"another access": func(needed auth.Access) *hadooppb.Token { return keys.BlockToken(testBlock, ^needed, auth.Grant{}) },
	} {
		t.Run(name, func(t *testing.T) {
			reading, writing := readOp(1, 0, 10), writeOp(hadooppb.WriteOp_APPEND, 1, 2, 10, 10)
			reading.Header.Base.Token, writing.Header.Base.Token = token(auth.Read), token(auth.Write)
			_, err := read(t, nodes[0].dial(), reading)
			expectKind(t, err, fserr.BadToken)
			s, err := tryStream(writing, nodes[0])
			expectKind(t, err, fserr.BadToken)
			expectHangUp(t, s.conn)
			_, err = nodes[0].dial().Call(t.Context(), transfer.OpTransfer, &hadooppb.TransferOp{Header: writing.Header, Targets: infos(nodes[1])})
			expectKind(t, err, fserr.BadToken)
		})
	}
	wait.Until(t, "each refusal is on record", func() bool { return nodes[0].transferPort.Counts().Refusals == 12 })
	if _, err := tryStream(writeOp(hadooppb.WriteOp_COPY_FINALIZED, 2, 2, 0, 0), nodes[0]); err == nil {
		t.Error("a client may send a copy")
	}
	expectReplicas(nodes[:1], 1, 10, true)
}

func TestBadRequestsAreRefused(t *testing.T) {
	n := startNodes(t, 1)[0]
	_, err := n.dial().Call(t.Context(), 87, readOp(1, 0, 0))
	expectKind(t, err, fserr.Unsupported)
	huge := readOp(1, 0, 0)
	huge.Header.Base.Block.Pool = new(string(make([]byte, maxRequest)))
	_, err = n.dial().Call(t.Context(), transfer.OpRead, huge)
	expectKind(t, err, fserr.InvalidArgument)
	_, err = n.dial().Call(t.Context(), transfer.OpWrite, &hadooppb.Empty{})
	expectKind(t, err, fserr.InvalidArgument)
	op := createOp()
	*op.Checksum.ChunkSize = 0
	_, err = tryStream(op, n)
	expectKind(t, err, fserr.InvalidArgument)

	s := openStream(createOp(), n)
	_, err = s.conn.Socket.Write(transfer.AppendHeader(nil, transfer.Header{Length: transfer.MaxPacketSize + 1}, 0))
	must(t, err)
	_, err = s.ReadAck(s.conn)
	expectKind(t, err, fserr.InvalidArgument)
}

func TestBadPacketsAreNotStored(t *testing.T) {
	for kind, send := range map[fserr.Kind]func(*stream) error{
		fserr.InvalidArgument: func(s *stream) error { return s.try(1024, 2000) },
		fserr.Corrupt: func(s *stream) error {
			return s.exchange(transfer.Header{Offset: 512}, crc32c.Append(nil, data[:512]), data[512:1024])
		},
	} {
		nodes := startNodes(t, 2)
		s := openStream(createOp(), nodes...).write(0, 512)
		expectKind(t, send(s), kind)
		expectHangUp(t, s.conn)
		expectReplicas(nodes, 1, 512, false)
	}
}

func TestFailedSetupNamesTheNodeAndCanBeRetried(t *testing.T) {
	nodes := startNodes(t, 2)
	full := startNode(t, t.TempDir(), config.Config{config.ReservedSpace.Name: "1000000g"})
	s, err := tryStream(createOp(), nodes[0], nodes[1], full)
	expectBlame(t, err, 2)
	if !strings.Contains(err.Error(), fserr.NoSpace.Error()) {
		t.Errorf("got %v", err)
	}
	expectHangUp(t, s.conn)

	full.stop()
	_, err = tryStream(writeOp(hadooppb.WriteOp_CREATE, 1, 2, 0, 0), nodes[0], full, nodes[1])
	expectBlame(t, err, 1)
	openStream(writeOp(hadooppb.WriteOp_CREATE, 1, 3, 0, 0), nodes...).write(0, 10).finish(10)
	expectReplicas(nodes, 3, 10, true)
}

func TestWriteSurvivesTheLossOfAnyNode(t *testing.T) {
	const acked = large - 5000
	for lost := range 3 {
		nodes := startNodes(t, 4)
		s := openStream(createOp(), nodes[:3]...).write(0, acked)
		nodes[lost].stop()
		if lost > 0 {
			expectBlame(t, s.try(acked/512*512, acked+100), lost)
		}
		nodes = append(nodes[:lost], nodes[lost+1:]...)

		_, err := nodes[0].dial().Call(t.Context(), transfer.OpTransfer, &hadooppb.TransferOp{Header: headerOf(1, acked), Targets: infos(nodes[2])})
		must(t, err)
		s = openStream(writeOp(hadooppb.WriteOp_STREAMING_RECOVERY, 1, 2, acked, acked+100), nodes...)
		s.write(acked/512*512, large).finish(large)
		expectReplicas(nodes, 2, large, true)
	}
}

func TestRecoveryOfABlockThatSomeNodesHaveFinalized(t *testing.T) {
	for _, stage := range []hadooppb.WriteOp_Stage{hadooppb.WriteOp_CLOSE_RECOVERY, hadooppb.WriteOp_STREAMING_RECOVERY} {
		nodes := startNodes(t, 2)
		openStream(createOp(), nodes[0]).write(0, 900).finish(900)
		old := openStream(createOp(), nodes[1]).write(0, 900)
		s := openStream(writeOp(stage, 1, 2, 900, 900), nodes...)
		if stage == hadooppb.WriteOp_STREAMING_RECOVERY {
			s.write(0, 900).finish(900)
		}
		expectHangUp(t, old.conn)
		expectReplicas(nodes, 2, 900, true)
	}
}

func TestOpenReplicaSurvivesARestart(t *testing.T) {
	for _, length := range []int{700, large - 100} {
		n := startNodes(t, 1)[0]
		openStream(createOp(), n).write(0, length)
		nodes := []*testNode{n.restart()}
		expectReplicas(nodes, 1, length, false)
		openStream(writeOp(hadooppb.WriteOp_STREAMING_RECOVERY, 1, 2, length, length), nodes...).write(length, length+1).finish(length + 1)
		expectReplicas(nodes, 2, length+1, true)
	}
}

func TestSilentNodeIsNamed(t *testing.T) {
	first := startNode(t, t.TempDir(), config.Config{config.TransferTimeout.Name: "20ms"})
	silent := ListenOnLoopback(t)
	defer func() { _ = silent.Close() }()
	pipeline := transfer.Pipeline{Nodes: infos(first, first)}
	_, port, err := config.SplitAdvertised(silent.Addr().String())
	must(t, err)
	pipeline.Nodes[1].Id.TransferPort = &port
	expectBlame(t, pipeline.Open(t.Context(), first.dial(), createOp()), 1)
}

func TestBrokenIdleConnectionIsReplaced(t *testing.T) {
	nodes := startNodes(t, 2)
	s := openStream(createOp(), nodes...)
	s.finish(0)
	_, err := read(t, s.conn, readOp(1, 0, 0)) // answered only after the write has let go
	must(t, err)
	addr := nodes[1].options.Transfer.Addr().String()
	idle := nodes[0].peers.take(addr)
	idle.Close()
	nodes[0].peers.keep(addr, idle)

	openStream(writeOp(hadooppb.WriteOp_APPEND, 1, 2, 0, 0), nodes...).write(0, 10).finish(10)
	expectReplicas(nodes, 2, 10, true)
}
