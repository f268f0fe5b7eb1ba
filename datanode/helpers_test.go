package datanode

import (
	"bytes"
	"context"
	"log/slog"
	"math/rand/v2"
	"net"
	"slices"
	"sync"
	"testing"

	"gofs/internal/config"
	"gofs/internal/wire/auth"
	"gofs/internal/wire/frame"
	"gofs/internal/wire/ipc"
	"gofs/internal/wire/transfer"
	"gofs/proto/gofspb"
	"gofs/proto/hadooppb"
)

// These tests speak the protocols to real datanodes, in the place of a client and
// of the leader. Each is about one block.
const (
	testCluster = "test-cluster"
	testBlock   = 77
	// large is a length that needs several packets, and files of its own.
	large = transfer.PacketDataSize + 70_000
)

var (
	keys   = auth.NewKeyring(auth.NewSecret())
	crc32c = transfer.Checksum{Type: hadooppb.ChecksumType_CHECKSUM_CRC32C, ChunkSize: 512}
	data   = func() []byte {
		buf := make([]byte, large)
		_, _ = rand.NewChaCha8([32]byte{}).Read(buf)
		return buf
	}()
)

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// ListenOnLoopback returns a listener on a free port.
func ListenOnLoopback(t testing.TB) net.Listener {
	t.Helper()
	listener, err := new(net.ListenConfig).Listen(t.Context(), "tcp", "127.0.0.1:0")
	must(t, err)
	return listener
}

type testNode struct {
	*Server
	t      testing.TB
	stop   func()
	leader *ipc.Client
}

func startNode(t testing.TB, dir string, settings config.Config) *testNode {
	t.Helper()
	s, err := Open(Options{
		Dirs: []string{dir}, Settings: settings, Keys: keys, Log: slog.New(slog.DiscardHandler),
		Transfer: ListenOnLoopback(t), IPC: ListenOnLoopback(t), Namenodes: func() []string { return nil },
	})
	must(t, err)
	must(t, s.store.Follow(testCluster, 1))
	ctx, cancel := context.WithCancel(t.Context())
	ended := make(chan error)
	go func() { ended <- s.Run(ctx) }()
	n := &testNode{Server: s, t: t}
	n.leader = n.ipcClient(keys.Credential(), nil)
	n.stop = sync.OnceFunc(func() {
		cancel()
		must(t, <-ended)
	})
	t.Cleanup(n.stop)
	return n
}

func startNodes(t testing.TB, count int) (nodes []*testNode) {
	t.Helper()
	for range count {
		nodes = append(nodes, startNode(t, t.TempDir(), nil))
	}
	return nodes
}

func (n *testNode) restart() *testNode {
	n.stop()
	return startNode(n.t, n.options.Dirs[0], n.options.Settings)
}

func (n *testNode) ipcClient(credential *auth.Credential, token *hadooppb.Token) *ipc.Client {
	client := ipc.NewClient(ipc.ClientConfig{Addrs: []string{n.options.IPC.Addr().String()}, Credential: credential, BlockToken: token})
	n.t.Cleanup(client.Close)
	return client
}

func (n *testNode) term(term uint64) *gofspb.Authority {
	return &gofspb.Authority{ClusterId: testCluster, Node: n.node.Id, Term: term}
}

// dial connects as a stock client does.
func (n *testNode) dial() *transfer.Conn {
	n.t.Helper()
	conn, err := transfer.Dial(n.t.Context(), n.options.Transfer.Addr().String(), nil)
	must(n.t, err)
	n.t.Cleanup(conn.Close)
	return conn
}

func infos(nodes ...*testNode) (all []*hadooppb.DatanodeInfo) {
	for _, n := range nodes {
		all = append(all, &hadooppb.DatanodeInfo{Id: &hadooppb.DatanodeID{
			Ip: &n.node.Host, Host: &n.node.Host, Uuid: &n.node.Id,
			TransferPort: &n.node.TransferPort, HttpPort: new(int32(0)), IpcPort: &n.node.IpcPort,
		}})
	}
	return all
}

func blockOf(stamp, length int) *hadooppb.Block {
	return &hadooppb.Block{Pool: new(testCluster), Id: new(int64(testBlock)), Stamp: new(int64(stamp)), Length: new(int64(length))}
}

func headerOf(stamp, length int) *hadooppb.OpHeader {
	return transfer.NewHeader(blockOf(stamp, length), keys.BlockToken(testBlock, auth.Read|auth.Write, auth.Grant{}), "test")
}

