package e2e

import (
	"os/exec"
	"regexp"
	"strings"
	"testing"
)

// The linter sees only direct imports.
func TestPublicPackagesPullInNoServer(t *testing.T) {
	t.Parallel()
	server := regexp.MustCompile(`(?m)^(gofs/(namenode|datanode|internal/localcluster|internal/engine/(scheduler|worker))|github.com/hashicorp/raft|go.etcd.io/bbolt|github.com/prometheus).*`)
	for patterns, hasServers := range map[string]bool{"gofs/client/... gofs/mapreduce/...": false, "gofs/cmd/gofs": true} {
		deps, err := exec.Command("go", append([]string{"list", "-deps"}, strings.Fields(patterns)...)...).Output()
		check(t, err)
		if found := server.FindAll(deps, -1); len(found) > 0 != hasServers {
			t.Errorf("%s depends on these servers: %s", patterns, found)
		}
	}
}
