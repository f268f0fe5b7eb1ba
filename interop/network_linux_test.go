//go:build interop

package interop

import (
	"fmt"
	"regexp"
	"strconv"
	"strings"
	"testing"

	"gofs/e2e/harness"
	"gofs/internal/peers"
)

// hadoopShell is `hadoop fs` on a host that has been told only a namenode's address.
type hadoopShell struct {
	*harness.Machine
	t    *testing.T
	jars string
}

func (s hadoopShell) with(env ...string) hadoopShell { return hadoopShell{s.With(env...), s.t, s.jars} }

func (s hadoopShell) run(args ...string) harness.Result {
	java := s.With("JAVA_TOOL_OPTIONS=" + strings.Join(peers.QuickJava, " "))
	return s.Finish(java.Tool("java", append([]string{"-classpath", ".:" + s.jars, fsShell}, args...)...))
}

func (s hadoopShell) must(args ...string) (stdout string) {
	s.t.Helper()
	result := s.run(args...)
	if result.Code != 0 {
		s.t.Fatal(result)
	}
	return result.Stdout
}

func (s hadoopShell) mustBeRefused(reason string) {
	s.t.Helper()
	if result := s.run("-ls", "/"); result.Code == 0 || !strings.Contains(result.Stderr, reason) {
		s.t.Errorf("expected a refusal with %q, but got %s", reason, result)
	}
}

// TestHadoopFromAnotherHost is one test because each step changes who gets in at the next.
func TestHadoopFromAnotherHost(t *testing.T) {
	network := harness.NewNetwork(t)
	online := harness.New(t) // the hosts can download nothing
	stockJars(online, hadoop2)
	jars := stockJars(online, hadoop3)

	namenode, datanode, laptop := network.AddHost(), network.AddHost(), network.AddHost()
	join := harness.JoinCommand(namenode.Must("init"))
	datanode.MustFinish(datanode.Tool("sh", "-c", strings.Replace(join, "| gofs", `| "$0"`, 1), datanode.Program))
	owner := namenode.Machine
	logIn(laptop.Machine, admitAnn(owner, "--hadoop", laptop.Dir+"/ann.token"))
	laptop.WriteFile("core-site.xml", "<configuration><property><name>fs.defaultFS</name><value>hdfs://"+namenode.IP+
		"</value></property><property><name>dfs.replication</name><value>1</value></property></configuration>")
	laptop.WriteFile("orders", "to be\n")
	stranger := hadoopShell{laptop.With("HADOOP_USER_NAME=root"), t, jars}
	ann := stranger.with("HADOOP_TOKEN_FILE_LOCATION=ann.token")
	annsJava, _ := withHadoop(laptop.Machine, hadoop3)
	buildJar(t, annsJava, "app.jar", hadoop3, wordsManifest)

	ann.mustBeRefused(laptop.IP + " may not connect without TLS")
	annsJava.MustFail("gofs admin allow-network "+laptop.IP, "jar", "app.jar", "/orders", "/counts")
	expectText(t, laptop.Must("env").Stderr, "gofs admin allow-network "+laptop.IP)

	owner.Must("admin", "allow-network", harness.Subnet)
	stranger.mustBeRefused("needs a token")
	ann.must("-put", "orders", "/orders")
	ann.must("-appendToFile", "orders", "/orders")
	expectText(t, ann.must("-cat", "/orders"), "to be\nto be\n")
	if listing := ann.must("-ls", "/"); !regexp.MustCompile(`ann +sales +12 .* /orders\n`).MatchString(listing) {
		t.Errorf("the listing is:\n%s", listing)
	}
	readUnfinishedFile(t, ann, laptop.Machine)
	annsJava.Must("jar", "app.jar", "/orders", "/counts")
	expectFile(t, owner, "/counts/part-r-00000", "be\t2\nto\t2\n")
	expectAnns(t, owner, "/counts/_SUCCESS")

	// The namenode cannot see who owns a socket on this host either.
	onHost := datanode.MustFinish(stockJava(t, datanode.Machine, hadoop3, fsShell, "-cat", "/orders"))
	expectText(t, onHost.Stdout+onHost.Stderr, "to be\nto be\n", "hold a token that works until")

	owner.Must("token", "revoke", regexp.MustCompile(`(?m)^(\w{16}) .*\bann\b`).FindStringSubmatch(owner.Must("token", "list").Stdout)[1])
	ann.mustBeRefused("the token has been revoked")

	owner.Must("admin", "allow-network", laptop.IP, "--trusted")
	owner.Must("-mkdir", "/bobs")
	owner.Must("-chown", "bob", "/bobs")
	stranger.with("HADOOP_USER_NAME=bob").must("-cp", "/orders", "/bobs/copy")
	expectFile(t, owner, "/bobs/copy", "to be\nto be\n")
	expectText(t, owner.Must("-stat", "%u", "/bobs/copy").Stdout, "bob\n")
}

// readUnfinishedFile has Java ask a datanode for a block's length, which takes
// the block's token while it also holds the user's.
func readUnfinishedFile(t *testing.T, reader hadoopShell, writer *harness.Machine) {
	flusher := converse(t, stockJava(t, writer, hadoop3, "Flusher", "/log", strconv.Itoa(smallBlock), "100"))
	flusher.hear()
	expectText(t, writer.Must("fsck", "/log", "-openforwrite").Stdout, "OPENFORWRITE")
	expectText(t, reader.must("-cat", "/log"), fmt.Sprintf("%0300d\n", 0))
	flusher.say("go on")
	flusher.hear()
	flusher.finish()
}