func writeOp(stage hadooppb.WriteOp_Stage, stamp, newStamp, minLength, maxLength int) *hadooppb.WriteOp {
	return &hadooppb.WriteOp{
		Header: headerOf(stamp, 128<<20), Stage: &stage, Checksum: crc32c.Proto(), PipelineSize: new(int32(0)),
		NewStamp: new(int64(newStamp)), MinLength: new(int64(minLength)), MaxLength: new(int64(maxLength)),
	}
}

func createOp() *hadooppb.WriteOp { return writeOp(hadooppb.WriteOp_CREATE, 1, 0, 0, 0) }

// stream is a client's end of a pipeline.
type stream struct {
	t testing.TB
	transfer.Pipeline
	conn     *transfer.Conn
	checksum transfer.Checksum
	sequence int64
}

func tryStream(op *hadooppb.WriteOp, nodes ...*testNode) (*stream, error) {
	s := &stream{t: nodes[0].t, Nodes: infos(nodes...), conn: nodes[0].dial(), sequence: 40}
	s.checksum, _ = transfer.ChecksumOf(op.Checksum)
	return s, s.Open(s.t.Context(), s.conn, op)
}

func openStream(op *hadooppb.WriteOp, nodes ...*testNode) *stream {
	s, err := tryStream(op, nodes...)
	s.t.Helper()
	must(s.t, err)
	return s
}

// exchange sends a packet and waits for its ack.
func (s *stream) exchange(h transfer.Header, sums, payload []byte) error {
	s.t.Helper()
	if h.Length = len(payload); h.Sequence == 0 {
		s.sequence++
		h.Sequence = s.sequence
	}
	_, err := s.conn.Socket.Write(slices.Concat(transfer.AppendHeader(nil, h, len(sums)), sums, payload))
	must(s.t, err)
	acked, err := s.ReadAck(s.conn)
	if err == nil && acked != h.Sequence {
		s.t.Fatalf("packet %d got the ack of %d", h.Sequence, acked)
	}
	return err
}

func (s *stream) try(from, to int) error {
	s.t.Helper()
	return s.exchange(transfer.Header{Offset: int64(from)}, s.checksum.Append(nil, data[from:to]), data[from:to])
}

func (s *stream) write(from, to int) *stream {
	s.t.Helper()
	must(s.t, s.try(from, to))
	return s
}

func (s *stream) finish(length int) {
	s.t.Helper()
	must(s.t, s.exchange(transfer.Header{Offset: int64(length), Last: true}, nil, nil))
}

func readOp(stamp, offset, length int) *hadooppb.ReadOp {
	return &hadooppb.ReadOp{Header: headerOf(stamp, 0), Offset: new(int64(offset)), Length: new(int64(length))}
}

// read returns the range that op asks for, and holds the packets to the protocol.
func read(t testing.TB, conn *transfer.Conn, op *hadooppb.ReadOp) ([]byte, error) {
	t.Helper()
	reply, err := conn.Call(t.Context(), transfer.OpRead, op)
	if err != nil {
		return nil, err
	}
	checksum, err := transfer.ChecksumOf(reply.ReadInfo.Checksum)
	must(t, err)
	first := reply.ReadInfo.GetFirstOffset()
	var got []byte
	var packet transfer.Packet
	for sequence := int64(0); !packet.Last; sequence++ {
		must(t, packet.Read(conn.Reader))
		if packet.Sequence != sequence || packet.Offset != first+int64(len(got)) || packet.Last != (packet.Length == 0) {
			t.Fatalf("packet %d has the header %+v", sequence, packet.Header)
		}
		if err := checksum.Verify(packet.Sums, packet.Data); err != nil {
			return nil, err
		}
		got = append(got, packet.Data...)
	}
	must(t, frame.Write(conn.Socket, nil, &hadooppb.ReadStatus{Status: hadooppb.Status_STATUS_CHECKSUM_OK.Enum()}))
	return slices.Clip(got)[op.GetOffset()-first:][:op.GetLength()], nil
}

// expectReplicas checks that each node holds just the first length bytes of data.
func expectReplicas(nodes []*testNode, stamp, length int, finalized bool) {
	for i, n := range nodes {
		n.t.Helper()
		found, err := n.store.Stat(testBlock)
		if err != nil || int(found.Stamp) != stamp || int(found.Length) != length || found.Finalized != finalized {
			n.t.Fatalf("node %d has %+v, not stamp %d, %d bytes, finalized %v: %v", i, found, stamp, length, finalized, err)
		}
		if got, err := read(n.t, n.dial(), readOp(stamp, 0, length)); err != nil || !bytes.Equal(got, data[:length]) {
			n.t.Fatalf("node %d serves other bytes: %v", i, err)
		}
	}
}
