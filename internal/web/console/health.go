package console

import (
	"fmt"

	"gofs/internal/display"
	"gofs/proto/gofspb"
)

// A cluster is short of room when less than one part in so many is free.
const lowRoom = 20

// problem is something amiss. A grave one keeps users from their files.
type problem struct {
	Grave bool   `json:"grave"`
	Text  string `json:"text"`
}

// findProblems returns what is amiss, the grave first.
func findProblems(status *gofspb.ClusterStatus, namenodes []namenode, datanodes []datanode) (problems []problem) {
	in := map[string]int{} // nodes by state
	for _, node := range namenodes {
		in[node.State]++
	}
	var failedDisks int
	var capacity, free int64
	for _, node := range datanodes {
		in[node.State]++
		if node.State == "live" {
			failedDisks, capacity, free = failedDisks+node.FailedDisks, capacity+node.Capacity, free+node.Free
		}
	}
	add := func(found, grave bool, format string, args ...any) {
		if found {
			problems = append(problems, problem{grave, fmt.Sprintf(format, args...)})
		}
	}
	missing, short := status.Repair.GetMissing(), status.Repair.GetUnderReplicated()
	add(!status.Serving, true, "No namenode leads, so files cannot be read or changed. Most of the namenodes must run.")
	add(in["live"] == 0, true, "No datanode takes blocks, so files cannot be written.")
	add(missing > 0, true, "No good replica of %s is in reach. gofs fsck / names the files.", display.Counted(missing, "block"))
	add(status.SafeMode, false, "Safe mode is on, so nothing can be changed. gofs dfsadmin -safemode leave ends it.")
	add(in["unreachable"] > 0, false, "No answer from %s.", display.Counted(in["unreachable"], "namenode"))
	add(in["dead"] > 0, false, "%s given up for dead.", display.Counted(in["dead"], "datanode"))
	add(in["silent"] > 0, false, "No recent heartbeat from %s.", display.Counted(in["silent"], "datanode"))
	add(failedDisks > 0, false, "%s failed.", display.Counted(failedDisks, "disk"))
	add(short > 0, false, "%s short of replicas.", display.Counted(short, "block"))
	add(free < capacity/lowRoom, false, "Only %s of disk is free.", display.Bytes(free))
	return problems
}
