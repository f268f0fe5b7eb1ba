//go:build interop

package hosts

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"gofs/e2e/harness"
	"gofs/internal/config"
	"gofs/internal/testcluster/wait"
)

func mustFailLine(t *testing.T, host *harness.Host, line, reason string) {
	t.Helper()
	if result := host.Finish(host.Shell(line)); result.Code == 0 || !strings.Contains(result.Stderr, reason) {
		t.Errorf("expected a failure with %q, but got %s", reason, result)
	}
}

func checkHosts(t *testing.T, host *harness.Host, want int) {
	t.Helper()
	if listed := host.Must("admin", "hosts").Stdout; len(grantID.FindAllString(listed, -1)) != want {
		t.Errorf("expected %d hosts, but they are\n%s", want, listed)
	}
}

func awaitStop(t *testing.T, host *harness.Host) {
	t.Helper()
	wait.Until(t, host.IP+" has stopped", func() bool { return len(host.Status().PIDs()) == 0 })
}

func TestCertificatesRenewThemselves(t *testing.T) {
	t.Parallel()
	network := harness.NewNetwork(t)
	first, join := found(network, "-D", "gofs.certificate.life=9s")
	second, idle := addHost(network, join), addHost(network, join)
	idle.Must("stop")
	var last time.Time
	for _, host := range []*harness.Host{first, second, idle} {
		certificate, err := config.Home(host.Home).ReadCertificate()
		check(t, err)
		if certificate.Expiry().After(last) {
			last = certificate.Expiry()
		}
	}
	wait.Until(t, "the first certificates have expired", func() bool { return time.Now().After(last.Add(time.Second)) })

	second.MustFinish(second.Shell("gofs stop && gofs start && echo kept | gofs -put - /file"))
	idle.MustFail("`gofs join` lets it back in", "start")
	idle.MustFinish(idle.Shell(join))
	if got := idle.Must("-cat", "/file").Stdout; got != "kept\n" {
		t.Errorf("read %q", got)
	}
}

func TestARemovedHostIsLockedOut(t *testing.T) {
	t.Parallel()
	network := harness.NewNetwork(t)
	first, join := found(network, "--datanode")
	namenode, datanode := addHost(network, join+" --namenode"), addHost(network, join)
	first.MustFinish(first.Shell("echo kept | gofs -put - /file"))

	first.MustFail("decommission", "admin", "remove-host", datanode.IP)
	first.Must("admin", "remove-host", datanode.IP, "--force")
	first.Must("admin", "remove-namenode", namenode.IP+":8020")
	for _, host := range []*harness.Host{datanode, namenode} {
		awaitStop(t, host)
		host.MustFail("has been removed", "start")
		host.MustFail("has been removed", "-ls", "/")
		mustFailLine(t, host, join, "revoked")
		if _, err := os.Stat(filepath.Join(host.Home, "secret")); err == nil {
			t.Errorf("%s has the cluster's secret", host.IP)
		}
	}

	join = harness.JoinCommand(first.Must("invite"))
	datanode.MustFinish(datanode.Shell(join))
	namenode.MustFinish(namenode.Shell(join + " --namenode"))
	if got := datanode.Must("-cat", "/file").Stdout; got != "kept\n" {
		t.Errorf("read %q", got)
	}
	checkHosts(t, first, 3)
}

func TestAWipedNamenodeHostTakesItsOwnPlace(t *testing.T) {
	t.Parallel()
	network := harness.NewNetwork(t)
	first, join := found(network)
	join += " --namenode"
	wiped := addHost(network, join)
	addHost(network, join)
	wiped.MustFinish(wiped.Shell(`gofs stop && rm -r "$GOFS_HOME" && ` + join))
	checkHosts(t, first, 3)
	first.Must("admin", "remove-namenode", wiped.IP+":8020")
	checkHosts(t, first, 2)
}

