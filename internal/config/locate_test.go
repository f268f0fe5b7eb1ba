package config_test

import (
	"bytes"
	"errors"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"gofs/internal/config"
	"gofs/internal/wire/auth"
)

const localAddr = "127.0.0.1:41000"

func emptyHome(t *testing.T) config.Home {
	t.Helper()
	home := t.TempDir()
	t.Setenv("GOFS_HOME", home)
	t.Setenv("GOFS_ADDR", "")
	return config.Home(home)
}

func homeWithCluster(t *testing.T) *auth.Secret {
	t.Helper()
	home, secret := emptyHome(t), auth.NewSecret()
	layout := &config.Layout{Namenodes: []config.LocalNode{{RPC: localAddr}}, Datanodes: make([]config.LocalNode, 1)}
	if err := errors.Join(secret.Save(home.SecretFile()), home.WriteLayout(layout)); err != nil {
		t.Fatal(err)
	}
	return secret
}

func TestLocateTakesTheFirstSourceThatNamesACluster(t *testing.T) {
	homeWithCluster(t)
	for _, test := range []struct{ url, env, defaultFS, want string }{
		{"hdfs://a:1", "b:2", "hdfs://c:3", "a:1"},
		{"hdfs:///x", "b:2, hdfs://[::1]", "hdfs://c:3", "b:2 [::1]:8020"},
		{"", "", " hdfs://c:3/\n", "c:3"},
		{"hdfs://a,b:2/x,y", "", "", "a:8020 b:2"},
		{"", "", "hdfs://ns", "n1:1 n2:8020"},
		{"hdfs://ns:8020/x", "", "", "n1:1 n2:8020"},
		{"hdfs://federated", "", "", "n3:3"},
		{"", "", "file:///", localAddr},
		{"", "", "", localAddr},
	} {
		t.Setenv("GOFS_ADDR", test.env)
		cluster, err := config.Locate(config.Config{
			"fs.defaultFS": test.defaultFS, "dfs.ha.namenodes.ns": "x, y",
			"dfs.namenode.rpc-address.ns.x": "n1:1", "dfs.namenode.rpc-address.ns.y": "n2", "dfs.namenode.rpc-address.federated": "n3:3",
		}, test.url)
		if got := strings.Join(cluster.Addrs, " "); err != nil || got != test.want || cluster.Local != (got == localAddr) {
			t.Errorf("%+v: got %+v, %v", test, cluster, err)
		}
	}
}

func TestABadAddressNeverMeansTheLocalCluster(t *testing.T) {
	homeWithCluster(t)
	for _, bad := range []string{"s3a://bucket", "hdfs://host:port", "hdfs://:8020", "hdfs://", "a:70000", "a:1,,b:2", "/"} {
		t.Setenv("GOFS_ADDR", bad)
		if cluster, err := config.Locate(nil, ""); err == nil || !strings.Contains(err.Error(), "GOFS_ADDR") {
			t.Errorf("%q: got %+v, %v", bad, cluster, err)
		}
	}
}

func TestANameserviceWithAGapSaysWhere(t *testing.T) {
	_, err := config.Namenodes(config.Config{"dfs.ha.namenodes.ns": "x"}, "hdfs://ns")
	if err == nil || !strings.Contains(err.Error(), "dfs.namenode.rpc-address.ns.x") {
		t.Errorf("got %v", err)
	}
}

func TestTheSecretIsNotForAnotherCluster(t *testing.T) {
	emptyHome(t)
	for _, test := range []struct{ inUse, other, want string }{
		{"hdfs://a:1,b:2", "hdfs://b:2", "file"}, {"hdfs://a:1", "", "file"}, {"", "hdfs://b:2", "file"}, {"hdfs://a:1", "hdfs://b:2", ""},
	} {
		c := config.Config{config.SecretFile.Name: "file", config.DefaultFS.Name: test.inUse}
		if got := config.SecretFile.Get(config.ForOther(c, "", test.other)); got != test.want || len(c) != 2 {
			t.Errorf("%+v: got %q", test, got)
		}
	}
}

func TestWhichSecretIsUsed(t *testing.T) {
	local, other := homeWithCluster(t), auth.NewSecret()
	otherFile := filepath.Join(t.TempDir(), "secret")
	if err := other.Save(otherFile); err != nil {
		t.Fatal(err)
	}
	for _, test := range []struct {
		url, file string
		want      *auth.Secret
	}{
		{"", "", local},
		{"", otherFile, local},
		{"hdfs://" + localAddr, "", local},
		{"hdfs://localhost:41000", "", local},
		{"hdfs://localhost:41001", "", nil},
		{"hdfs://elsewhere:41000", "", nil},
		{"hdfs://elsewhere:41000", otherFile, other},
	} {
		cluster, err := config.Locate(config.Config{config.SecretFile.Name: test.file}, test.url)
		if err != nil {
			t.Fatal(err)
		}
		if got := cluster.Credential; (got == nil) != (test.want == nil) || got != nil && !bytes.Equal(got.Marshal(), test.want.Credential().Marshal()) {
			t.Errorf("%q with secret file %q has the wrong credential", test.url, test.file)
		}
	}
}

func TestLayoutThatCannotBeUsed(t *testing.T) {
	home := emptyHome(t)
	if _, err := config.Locate(nil, ""); !errors.Is(err, config.ErrNoLocalCluster) {
		t.Errorf("an empty home gave %v", err)
	}
	for text, want := range map[string]string{`{"format": 2}`: "newer gofs", `{"format": 1}`: "damaged", `{"form`: "damaged"} {
		if err := os.WriteFile(home.LayoutFile(), []byte(text), 0o600); err != nil {
			t.Fatal(err)
		}
		if _, err := config.Locate(nil, ""); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, want %q", text, err, want)
		}
	}
}

func TestFindHome(t *testing.T) {
	t.Setenv("HOME", "/home/me")
	for _, test := range []struct{ home, data, want string }{
		{"/a", "/data", "/a"},
		{"", "/data", "/data/gofs"},
		{"", "relative", "/home/me/.local/share/gofs"},
	} {
		t.Setenv("GOFS_HOME", test.home)
		t.Setenv("XDG_DATA_HOME", test.data)
		if got, err := config.FindHome(); err != nil || string(got) != test.want {
			t.Errorf("%+v: got %q, %v", test, got, err)
		}
	}
}
