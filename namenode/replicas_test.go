package namenode_test

import (
	"errors"
	"fmt"
	"slices"
	"testing"

	"google.golang.org/protobuf/proto"

	"gofs/client"
	"gofs/internal/config"
	"gofs/internal/fserr"
	"gofs/internal/testcluster/wait"
	"gofs/internal/wire/rpc"
	"gofs/proto/gofspb"
)

// large is the size of a replica that gets a file of its own.
const large = 4 << 20

var quickDeath = config.Config{config.DeadAfter.Name: "2s"}

func TestReplicationIsMetAndSpaceGivenBack(t *testing.T) {
	c := start(t, 1, 3, nil)
	ctx, data := t.Context(), random(large)
	copies := func(want int) func() bool {
		return func() bool { return len(c.onDisk(0, data))+len(c.onDisk(1, data))+len(c.onDisk(2, data)) == want }
	}
	c.ok(c.files.WriteFile(ctx, "/dir/f", data, client.Replication(1)))
	for _, replication := range []int{3, 1} {
		c.ok(c.files.SetReplication(ctx, "/dir/f", replication))
		c.awaitReplicas("/dir/f", replication)
		wait.Until(t, "the disks agree", copies(replication))
		c.expect("/dir/f", data)
	}
	c.ok(c.files.RemoveAll(ctx, "/dir"))
	wait.Until(t, "the last copy is gone", copies(0))
}

func TestDeadDatanodeIsReplacedAndMayReturn(t *testing.T) {
	c := start(t, 1, 3, quickDeath)
	data := c.write("/f", 6*blockSize, 2)
	c.StopDatanode(0)
	c.awaitReplicas("/f", 2, 0)

	// Its old replicas count again: they are the only way to reach three.
	c.StartDatanode(0)
	c.ok(c.files.SetReplication(t.Context(), "/f", 3))
	c.awaitReplicas("/f", 3)
	c.StopDatanode(1)
	c.StopDatanode(2)
	c.expect("/f", data)
}

func TestStatusCountsContentsTrafficAndRepair(t *testing.T) {
	c := start(t, 1, 2, quickDeath)
	await := func(want proto.Message, part func(*gofspb.ClusterStatus) proto.Message) {
		t.Helper()
		wait.Until(t, fmt.Sprint("the status has ", want), func() bool { return proto.Equal(part(c.status()), want) })
	}
	contents := func(s *gofspb.ClusterStatus) proto.Message { return s.Contents }
	repair := func(s *gofspb.ClusterStatus) proto.Message { return s.Repair }

	const size = 3 * blockSize
	c.expect("/dir/f", c.write("/dir/f", size, 2))
	await(&gofspb.Contents{Files: 1, Directories: 2, Bytes: size, Blocks: 3}, contents)
	await(&gofspb.Traffic{BytesRead: size, BytesWritten: 2 * size}, func(s *gofspb.ClusterStatus) proto.Message {
		a, b := s.Datanodes[0].Traffic, s.Datanodes[1].Traffic
		return &gofspb.Traffic{BytesRead: a.BytesRead + b.BytesRead, BytesWritten: a.BytesWritten + b.BytesWritten}
	})

	c.StopDatanode(0)
	c.write("/short", size, 2)
	await(&gofspb.Repair{UnderReplicated: 6}, repair)
	c.StartDatanode(0)
	await(&gofspb.Repair{Repaired: 3}, repair)

	c.StopDatanode(0)
	c.ok(c.files.RemoveAll(t.Context(), "/dir"))
	await(&gofspb.Contents{Files: 1, Directories: 1, Bytes: size, Blocks: 3}, contents)
}

func TestReplicaThatMissedAnAppendIsReplaced(t *testing.T) {
	c := start(t, 1, 2, nil)
	data := append(c.write("/f", 1000, 2), random(1000)...)
	c.StopDatanode(0)
	w, err := c.files.Append(t.Context(), "/f")
	c.ok(err)
	_, err = w.Write(data[1000:])
	c.ok(errors.Join(err, w.Close()))

	c.StartDatanode(0)
	c.awaitReplicas("/f", 2)
	c.StopDatanode(1)
	c.expect("/f", data)
}

