package harness

import (
	"crypto/rand"
	"fmt"
	"os"
	"os/exec"
	"runtime"
	"strings"
	"testing"

	"golang.org/x/sys/unix"
)

// Subnet holds the addresses of every [Network]. No two can see each other.
const Subnet = "10.77.0.0/24"

// Network is a switch with hosts on it, each in a network namespace of its own.
// The machine's real network is not touched. It needs root and iproute2.
type Network struct {
	t     testing.TB
	name  string // of the switch's namespace
	hosts int
}

// Host is a machine on a [Network]. Its nodes take Hadoop's ports.
type Host struct {
	*Machine
	IP string
}

// NewNetwork returns a switch with no hosts. The test's end removes it all.
func NewNetwork(t testing.TB) *Network {
	if os.Geteuid() != 0 {
		t.Skip("only root can make network namespaces")
	}
	n := &Network{t: t, name: "gofs-" + strings.ToLower(rand.Text()[:8])}
	n.addNamespace(n.name)
	n.ip(n.name, "link add switch up type bridge")
	return n
}

// AddHost plugs in a fresh machine.
func (n *Network) AddHost() *Host {
	n.hosts++
	name, ip := fmt.Sprintf("%s-%d", n.name, n.hosts), fmt.Sprint("10.77.0.", n.hosts)
	n.addNamespace(name)
	n.ip(n.name, fmt.Sprintf("link add port%d master switch up type veth peer name eth0 netns %s", n.hosts, name))
	n.ip(name, "address add "+ip+"/24 dev eth0", "link set eth0 up", "link set lo up")
	m := New(n.t)
	m.namespace, m.env = name, append(m.env, "GOFS_FREE_PORTS=")
	return &Host{m, ip}
}

func (n *Network) addNamespace(name string) {
	n.run(exec.Command("ip", "netns", "add", name))
	n.t.Cleanup(func() { n.run(exec.Command("ip", "netns", "delete", name)) })
}

func (n *Network) ip(namespace string, commands ...string) {
	cmd := exec.Command("ip", "-netns", namespace, "-batch", "-")
	cmd.Stdin = strings.NewReader(strings.Join(commands, "\n") + "\n")
	n.run(cmd)
}

func (n *Network) run(cmd *exec.Cmd) {
	n.t.Helper()
	if out, err := cmd.CombinedOutput(); err != nil {
		n.t.Fatalf("%s: %v\n%s", cmd, err, out)
	}
}

// Inside runs do on a thread that is on the host. Goroutines that it starts are not,
// but sockets that it makes stay there.
func (h *Host) Inside(do func()) { inside(h.t, h.namespace, do) }

// OnSwitch is [Host.Inside] for the switch, which every packet between hosts crosses.
func (n *Network) OnSwitch(do func()) { inside(n.t, n.name, do) }

func inside(t testing.TB, namespace string, do func()) {
	done := make(chan struct{})
	go func() {
		defer close(done)
		runtime.LockOSThread() // and never unlocked, so the thread ends with this goroutine
		file, err := os.Open("/run/netns/" + namespace)
		if err == nil {
			defer func() { _ = file.Close() }()
			err = unix.Setns(int(file.Fd()), unix.CLONE_NEWNET)
		}
		if err != nil {
			t.Errorf("enter %s: %v", namespace, err)
			return
		}
		do()
	}()
	<-done
}
