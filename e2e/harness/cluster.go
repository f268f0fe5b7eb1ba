package harness

import (
	"encoding/json"
	"regexp"
	"slices"
	"syscall"

	"gofs/client"
	"gofs/internal/config"
	"gofs/internal/testcluster/wait"
)

// Status is the output of `gofs status --json`. It is declared apart from the
// program's own type, so that a renamed field fails the tests.
type Status struct {
	Namenodes []Node `json:"namenodes"`
	Datanodes []Node `json:"datanodes"`
}

// Node is one node of a [Status].
type Node struct {
	Name     string `json:"name"`
	ID       string `json:"id"`
	PID      int    `json:"pid"`
	RPC      string `json:"rpc"`
	HTTP     string `json:"http"`
	Transfer string `json:"transfer"`
	Dir      string `json:"dir"`
	Log      string `json:"log"`
	Leader   bool   `json:"leader"`
}

// Nodes returns the namenodes and then the datanodes.
func (s Status) Nodes() []Node { return slices.Concat(s.Namenodes, s.Datanodes) }

// PIDs returns the living processes, each once.
func (s Status) PIDs() (pids []int) {
	for _, node := range s.Nodes() {
		if node.PID > 0 && !slices.Contains(pids, node.PID) {
			pids = append(pids, node.PID)
		}
	}
	return pids
}

// Status returns the state of the local cluster.
func (m *Machine) Status() (status Status) {
	m.t.Helper()
	if err := json.Unmarshal([]byte(m.Must("status", "--json").Stdout), &status); err != nil {
		m.t.Fatal(err)
	}
	return status
}

// Leader waits until a namenode leads, and returns it.
func (m *Machine) Leader() (leader Node) {
	m.t.Helper()
	wait.Until(m.t, "a namenode leads", func() bool {
		for _, leader = range m.Status().Namenodes {
			if leader.Leader {
				return true
			}
		}
		return false
	})
	return leader
}

// Signal sends a signal to the processes of living nodes.
func (m *Machine) Signal(signal syscall.Signal, nodes ...Node) {
	m.t.Helper()
	for _, pid := range (Status{Namenodes: nodes}).PIDs() {
		if err := syscall.Kill(pid, signal); err != nil {
			m.t.Fatalf("signal process %d: %v", pid, err)
		}
	}
}

// Kill ends nodes with SIGKILL, and waits until they are dead.
func (m *Machine) Kill(nodes ...Node) {
	m.t.Helper()
	m.Signal(syscall.SIGKILL, nodes...)
	wait.Until(m.t, "the killed nodes are dead", func() bool {
		living := m.Status().PIDs()
		return !slices.ContainsFunc(nodes, func(node Node) bool { return slices.Contains(living, node.PID) })
	})
}

// Cluster returns the owner's way into the local cluster.
func (m *Machine) Cluster() config.Cluster {
	m.t.Helper()
	home := config.Home(m.Home)
	layout, err := home.ReadLayout()
	if err != nil {
		m.t.Fatal(err)
	}
	cluster, err := home.Cluster(layout)
	if err != nil {
		m.t.Fatal(err)
	}
	return cluster
}

// Client returns a client of the running local cluster. The test's end closes it.
func (m *Machine) Client(options ...client.Option) *client.Client {
	m.t.Helper()
	c, err := client.Connect(m.t.Context(), append(options, client.WithCluster(m.Cluster()))...)
	if err != nil {
		m.t.Fatal(err)
	}
	m.t.Cleanup(func() { _ = c.Close() }) // the test may have killed the cluster
	return c
}

var joinCommand = regexp.MustCompile(`echo gofs_\S+ \| gofs join`)

// JoinCommand picks the command out of what `gofs init` or `gofs invite` has printed.
func JoinCommand(printed Result) string { return joinCommand.FindString(printed.Stdout) }
