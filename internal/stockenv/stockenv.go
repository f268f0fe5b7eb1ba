// Package stockenv points other people's clients at a cluster. It keeps a Hadoop
// configuration directory for each cluster, and gives the environment variables
// that lead there, or that the clients which read no such files have instead.
package stockenv

import (
	"context"
	"crypto/sha256"
	"fmt"
	"maps"
	"net"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"gofs/client"
	"gofs/internal/config"
	"gofs/internal/javajob"
)

const hdfscliFile = "hdfscli.cfg"

// Env is what stock clients are told of one cluster.
type Env struct {
	// Dir is the configuration directory.
	Dir string
	// Site is what [Env.Write] has put there.
	Site *javajob.Site

	cluster config.Cluster
	web     []string // the namenodes' HTTP addresses, known only of the local cluster
}

// New returns the environment of a cluster. Its directory lies in home.
func New(home config.Home, cluster config.Cluster) *Env {
	e := &Env{Dir: home.EnvDir(), cluster: cluster}
	if layout, err := home.ReadLayout(); err == nil && slices.Equal(layout.Addrs(), cluster.Addrs) {
		for _, namenode := range layout.Namenodes {
			e.web = append(e.web, namenode.HTTP)
		}
	}
	if !cluster.Local { // another shell may be using the local cluster's
		e.Dir += fmt.Sprintf("-%.4x", sha256.Sum256([]byte(strings.Join(cluster.Addrs, ","))))
	}
	return e
}

// Write brings the directory up to date. The user's settings that are in it stay,
// with more on top, in which an empty value removes one.
func (e *Env) Write(ctx context.Context, more config.Config) error {
	before, err := config.ReadSite(e.Dir)
	if err != nil {
		return err
	}
	settings := before.UsersOwn()
	maps.Copy(settings, more)
	maps.DeleteFunc(settings, func(_, value string) bool { return value == "" })
	site, err := javajob.NewSite(ctx, e.cluster, settings)
	if err != nil {
		return err
	}
	e.Site = site
	site.SetWebAddrs(e.web)
	if err := site.Write(e.Dir); err != nil || e.web == nil {
		return err
	}
	return javajob.UpdateFile(filepath.Join(e.Dir, hdfscliFile),
		"[global]\ndefault.alias = gofs\n\n[gofs.alias]\nclient = InsecureClient\nurl = http://"+strings.Join(e.web, ";http://")+"\n")
}

// Script returns the commands that set the variables, for a POSIX shell. The
// client's user becomes rclone's. It follows [Env.Write].
func (e *Env) Script(ctx context.Context, files *client.Client) string {
	var script strings.Builder
	export := func(name, value string) {
		fmt.Fprintf(&script, "export %s='%s'\n", name, strings.ReplaceAll(value, "'", `'\''`))
	}
	export("HADOOP_CONF_DIR", e.Dir)
	for _, variable := range e.Site.TokenVariables(e.Dir) {
		name, value, _ := strings.Cut(variable, "=")
		export(name, value)
	}
	// libhdfs, and so pyarrow, finds the files on its class path alone. Setting
	// one where there is none would take the working directory off Java's.
	if classPath := os.Getenv("CLASSPATH"); classPath != "" {
		others := slices.DeleteFunc(filepath.SplitList(classPath), func(entry string) bool { return entry == e.Dir })
		export("CLASSPATH", strings.Join(append([]string{e.Dir}, others...), string(os.PathListSeparator)))
	}
	export("RCLONE_CONFIG_GOFS_TYPE", "hdfs")
	export("RCLONE_CONFIG_GOFS_NAMENODE", firstLive(ctx, e.cluster.Addrs)) // only newer versions take a list
	export("RCLONE_CONFIG_GOFS_USERNAME", files.User())
	if e.web == nil {
		return script.String() + "unset HDFSCLI_CONFIG FSSPEC_WEBHDFS_HOST FSSPEC_WEBHDFS_PORT\n"
	}
	host, port, _ := net.SplitHostPort(firstLive(ctx, e.web)) // the cluster has bound it
	export("HDFSCLI_CONFIG", filepath.Join(e.Dir, hdfscliFile))
	export("FSSPEC_WEBHDFS_HOST", host)
	export("FSSPEC_WEBHDFS_PORT", port)
	return script.String()
}

// firstLive is for clients that take only one address.
func firstLive(ctx context.Context, addrs []string) string {
	dialer := net.Dialer{Timeout: time.Second}
	for _, addr := range addrs {
		if conn, err := dialer.DialContext(ctx, "tcp", addr); err == nil {
			_ = conn.Close() // nothing was sent
			return addr
		}
	}
	return addrs[0]
}
