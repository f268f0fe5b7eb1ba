//go:build interop

package hosts

import (
	"os"
	"regexp"
	"strings"
	"testing"

	"gofs/e2e/harness"
	"gofs/internal/config"
	"gofs/internal/wire/auth"
	"gofs/internal/wire/ipc"
)

func TestMain(m *testing.M) { os.Exit(harness.Main(m)) }

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// found starts a cluster whose first host runs a namenode, and returns the command that joins it.
func found(network *harness.Network, flags ...string) (first *harness.Host, join string) {
	first = network.AddHost()
	return first, harness.JoinCommand(first.Must(append([]string{"init"}, flags...)...))
}

func addHost(network *harness.Network, join string) *harness.Host {
	host := network.AddHost()
	host.MustFinish(host.Shell(join))
	return host
}

var (
	secretWord = regexp.MustCompile(`gofs_\S+`)
	grantID    = regexp.MustCompile(`\b[0-9a-f]{16}\b`)
)

func parseToken(t *testing.T, printed string) *auth.Credential {
	t.Helper()
	token, err := auth.ParseToken(secretWord.FindString(printed))
	check(t, err)
	return token
}

// newToken has the owner create a token, and returns it with its ID.
func newToken(t *testing.T, host *harness.Host, args string) (token *auth.Credential, id string) {
	t.Helper()
	created := host.Must(strings.Fields("token create " + args)...)
	return parseToken(t, created.Stdout), grantID.FindString(created.Stderr)
}

// call makes one call from a host, over a connection of its own.
func call[Request, Reply any](t *testing.T, from *harness.Host, cluster config.Cluster, method ipc.Method[Request, Reply], request *Request,
) (reply *Reply, err error) {
	from.Inside(func() {
		calls := ipc.NewClient(ipc.ClientConfig{Addrs: cluster.Addrs, Credential: cluster.Credential})
		defer calls.Close()
		reply, err = method.Call(t.Context(), calls, request)
	})
	return reply, err
}
