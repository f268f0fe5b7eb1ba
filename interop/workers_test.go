//go:build interop

package interop

import (
	"fmt"
	"net"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"gofs/e2e/harness"
)

// sshHosts are machines that are reached by their names, through sshd on loopback.
type sshHosts struct {
	t *testing.T
	// The operator's machine, whose ssh knows the hosts.
	*harness.Machine
	config string
}

func newSSHHosts(t *testing.T) *sshHosts {
	m := harness.New(t)
	if os.Geteuid() == 0 {
		check(t, os.MkdirAll("/run/sshd", 0o755)) // root's sshd needs it, and only its service makes it
	}
	for _, key := range []string{"host_key", "user_key"} {
		m.MustFinish(m.Tool("ssh-keygen", "-q", "-t", "ed25519", "-N", "", "-f", key))
	}
	hostKey, err := os.ReadFile(filepath.Join(m.Dir, "host_key.pub"))
	check(t, err)
	m.WriteFile("known_hosts", "* "+string(hostKey))
	return &sshHosts{t: t, Machine: m.With("GOFS_SSH_OPTS=-F ssh_config", "GOFS_REMOTE="+m.Program)}
}

// add makes a host. It holds the port itself and runs sshd as inetd would, so that
// nothing else can take the port meanwhile.
func (h *sshHosts) add(name string) *harness.Machine {
	host := harness.New(h.t)
	host.WriteFile("sshd_config", fmt.Sprintf(`HostKey %[1]s/host_key
AuthorizedKeysFile %[1]s/user_key.pub
AuthenticationMethods publickey
StrictModes no
UsePAM yes
SetEnv GOFS_HOME=%[2]s GOFS_FREE_PORTS=1
`, h.Dir, host.Home))
	listener, err := net.ListenTCP("tcp", &net.TCPAddr{IP: net.IPv4(127, 0, 0, 1)})
	check(h.t, err)
	h.t.Cleanup(func() { _ = listener.Close() })
	go func() {
		for conn, err := listener.AcceptTCP(); err == nil; conn, err = listener.AcceptTCP() {
			sshd := host.Tool("/usr/sbin/sshd", "-i", "-e", "-f", "sshd_config")
			socket, _ := conn.File() // if anything here fails, so does ssh
			sshd.Stdin, sshd.Stdout = socket, socket
			_ = sshd.Run()
			_, _ = socket.Close(), conn.Close()
		}
	}()
	h.config += fmt.Sprintf("Host %s\nProxyCommand none\nPort %d\n", name, listener.Addr().(*net.TCPAddr).Port)
	h.WriteFile("ssh_config", h.config+`Host *
ProxyCommand false # any other host is down
HostName 127.0.0.1
IdentityFile user_key
IdentitiesOnly yes
UserKnownHostsFile known_hosts
`)
	return host
}

func (h *sshHosts) run(script, workers string, env ...string) harness.Result {
	h.WriteFile("workers", workers)
	path, err := filepath.Abs("../scripts/" + script)
	check(h.t, err)
	return h.Finish(h.With(env...).Tool(path))
}

func isRunning(host *harness.Machine) bool {
	namenodes := host.Status().Namenodes
	return len(namenodes) > 0 && namenodes[0].PID > 0
}

func TestStartAndStopOverSSH(t *testing.T) {
	hosts := newSSHHosts(t)
	one, two := hosts.add("one"), hosts.add("two.example")
	const workers = "\ufeffone\r\n# a comment\r\n\r\n one\r\n\ttwo.example # the last line has no ending"

	r := hosts.run("start-dfs.sh", workers)
	if r.Code != 0 || strings.Count(r.Stdout, "one: ") != 1 || !isRunning(one) || !isRunning(two) {
		t.Fatal(r)
	}
	r = hosts.run("stop-dfs.sh", "down\n"+workers)
	if r.Code == 0 || r.Stderr != "gofs: stop failed on: down\n" || isRunning(one) || isRunning(two) {
		t.Error(r)
	}

	// gofs refuses a file for its home.
	check(t, os.RemoveAll(two.Home))
	check(t, os.WriteFile(two.Home, nil, 0o600))
	r = hosts.run("start-dfs.sh", workers)
	check(t, os.Remove(two.Home))
	if r.Code == 0 || r.Stderr != "gofs: start failed on: two.example\n" || !isRunning(one) {
		t.Error(r)
	}
	expectText(t, r.Stdout, "two.example: gofs: ")
}

// A namenode waits for its peers, as each end of a pipe does for the other.
func TestHostsStartAtOnce(t *testing.T) {
	hosts := newSSHHosts(t)
	hosts.add("one")
	hosts.add("two")
	hosts.MustFinish(hosts.Tool("mkfifo", "pipe"))
	meet := fmt.Sprintf("cd %s; if mkdir first; then timeout 60 cat pipe; else timeout 60 sh -c 'echo met >pipe'; fi && echo", hosts.Dir)
	if r := hosts.run("start-dfs.sh", "one\ntwo\n", "GOFS_REMOTE="+meet); r.Code != 0 || !strings.Contains(r.Stdout, ": met\n") {
		t.Error(r)
	}
}

func TestBadWorkersFileStartsNothing(t *testing.T) {
	hosts := newSSHHosts(t)
	one := hosts.add("one")
	for _, line := range []string{"-oProxyCommand=touch${IFS}ran", "-V", "me@-V", "one;touch ran", "$(touch ran)", "`touch ran`", "one two", "*"} {
		r := hosts.run("start-dfs.sh", "one\n"+line+"\n")
		if r.Code == 0 || !strings.HasSuffix(r.Stderr, ":\n"+line+"\n") || exists(filepath.Join(hosts.Dir, "ran")) || isRunning(one) {
			t.Error(r)
		}
	}
	expectText(t, hosts.run("start-dfs.sh", "# nobody\n").Stderr, "lists no host")
}
