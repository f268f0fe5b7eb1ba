//go:build interop

package interop

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"gofs/e2e/harness"
)

const fsShell = "org.apache.hadoop.fs.FsShell"

// admitAnn returns a token of ann's, and lets her write in / by a group that only
// the token gives her. So a client that gets in under her name alone cannot.
func admitAnn(owner *harness.Machine, flags ...string) (token string) {
	owner.Must("-chgrp", "sales", "/")
	owner.Must("-chmod", "775", "/")
	return strings.TrimSpace(owner.Must(append([]string{"token", "create", "ann", "--groups", "sales"}, flags...)...).Stdout)
}

func logIn(m *harness.Machine, token string) *harness.Machine {
	login := m.Command("login")
	login.Stdin = strings.NewReader(token)
	m.MustFinish(login)
	return m
}

func expectAnns(t *testing.T, owner *harness.Machine, name string) {
	t.Helper()
	if got := owner.Must("-stat", "%u", name).Stdout; got != "ann\n" {
		t.Errorf("%s belongs to %q, want ann", name, got)
	}
}

func TestALoginIsAllThatClientsNeed(t *testing.T) {
	source := t.TempDir()
	check(t, os.CopyFS(source, oddTree()))
	for shape, flags := range map[string]string{"one namenode": "", "a nameservice": "--namenodes 3"} {
		t.Run(shape, func(t *testing.T) {
			owner := harness.New(t)
			owner.Must(append([]string{"start"}, strings.Fields(flags)...)...)
			ann := logIn(harness.New(t), admitAnn(owner))
			for name, roundTrip := range map[string]roundTripper{
				"Hadoop " + hadoop2: javaRoundTrip(hadoop2),
				"Hadoop " + hadoop3: javaRoundTrip(hadoop3),
				"hdfs-native":       pythonRoundTrip("hdfs-native"),
			} {
				remote, back := "/"+name+"/tree", t.TempDir()
				roundTrip(t, ann, source, remote, back)
				expectAnns(t, owner, remote)
				expectTree(t, name+"'s download", os.DirFS(back), oddTreeAfterTrip(t))
			}
			if flags != "" {
				spark := startSpark(t, ann)
				spark.m = owner
				spark.writePartitionedParquet()
				spark.finish()
				expectAnns(t, owner, "/sales/_SUCCESS")
			}
		})
	}
}

// Java asks for SASL if it holds any token, even if none is for this cluster.
func TestJavaWithAnotherClustersTokenIsKnownByItsSocket(t *testing.T) {
	m, other := harness.New(t), harness.New(t)
	file := filepath.Join(other.Dir, "token")
	admitAnn(other, "--hadoop", file)
	m.MustFinish(stockJava(t, m.With("HADOOP_TOKEN_FILE_LOCATION="+file, "HADOOP_USER_NAME=ann"), hadoop3, fsShell, "-touchz", "f"))
	expectAnns(t, m, "/user/ann/f")
}

func TestWebHDFSClientsUseATokenOverHTTPS(t *testing.T) {
	m := harness.New(t)
	m.WriteFile("token", admitAnn(m, "--hadoop", "hadoop.token"))
	m.WriteFile("gofs.pem", m.Must("admin", "authority").Stdout)
	m.WriteFile("orders", "to be\n")
	addr := m.Leader().HTTP

	const curl = `printf 'Authorization: Bearer %s\n' "$(cat token)" > header
		curl="curl --fail-with-body --silent --show-error --cacert gofs.pem -H @header -L"
		$curl -T orders "$0?op=CREATE" && $curl "$0?op=OPEN"`
	expectText(t, m.MustFinish(m.Tool("sh", "-c", curl, "https://"+addr+"/webhdfs/v1/curl")).Stdout, "to be\n")

	m.MustFinish(m.With("REQUESTS_CA_BUNDLE=gofs.pem").Tool(installed(t, "python"), pythonScript(t, "web_token.py"), addr))

	m.MustFinish(m.Tool("keytool", "-importcert", "-noprompt", "-file", "gofs.pem", "-keystore", "trust.p12", "-storepass", "public"))
	m.WriteFile("ssl-client.xml", fmt.Sprintf(`<configuration>
		<property><name>ssl.client.truststore.location</name><value>%s/trust.p12</value></property>
		<property><name>ssl.client.truststore.password</name><value>public</value></property></configuration>`, m.Dir))
	m.WriteFile("core-site.xml", "<configuration/>")
	java := m.With("HADOOP_TOKEN_FILE_LOCATION=hadoop.token")
	m.MustFinish(java.Tool("java", "-classpath", ".:"+stockJars(m, hadoop3), fsShell, "-cp", "swebhdfs://"+addr+"/curl", "swebhdfs://"+addr+"/java"))

	for _, name := range []string{"/curl", "/hdfs", "/fsspec", "/java"} {
		expectAnns(t, m, name)
		expectFile(t, m, name, "to be\n")
	}
}
