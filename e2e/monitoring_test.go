package e2e

import (
	"encoding/json/v2"
	"io"
	"net/http"
	"os"
	"path/filepath"
	"reflect"
	"regexp"
	"runtime"
	"strings"
	"testing"

	"gofs/e2e/harness"
	"gofs/internal/audit"
	"gofs/internal/testcluster/wait"
)

// A name that would end a line of the log, and clear a terminal, if it were written as it is.
const forgingName = "/a\n{\"result\"}\u2028\x1b[2J"

func scrape(t *testing.T, node harness.Node, header http.Header) (status int, page string) {
	t.Helper()
	request, err := http.NewRequestWithContext(t.Context(), http.MethodGet, "http://"+node.HTTP+"/metrics", nil)
	check(t, err)
	request.Header = header
	response, err := http.DefaultClient.Do(request)
	check(t, err)
	defer func() { _ = response.Body.Close() }()
	body, err := io.ReadAll(response.Body)
	check(t, err)
	return response.StatusCode, string(body)
}

// auditOf returns one file of each node, one after the other.
func auditOf(nodes []harness.Node, name string) (text string) {
	for _, node := range nodes {
		content, _ := os.ReadFile(filepath.Join(node.Dir, audit.Dir, name)) // a node may have had nothing to record
		text += string(content)
	}
	return text
}

// expectEvent checks that exactly one line has all of the given JSON object's fields.
func expectEvent(t *testing.T, log, fields string) {
	t.Helper()
	var wanted map[string]any
	check(t, json.Unmarshal([]byte(fields), &wanted))
	count := 0
	for line := range strings.Lines(log) {
		var event map[string]any
		check(t, json.Unmarshal([]byte(line), &event))
		picked := map[string]any{}
		for name := range wanted {
			picked[name] = event[name]
		}
		if reflect.DeepEqual(picked, wanted) {
			count++
		}
	}
	if count != 1 {
		t.Errorf("%d lines have %s in:\n%s", count, fields, log)
	}
}

func TestWorkShowsInMetricsAndTheAuditLogAndNotInTheLogs(t *testing.T) {
	t.Parallel()
	m := harness.New(t)
	m.Must("start")
	status := m.Status()
	namenode, datanode := status.Namenodes[0], status.Datanodes[0]

	m.WriteFile("words", "to be or not to be\n")
	m.Must("-put", "words", "/words")
	m.Must("-mv", "/words", "/moved")
	check(t, m.Client().Mkdir(t.Context(), forgingName, 0o755))
	m.With("HADOOP_USER_NAME=mallory").MustFail("Permission denied", "-mkdir", "/forbidden")
	m.Must("jar", "wordcount", "/moved", "/counts")
	token := strings.TrimSpace(m.Must("token", "create", "watcher").Stdout)
	bearer := http.Header{"Authorization": {"Bearer " + token}}
	if runtime.GOOS == "linux" { // elsewhere a socket does not say whose it is
		check(t, askWebHDFS(t.Context(), http.MethodPut, namenode.HTTP, "/web?op=MKDIRS", ""))
	}
	if code, page := scrape(t, datanode, http.Header{"Authorization": {"Bearer " + token[:len(token)/2]}}); code != http.StatusUnauthorized {
		t.Errorf("half a token got %d: %s", code, page)
	}

	manual, err := os.ReadFile("../docs/monitoring.md")
	check(t, err)
	for node, samples := range map[harness.Node][]string{
		namenode: {
			"gofs_raft_leader 1", "gofs_raft_members 1", "gofs_missing_blocks 0", `gofs_datanodes{state="live"} 1`,
			`gofs_jobs_ended_total{state="succeeded"} 1`, `gofs_call_errors_total{cause="refused",method="mkdirs"} 1`,
			`gofs_call_duration_seconds_count{method="submitJob"} 1`, `gofs_refusals_total{port="rpc"} 1`,
		},
		datanode: {"gofs_datanode_failed_disks 0", `gofs_refusals_total{port="http"} 1`},
	} {
		_, page := scrape(t, node, bearer)
		for _, sample := range samples {
			expectText(t, page, "\n"+sample+"\n")
		}
		expectText(t, page, "\ngo_goroutines ")
		for _, name := range regexp.MustCompile(`# TYPE (gofs_\w+)`).FindAllStringSubmatch(page, -1) {
			expectText(t, string(manual), "`"+name[1]+"`")
		}
	}

	wait.Until(t, "a running node has written its audit log", func() bool { return auditOf(status.Datanodes, audit.RefusalsFile) != "" })
	for _, node := range status.Nodes() {
		log, err := os.ReadFile(node.Log)
		check(t, err)
		if lines := strings.Count(string(log), "\n"); lines > 5 || lines != strings.Count(string(log), "level=INFO") {
			t.Errorf("%s has logged:\n%s", node.Name, log)
		}
	}
	m.Must("stop")

	changes, refusals := auditOf(status.Nodes(), audit.ChangesFile), auditOf(status.Nodes(), audit.RefusalsFile)
	expectEvent(t, changes, `{"op":"publishUpload", "paths":["/words"], "result":"ok", "from":"127.0.0.1"}`)
	expectEvent(t, changes, `{"paths":["/words","/moved"], "result":"ok"}`)
	expectEvent(t, changes, `{"op":"mkdirs", "paths":["/a\n{\"result\"}\u2028\u001b[2J"]}`)
	expectEvent(t, changes, `{"op":"submitJob", "name":"wordcount", "paths":["/counts"]}`)
	expectEvent(t, changes, `{"op":"createToken", "holder":"watcher"}`)
	if runtime.GOOS == "linux" {
		expectEvent(t, changes, `{"op":"mkdirs", "paths":["/web"], "context":"http:127.0.0.1"}`)
	}
	expectEvent(t, refusals, `{"op":"mkdirs", "user":"mallory", "paths":["/forbidden"], "port":"rpc"}`)
	expectEvent(t, refusals, `{"op":"GET", "rank":"stranger", "paths":["/metrics"], "port":"http"}`)
	if all := changes + refusals; strings.Contains(all, token[:len(token)/2]) || strings.ContainsAny(all, "\u2028\x1b") {
		t.Errorf("the audit log has a token or a raw escape:\n%q", all)
	}
}
