package main

import (
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"gofs/client"
	"gofs/internal/admin"
	"gofs/internal/config"
	"gofs/internal/localcluster"
)

// Annotations of the commands that follow Hadoop's conventions.
const (
	oneDash    = "one dash"    // -files means --files
	hadoopExit = "hadoop exit" // a failure is exitHadoopFailure
)

// withLongFlags gives a second dash to the flags that Hadoop spells with one.
func withLongFlags(root *cobra.Command, args []string) []string {
	top, _, err := root.Find(args[:min(1, len(args))])
	if err != nil || top.Annotations[oneDash] == "" {
		return args
	}
	args = slices.Clone(args)
	for i, word := range args {
		if word == "--" {
			break
		}
		if len(word) > 2 && word[0] == '-' && !strings.ContainsRune("-D", rune(word[1])) {
			args[i] = "-" + word
		}
	}
	return args
}

// genericFlags are Hadoop's generic options, which say what cluster to use.
type genericFlags struct {
	url          string
	files, pairs []string
}

func (f *genericFlags) register(cmd *cobra.Command) {
	flags := cmd.PersistentFlags()
	flags.StringVar(&f.url, "fs", "", "use the cluster at this `URL`, hdfs://host:port")
	flags.StringArrayVar(&f.files, "conf", nil, "read more settings from an XML `FILE`")
	flags.StringArrayVarP(&f.pairs, "define", "D", nil, "a setting, as `name=value`")
}

func (f *genericFlags) settings() (config.Config, error) {
	settings, err := config.Load(f.files...)
	if err != nil {
		return nil, err
	}
	return withPairs(settings, f.pairs)
}

// namesCluster reports whether a path is a URL with a host.
func namesCluster(path string) bool {
	return strings.HasPrefix(path, "hdfs://") && !strings.HasPrefix(path, "hdfs:///")
}

// withPairs puts the values of -D options on top of settings.
func withPairs(settings config.Config, pairs []string) (_ config.Config, err error) {
	for _, pair := range pairs {
		if settings, err = settings.WithPair(pair); err != nil {
			return nil, err
		}
	}
	return settings, nil
}

// administer runs a task on the cluster, which it starts if that is the local one.
func (f *genericFlags) administer(cmd *cobra.Command, task func(*admin.Cluster, *client.Client) error) error {
	settings, err := f.settings()
	if err != nil {
		return err
	}
	files, found, err := reach(cmd.Context(), settings, f.url)
	if err != nil {
		return err
	}
	defer func() { _ = files.Close() }()
	options := admin.Options{Cluster: found, Settings: settings, User: files.User(), Out: cmd.OutOrStdout()}
	if local, err := localcluster.Find(cmd.ErrOrStderr()); err == nil { // a user with no home has none
		options.Local = local
	}
	cluster := admin.New(options)
	defer cluster.Close()
	return task(cluster, files)
}
