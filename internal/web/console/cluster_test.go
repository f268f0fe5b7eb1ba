package console_test

import (
	"net/http"
	"slices"
	"strings"
	"testing"

	"gofs/internal/config"
	"gofs/internal/testcluster"
	"gofs/internal/testcluster/wait"
)

func TestTheOverviewFollowsFailures(t *testing.T) {
	c := start(t, testcluster.Options{Namenodes: 3, Datanodes: 2, Settings: config.Config{config.DeadAfter.Name: "1s"}})
	c.put("/file", "12345")
	await := func(phrases ...string) {
		t.Helper()
		wait.Until(t, "the overview has "+strings.Join(phrases, " and "), func() bool {
			body := c.as("ann").call("GET cluster").expect(http.StatusOK).body
			return !slices.ContainsFunc(phrases, func(phrase string) bool { return !strings.Contains(body, phrase) })
		})
	}
	await(`"state":"leader"`, `"state":"follower"`, `"state":"live"`, `"files":1`, `"bytes":5`, `"problems":[]`)
	c.StopDatanode(0)
	await("1 datanode given up for dead", "1 block short of replicas")
	c.StopDatanode(1)
	await("No datanode takes blocks", "No good replica of 1 block")
	c.StopNamenode(1)
	c.StopNamenode(2)
	await("No namenode leads", "No answer from 2 namenodes")
}