func TestCorruptReplicaIsReplaced(t *testing.T) {
	c := start(t, 1, 2, nil)
	data := c.write("/f", 1000, 2)
	c.damage(0, data)
	wait.Until(t, "datanode 0 has a good copy", func() bool {
		got, err := c.files.ReadFile(t.Context(), "/f", client.PreferDatanode(c.DatanodeID(0)))
		if !slices.Equal(got, data) {
			t.Fatalf("a read went wrong: %v", err)
		}
		return len(c.onDisk(0, data)) > 0
	})
}

func TestExcessGoesOnlyAfterTheSurvivorIsChecked(t *testing.T) {
	c := start(t, 1, 2, nil)
	// Whichever node is preferred as the survivor, one file has its rot there.
	for node, name := range []string{"/a", "/b"} {
		data := c.write(name, 1000, 2)
		c.damage(node, data)
		c.ok(c.files.SetReplication(t.Context(), name, 1))
		c.awaitReplicas(name, 1, node)
		c.expect(name, data)
	}
}

func TestLastCopyIsKeptEvenIfCorrupt(t *testing.T) {
	c := start(t, 1, 2, nil)
	data := c.write("/f", 1000, 1)
	c.damage(c.holders("/f")[0][0], data)
	c.ok(c.files.SetReplication(t.Context(), "/f", 2))
	wait.Until(t, "the block is known to be corrupt", func() bool {
		blocks, err := c.files.BlockLocations(t.Context(), "/f")
		return err == nil && blocks[0].Corrupt
	})
	// Repair works in order, so once a later file is mended this one has had its turn.
	c.write("/later", 10, 1)
	c.ok(c.files.SetReplication(t.Context(), "/later", 2))
	c.awaitReplicas("/later", 2)
	if got, err := c.files.ReadFile(t.Context(), "/f", client.SkipChecksums()); err != nil || !slices.Equal(got[1:], data[1:]) {
		t.Errorf("the damaged copy is gone: %v", err)
	}
}

func TestDecommissioning(t *testing.T) {
	c := start(t, 1, 3, quickDeath)
	change := func(action gofspb.DatanodeChange_Action) error {
		_, err := rpc.ChangeDatanode.Call(t.Context(), c.calls, &gofspb.DatanodeChange{Id: c.DatanodeID(0), Action: action})
		return err
	}
	data := c.write("/f", 6*blockSize, 1)
	c.ok(change(gofspb.DatanodeChange_DECOMMISSION))
	wait.Until(t, "the node is drained", func() bool { return c.datanode(0).Drained })
	c.write("/new", 3*blockSize, 3)
	c.awaitReplicas("/new", 2, 0)
	if err := change(gofspb.DatanodeChange_FORGET); !errors.Is(err, fserr.InvalidArgument) {
		t.Errorf("forgetting a live node gave %v", err)
	}

	c.StopDatanode(0)
	c.expect("/f", data)
	wait.Until(t, "the node can be forgotten", func() bool { return change(gofspb.DatanodeChange_FORGET) == nil })
	if listed := len(c.status().Datanodes); listed != 2 {
		t.Errorf("%d datanodes are listed", listed)
	}
}

func TestBalancer(t *testing.T) {
	c := start(t, 1, 3, nil)
	c.StopDatanode(2)
	data := c.write("/f", 12*blockSize, 2)
	c.StartDatanode(2)
	reply, err := rpc.Balance.Call(t.Context(), c.calls, &gofspb.BalanceRequest{Threshold: 0.1})
	c.ok(err)
	held := map[int]int{}
	for _, node := range slices.Concat(c.holders("/f")...) {
		held[node]++
	}
	if !reply.Balanced || held[0] != 8 || held[1] != 8 || held[2] != 8 {
		t.Errorf("after %v the nodes hold %v", reply, held)
	}
	c.StopDatanode(0)
	c.expect("/f", data)
}
