package datanode

import (
	"os"
	"path/filepath"
	"testing"
	"time"

	"gofs/internal/fserr"
	"gofs/internal/testcluster/wait"
	"gofs/internal/wire/auth"
	"gofs/internal/wire/rpc"
	"gofs/proto/gofspb"
	"gofs/proto/hadooppb"
)

func (n *testNode) state(verify bool) gofspb.Replica_State {
	n.t.Helper()
	order := &gofspb.InspectOrder{Authority: n.term(n.store.Membership().Term), Blocks: []int64{testBlock}, Verify: verify}
	reply, err := rpc.InspectReplicas.Call(n.t.Context(), n.leader, order)
	must(n.t, err)
	return reply.Replicas[0].State
}

func (n *testNode) orderDeletion(from *gofspb.Authority, sequence uint64, stamp int64) error {
	order := &gofspb.DeleteOrder{Authority: from, Sequence: sequence, Replicas: []*gofspb.Replica{{Block: testBlock, Stamp: stamp}}}
	_, err := rpc.DeleteReplicas.Call(n.t.Context(), n.leader, order)
	return err
}

func (n *testNode) orderCopy(block *hadooppb.Block, targets ...*testNode) error {
	order := &gofspb.CopyOrder{Authority: n.term(1), Block: block, Targets: infos(targets...), BytesPerSecond: 100 << 20}
	_, err := rpc.CopyReplica.Call(n.t.Context(), n.leader, order)
	return err
}

// Rot flips a bit in the one large replica of a data directory.
func Rot(t testing.TB, dir string) {
	t.Helper()
	paths, _ := filepath.Glob(filepath.Join(dir, "blocks", "*", "*"))
	if len(paths) != 2 {
		t.Fatalf("expected a replica and its checksums: %v", paths)
	}
	stored, err := os.ReadFile(paths[0])
	must(t, err)
	stored[len(stored)/2] ^= 1
	must(t, os.WriteFile(paths[0], stored, 0o600))
}

func TestOnlyTheLeaderIsObeyed(t *testing.T) {
	n := startNodes(t, 1)[0]
	openStream(writeOp(hadooppb.WriteOp_CREATE, 2, 0, 0, 0), n).finish(0)
	must(t, n.orderDeletion(n.term(5), 10, 1)) // too old a stamp to delete anything
	expectKind(t, n.orderDeletion(n.term(5), 9, 2), fserr.Permission)

	n = n.restart()
	for _, from := range []*gofspb.Authority{
		nil, n.term(4), {ClusterId: "other", Node: n.node.Id, Term: 5}, {ClusterId: testCluster, Node: "other", Term: 5},
	} {
		expectKind(t, n.orderDeletion(from, 11, 2), fserr.Permission)
	}
	leader := n.leader
	n.leader = n.ipcClient(keys.CredentialFor(auth.Peer{User: "alice"}, time.Hour), nil)
	expectKind(t, n.orderDeletion(n.term(5), 11, 2), fserr.Permission)

	n.leader = leader
	before := n.state(false)
	must(t, n.orderDeletion(n.term(6), 1, 2))
	if after := n.state(false); before != gofspb.Replica_FINALIZED || after != gofspb.Replica_ABSENT {
		t.Errorf("the replica was %v and is %v", before, after)
	}
}

func TestCopyReplacesRotButNeverSpreadsIt(t *testing.T) {
	nodes := startNodes(t, 3)
	openStream(createOp(), nodes[0]).write(0, large).finish(large)
	expectKind(t, nodes[0].orderCopy(blockOf(1, large-1), nodes[1]), fserr.ReplicaNotFound)
	must(t, nodes[0].orderCopy(blockOf(1, large), nodes[1:]...))
	expectReplicas(nodes, 1, large, true)

	Rot(t, nodes[0].options.Dirs[0])
	expectKind(t, nodes[0].orderCopy(blockOf(1, large), nodes[1]), fserr.Corrupt)
	wait.Until(t, "the source has found its rot", func() bool { return nodes[0].state(false) == gofspb.Replica_CORRUPT })
	must(t, nodes[1].orderCopy(blockOf(1, large), nodes[0]))
	expectReplicas(nodes, 1, large, true)

	Rot(t, nodes[2].options.Dirs[0])
	if got := nodes[2].state(true); got != gofspb.Replica_CORRUPT {
		t.Errorf("a verified replica with rot is %v", got)
	}
}

func TestFenceAndSealEndAWrite(t *testing.T) {
	n := startNodes(t, 1)[0]
	s := openStream(createOp(), n).write(0, large)
	fenced, err := rpc.FenceReplica.Call(t.Context(), n.leader, &gofspb.FenceOrder{Authority: n.term(1), Block: testBlock, NewStamp: 5})
	if err != nil || fenced.State != gofspb.Replica_OPEN || fenced.Length != large {
		t.Fatalf("fenced %v: %v", fenced, err)
	}
	expectHangUp(t, s.conn)
	_, err = tryStream(writeOp(hadooppb.WriteOp_STREAMING_RECOVERY, 1, 4, large, large), n)
	expectKind(t, err, fserr.InvalidArgument)

	_, err = rpc.SealReplica.Call(t.Context(), n.leader, &gofspb.SealOrder{Authority: n.term(1), Block: testBlock, NewStamp: 5, Length: 1234})
	must(t, err)
	expectReplicas([]*testNode{n}, 5, 1234, true)
}

func TestVisibleLengthNeedsATokenOrTheSecret(t *testing.T) {
	n := startNodes(t, 1)[0]
	request := &hadooppb.VisibleLengthRequest{Block: blockOf(1, 0)}
	_, err := rpc.GetReplicaVisibleLength.Call(t.Context(), n.leader, request)
	expectKind(t, err, fserr.ReplicaNotFound)

	openStream(createOp(), n).write(0, 700)
	ask := func(token *hadooppb.Token) (*hadooppb.VisibleLengthReply, error) {
		return rpc.GetReplicaVisibleLength.Call(t.Context(), n.ipcClient(keys.CredentialFor(auth.Peer{User: "alice"}, time.Hour), token), request)
	}
	for _, token := range []*hadooppb.Token{nil, keys.BlockToken(testBlock+1, auth.Read, auth.Grant{})} {
		_, err = ask(token)
		expectKind(t, err, fserr.BadToken)
	}
	if reply, err := ask(keys.BlockToken(testBlock, auth.Read, auth.Grant{})); reply.GetLength() != 700 {
		t.Errorf("got %v, %v", reply, err)
	}
}
