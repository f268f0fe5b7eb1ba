package console

import (
	"cmp"
	"net"
	"slices"
	"strconv"
	"time"

	"gofs/internal/admin"
	"gofs/internal/wire/rpc"
	"gofs/proto/gofspb"
	"gofs/proto/hadooppb"
)

type namenode struct {
	ID      string `json:"id"`
	Address string `json:"address"`
	State   string `json:"state"`
	Applied uint64 `json:"applied"`
	Self    bool   `json:"self"`
}

type datanode struct {
	ID          string `json:"id"`
	Address     string `json:"address"`
	Rack        string `json:"rack"`
	State       string `json:"state"`
	HeardMs     int64  `json:"heardMs"`
	Capacity    int64  `json:"capacity"`
	Used        int64  `json:"used"`
	Free        int64  `json:"free"`
	FailedDisks int    `json:"failedDisks"`
}

// cluster gives the leader's view, or else this namenode's: it is most wanted
// when there is no leader.
func (c *call) cluster() (any, error) {
	own, err := rpc.ClusterStatus.Call(c.ctx, c.namenode, &hadooppb.Empty{})
	if err != nil {
		return nil, err
	}
	status := own
	var namenodes []namenode
	for _, member := range admin.Survey(c.ctx, c.credential, own.Namenodes) {
		if member.View.GetServing() {
			status = member.View
		}
		namenodes = append(namenodes, namenode{member.Id, member.Address, member.State, member.View.GetAppliedIndex(), member.Id == own.Self})
	}
	var datanodes []datanode
	for _, node := range status.Datanodes {
		datanodes = append(datanodes, describeDatanode(node))
	}
	slices.SortFunc(datanodes, func(a, b datanode) int { return cmp.Compare(a.Address, b.Address) })
	contents := status.Contents
	reply := object{
		"id": status.ClusterId, "term": status.RaftTerm, "nowMs": time.Now().UnixMilli(),
		"namenodes": namenodes, "datanodes": datanodes, "throughput": c.console.throughput.recent(),
		"problems": findProblems(status, namenodes, datanodes),
		"contents": object{
			"files": contents.GetFiles(), "directories": contents.GetDirectories(), "bytes": contents.GetBytes(),
			"blocks": contents.GetBlocks(), "toDelete": contents.GetPendingDeletions(),
		},
	}
	if r := status.Repair; r != nil {
		reply["repair"] = object{"underReplicated": r.UnderReplicated, "missing": r.Missing, "corrupt": r.Corrupt, "repaired": r.Repaired}
	}
	return reply, nil
}

func addressOf(node *gofspb.DatanodeStatus) string {
	return net.JoinHostPort(node.Node.Host, strconv.Itoa(int(node.Node.TransferPort)))
}

func describeDatanode(node *gofspb.DatanodeStatus) datanode {
	d := datanode{ID: node.Node.Id, Address: addressOf(node), Rack: node.Node.Rack, State: stateOf(node), HeardMs: max(0, node.LastContactMs)}
	for _, storage := range node.Storages {
		if storage.Failed {
			d.FailedDisks++
			continue
		}
		d.Capacity += storage.Capacity
		d.Used += storage.Used
		d.Free += storage.Remaining
	}
	return d
}

func stateOf(node *gofspb.DatanodeStatus) string {
	switch {
	case node.Drained:
		return "retired"
	case node.Dead:
		return "dead"
	case node.Retiring:
		return "retiring"
	case !node.Writable:
		return "silent"
	}
	return "live"
}