func TestJoiningNeedsAGoodSecretAndLosesNothing(t *testing.T) {
	t.Parallel()
	network := harness.NewNetwork(t)
	first, other := network.AddHost(), network.AddHost()
	first.MustFinish(first.Shell("echo kept | gofs -put - /file"))
	join := harness.JoinCommand(first.Must("init"))
	first.MustFail("already part of a cluster", "init")
	expired := harness.JoinCommand(first.Must("invite", "--life", "1ms"))
	for line, reason := range map[string]string{
		expired:                      "expired",
		"echo gofs_AAAA | gofs join": "not a whole gofs token",
		"gofs join </dev/null":       "standard input",
		"gofs join " + secretWord.FindString(join):                                                 "standard input",
		"echo " + strings.TrimSpace(first.Must("token", "create", "root").Stdout) + " | gofs join": "takes a join secret",
		strings.Replace(join, "gofs join", "gofs login", 1):                                        "takes a token",
		join + " --host 'a b'":                  "DNS name",
		join + " --host localhost":              "other hosts cannot reach",
		join + " --namenode --host " + first.IP: "another host answers",
		"gofs init --host " + first.IP:          "does not lead to this host",
		join + " --dir /dev/null/disk":          "not a directory",
	} {
		mustFailLine(t, other, line, reason)
	}
	other.MustFinish(other.Shell(join + " --dir disk1 --dir disk2"))
	checkHosts(t, first, 2)
	if got := other.Must("-cat", "/file").Stdout; got != "kept\n" {
		t.Errorf("the local cluster's file reads %q", got)
	}
}

func TestAHostThatJoinsAgainKeepsItsName(t *testing.T) {
	t.Parallel()
	network := harness.NewNetwork(t)
	_, join := found(network)
	host := network.AddHost()
	second := host.IP[:strings.LastIndex(host.IP, ".")] + ".200"
	host.MustFinish(host.Shell("ip address add " + second + "/32 dev lo && " + join + " --host " + second + " && gofs stop"))
	if said := host.MustFinish(host.Shell(join)).Stdout; !strings.Contains(said, "This host, "+second) {
		t.Errorf("it says %s", said)
	}
}

func TestARecoveredNamenodeIsStillItsHostsLastNode(t *testing.T) {
	t.Parallel()
	network := harness.NewNetwork(t)
	first, _ := found(network)
	first.MustFinish(first.Shell("gofs stop; gofs admin recover; gofs start"))
	second := addHost(network, harness.JoinCommand(first.Must("invite"))+" --namenode")
	second.Must("admin", "remove-namenode", first.IP+":8020")
	checkHosts(t, second, 1)
}

// This follows docs/operations.md, for the loss of every namenode.
func TestRestoreOnANewHost(t *testing.T) {
	t.Parallel()
	network := harness.NewNetwork(t)
	lost, join := found(network)
	datanode, fresh := addHost(network, join), network.AddHost()
	fresh.Dir = lost.Dir
	token := strings.TrimSpace(lost.Must("token", "create", "alice").Stdout)
	lost.MustFinish(lost.Shell(`echo kept | gofs -put - /file; gofs admin backup backup; cp "$GOFS_HOME/secret" .; gofs stop`))
	datanode.Must("stop")

	fresh.MustFinish(fresh.Shell(`mkdir "$GOFS_HOME"; cp secret "$GOFS_HOME"; gofs init; gofs stop; gofs admin restore backup; gofs start`))
	join = harness.JoinCommand(fresh.Must("invite"))
	datanode.MustFinish(datanode.Shell(join))
	lost.MustFinish(lost.Shell(join + " --namenode"))
	if got := lost.Must("-cat", "/file").Stdout; got != "kept\n" {
		t.Errorf("read %q", got)
	}
	checkHosts(t, fresh, 3)
	mustFailLine(t, network.AddHost(), "echo "+token+" | gofs login --fs "+fresh.IP, "revoked")
}
