package e2e

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/colinmarc/hdfs/v2"
	"github.com/colinmarc/hdfs/v2/hadoopconf"

	"gofs/e2e/harness"
)

// evalEnv returns the machine as it is after `eval "$(gofs env ARGS)"`, and its
// HADOOP_CONF_DIR.
func evalEnv(m *harness.Machine, args ...string) (_ *harness.Machine, dir string) {
	shell := m.Tool("sh", append([]string{"-ec", `exports=$("$0" env "$@"); eval "$exports"; printf %s "$HADOOP_CONF_DIR"`, m.Program}, args...)...)
	dir = m.MustFinish(shell).Stdout
	return m.With("HADOOP_CONF_DIR=" + dir), dir
}

// stockView reads a directory as a client that shares no code with ours does.
func stockView(t *testing.T, dir, file string) (conf hadoopconf.HadoopConf, text string) {
	t.Helper()
	conf, err := hadoopconf.Load(dir)
	check(t, err)
	options := hdfs.ClientOptionsFromConf(conf)
	options.User = "anyone"
	stock, err := hdfs.NewClient(options)
	check(t, err)
	data, err := stock.ReadFile(file)
	check(t, err)
	check(t, stock.Close())
	return conf, string(data)
}

func TestEnvLeadsStockClientsHereAndChangesNothingForGofs(t *testing.T) {
	t.Parallel()
	m := harness.New(t)
	m.Home = filepath.Join(m.Dir, "it's $(a) `home`\n\"\\ ${x} <&>")
	m = m.With("GOFS_HOME=" + m.Home)
	t.Cleanup(func() { m.Must("stop") })
	m.WriteFile("core-site.xml", `<configuration>
		<property><name>fs.default.name</name><value>hdfs://127.0.0.1:1</value><final>true</final></property>
		<property><name>fs.trash.interval</name><value>0</value></property>
		<property><name>fs.permissions.umask-mode</name><value>027</value></property>
		<property><name>mapreduce.map.memory.mb</name><value>-1</value></property></configuration>`)
	m, dir := evalEnv(m.With("HADOOP_CONF_DIR="+m.Dir), "--local", "-D", "fs.permissions.umask-mode=023")
	putFile(m, "/one", "first")
	conf, text := stockView(t, dir, "/one")
	expectText(t, strings.Join([]string{text, conf["dfs.replication"], conf["fs.trash.interval"], conf["mapreduce.map.memory.mb"]}, " "), "first 1 1440 -1")

	m.Must("stop")
	expectText(t, m.Must("-cat", "/one").Stderr, "started the local cluster")
	if grown := m.Must("start", "--namenodes", "2", "--datanodes", "2"); strings.Contains(grown.Stderr, "instead") {
		t.Error(grown)
	}
	putFile(m, "hdfs://gofs/two", "second")
	conf, text = stockView(t, dir, "/two")
	expectText(t, strings.Join([]string{text, conf["dfs.replication"], conf["fs.defaultFS"], conf["fs.permissions.umask-mode"]}, " "), "second 2 hdfs://gofs 023")
	expectText(t, m.Must("-stat", "%r", "/two").Stdout, "2\n")
	namenodes := m.Status().Namenodes
	expectText(t, m.Must("getconf", "-nnRpcAddresses").Stdout, namenodes[0].RPC+"\n"+namenodes[1].RPC+"\n")
	runMainJob(t, m) // only the owner may

	// A cluster that is named gets a directory of its own.
	if _, named := evalEnv(m, "-fs", "hdfs://"+namenodes[1].RPC); named == dir {
		t.Error("the local cluster's directory was used for another address")
	}
	check(t, os.RemoveAll(dir))
	if _, again := evalEnv(m); again != dir {
		t.Errorf("the directory moved to %q", again)
	}
}

// What clients make of the token file is tested in package interop.
func TestEnvFollowsTheLogin(t *testing.T) {
	t.Parallel()
	owner, m := harness.New(t), harness.New(t)
	m.MustFail("not logged in", "token", "export", "file")
	for _, user := range []string{"ann", "bob"} {
		m.WriteFile(user, owner.Must("token", "create", user).Stdout)
	}
	const script = `for user in ann bob; do
			"$0" login < $user > /dev/null
			exports=$("$0" env); eval "$exports"
			"$0" token export file; cmp file "$HADOOP_TOKEN_FILE_LOCATION"
			echo "$HADOOP_USER_NAME" $(stat -c %a file "$HADOOP_TOKEN_FILE_LOCATION")
		done
		"$0" logout > /dev/null; test ! -e "$HADOOP_TOKEN_FILE_LOCATION"
		exports=$("$0" env); eval "$exports"
		echo "${HADOOP_USER_NAME-no name}, ${HADOOP_TOKEN_FILE_LOCATION-no file}"`
	expectText(t, m.MustFinish(m.Tool("sh", "-ec", script, m.Program)).Stdout, "ann 600 600\nbob 600 600\nno name, no file\n")
}
