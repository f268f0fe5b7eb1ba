package main

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"net"
	"os"
	"slices"
	"strconv"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"gofs/internal/config"
)

// getconf answers one question about the configuration.
type getconf struct {
	genericFlags
	key string
	// values are all that are set, and usable those that gofs itself heeds.
	values, usable config.Config
}

// getconfQuestions are Hadoop's, but for -confKey.
var getconfQuestions = []struct {
	flag, help string
	answer     func(*getconf, context.Context) (string, error)
}{
	{"namenodes", "the namenodes' hosts, on one line", func(g *getconf, ctx context.Context) (string, error) {
		addrs, err := g.namenodes(ctx)
		return hostsOf(addrs), err
	}},
	{"nnRpcAddresses", "the namenodes as host:port, one on each line", func(g *getconf, ctx context.Context) (string, error) {
		addrs, err := g.namenodes(ctx)
		return strings.Join(addrs, "\n"), err
	}},
	{"secondaryNameNodes", "the hosts of an HDFS's secondary namenodes", hostsIn("dfs.namenode.secondary.http-address")},
	{"backupNodes", "the hosts of an HDFS's backup nodes", hostsIn("dfs.namenode.backup.address")},
	{"journalNodes", "the hosts of an HDFS's journal nodes", hostsIn("dfs.namenode.shared.edits.dir")},
	{"includeFile", "the value of dfs.hosts", valueIn("dfs.hosts")},
	{"excludeFile", "the value of dfs.hosts.exclude", valueIn("dfs.hosts.exclude")},
}

func newGetconfCommand() *cobra.Command {
	var g getconf
	cmd := &cobra.Command{
		Use:         "getconf -confKey NAME | -namenodes | -nnRpcAddresses",
		Short:       `Print a setting or the namenodes, as "hdfs getconf" does`,
		Example:     "  gofs getconf -confKey fs.defaultFS\n  gofs getconf -nnRpcAddresses",
		Args:        cobra.NoArgs,
		Annotations: map[string]string{oneDash: "yes", hadoopExit: "yes"},
		RunE:        func(cmd *cobra.Command, _ []string) error { return g.run(cmd) },
	}
	g.register(cmd)
	spellings := map[string]string{"confkey": "confKey"} // Hadoop takes these flags in any case
	cmd.Flags().StringVar(&g.key, "confKey", "", "the value of the setting `NAME`")
	for _, question := range getconfQuestions {
		cmd.Flags().Bool(question.flag, false, question.help)
		spellings[strings.ToLower(question.flag)] = question.flag
	}
	cmd.Flags().SetNormalizeFunc(func(_ *pflag.FlagSet, name string) pflag.NormalizedName {
		if spelling, known := spellings[strings.ToLower(name)]; known {
			name = spelling
		}
		return pflag.NormalizedName(name)
	})
	return cmd
}

func (g *getconf) run(cmd *cobra.Command) error {
	var asked []func(*getconf, context.Context) (string, error)
	if cmd.Flags().Changed("confKey") {
		asked = append(asked, valueIn(config.CurrentName(g.key)))
	}
	for _, question := range getconfQuestions {
		if cmd.Flags().Changed(question.flag) {
			asked = append(asked, question.answer)
		}
	}
	if len(asked) != 1 {
		return errors.New("getconf takes one question, such as -confKey NAME or -namenodes; --help lists them")
	}
	if err := g.load(); err != nil {
		return err
	}
	answer, err := asked[0](g, cmd.Context())
	if err == nil {
		_, err = fmt.Fprintln(cmd.OutOrStdout(), answer)
	}
	return err
}

func (g *getconf) load() error {
	site, err := config.LoadSite(g.files...)
	if err != nil {
		return err
	}
	g.values = config.Config{}
	for name, property := range site {
		g.values[name] = property.Value
	}
	g.usable, err = g.settings()
	maps.Copy(g.values, g.usable)
	if g.url != "" || os.Getenv("GOFS_ADDR") != "" {
		delete(g.values, config.DefaultFS.Name) // it is not the one in use
	}
	return err
}

func valueIn(name string) func(*getconf, context.Context) (string, error) {
	return func(g *getconf, ctx context.Context) (string, error) {
		if value, set := g.values[name]; set {
			return strings.TrimSpace(value), nil
		}
		switch name {
		case config.DefaultFS.Name:
			return g.defaultFS(ctx)
		case config.Replication.Name, config.BlockSize.Name, config.TrashInterval.Name:
			return g.namenodeDefault(ctx, name)
		}
		if fallback := g.usable.Text(name); fallback != "" {
			return fallback, nil
		}
		return "", fmt.Errorf("the setting %s is missing", name)
	}
}

func (g *getconf) defaultFS(ctx context.Context) (string, error) {
	addrs, err := g.namenodesInUse(ctx)
	if namesCluster(g.url) {
		return g.url, err // it may be a nameservice
	}
	return "hdfs://" + strings.Join(addrs, ","), err
}

// namenodeDefault asks the local cluster, which has no files to read it from. As
// in Hadoop, no other cluster is called.
func (g *getconf) namenodeDefault(ctx context.Context, name string) (string, error) {
	named, err := config.Namenodes(g.usable, g.url)
	if err != nil {
		return "", err
	}
	replication, blockSize, trash := config.Replication.Get(nil), config.BlockSize.Get(nil), config.TrashInterval.Get(nil)
	if len(named) == 0 {
		files, err := connect(ctx, g.usable, "")
		if err != nil {
			return "", err
		}
		defer func() { _ = files.Close() }() // it only reads
		defaults, err := files.Defaults(ctx)
		if err != nil {
			return "", err
		}
		replication, blockSize, trash = defaults.Replication, defaults.BlockSize, defaults.TrashInterval
	}
	return strconv.FormatInt(map[string]int64{
		config.Replication.Name: int64(replication), config.BlockSize.Name: blockSize, config.TrashInterval.Name: int64(trash.Minutes()),
	}[name], 10), nil
}

// namenodes returns those of every nameservice, as Hadoop does, if the files
// are what names the cluster.
func (g *getconf) namenodes(ctx context.Context) ([]string, error) {
	if g.url == "" && os.Getenv("GOFS_ADDR") == "" && !g.describesLocal() {
		if listed, err := config.ListedNamenodes(g.usable); err != nil || len(listed) > 0 {
			return listed, err
		}
	}
	return g.namenodesInUse(ctx)
}

// describesLocal says whether the files are those of `gofs env`, in which case
// they may also list the nameservices that the user has moved from.
func (g *getconf) describesLocal() bool {
	_, written := g.values[config.DefaultFS.Name]
	_, heeded := g.usable[config.DefaultFS.Name]
	return written && !heeded
}

func (g *getconf) namenodesInUse(ctx context.Context) ([]string, error) {
	if named, err := config.Namenodes(g.usable, g.url); err != nil || len(named) > 0 {
		return named, err
	}
	cluster, err := locate(ctx, g.usable, "")
	return cluster.Addrs, err
}

// hostsIn lists the hosts in a setting and in its variants for each nameservice,
// whose values are host:port or qjournal://host:port;host:port/name.
func hostsIn(name string) func(*getconf, context.Context) (string, error) {
	return func(g *getconf, _ context.Context) (string, error) {
		var addrs []string
		for _, key := range slices.Sorted(maps.Keys(g.values)) {
			if key == name || strings.HasPrefix(key, name+".") {
				list, _, _ := strings.Cut(strings.TrimPrefix(strings.TrimSpace(g.values[key]), "qjournal://"), "/")
				addrs = append(addrs, strings.Split(list, ";")...)
			}
		}
		addrs = slices.DeleteFunc(addrs, func(addr string) bool { return addr == "" || addr == "file:" })
		slices.Sort(addrs)
		return hostsOf(slices.Compact(addrs)), nil
	}
}

func hostsOf(addrs []string) string {
	hosts := slices.Clone(addrs)
	for i, addr := range addrs {
		if host, _, err := net.SplitHostPort(addr); err == nil {
			hosts[i] = host
		}
	}
	return strings.Join(hosts, " ")
}
