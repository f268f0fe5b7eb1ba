package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"maps"
	"os"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"gofs/client"
	"gofs/internal/admin"
	"gofs/internal/config"
	"gofs/internal/display"
	"gofs/internal/localcluster"
	"gofs/internal/stockenv"
)

type envFlags struct {
	genericFlags
	local bool
}

func newEnvCommand() *cobra.Command {
	var flags envFlags
	cmd := &cobra.Command{
		Use:   "env",
		Short: "Print the exports that point Hadoop, Spark and other clients at the cluster",
		Long: `Write a Hadoop configuration directory in GOFS_HOME, and print the shell commands
that point other programs at the cluster: Hadoop, Spark, pyarrow, hdfs-native,
Python's hdfs, fsspec and rclone, whose remote is "gofs:". After "gofs login" the
directory also holds your token, for those of them that can use one.

The settings of your present HADOOP_CONF_DIR, of -conf and of -D are copied to the
new directory, and stay there until -D gives them an empty value.`,
		Example:     `  eval "$(gofs env)"` + "\n  hadoop fs -ls /",
		Args:        cobra.NoArgs,
		Annotations: map[string]string{oneDash: "yes"},
		RunE:        func(cmd *cobra.Command, _ []string) error { return flags.run(cmd) },
	}
	flags.register(cmd)
	cmd.Flags().BoolVar(&flags.local, "local", false, "use the local cluster, even if the configuration names another")
	return cmd
}

func (f *envFlags) run(cmd *cobra.Command) error {
	ctx := cmd.Context()
	local, err := localcluster.Find(cmd.ErrOrStderr())
	if err != nil {
		return err
	}
	// A shell that has run this before still names the directory if it has been removed.
	if _, err := os.Stat(local.Home().EnvDir()); err != nil && os.Getenv("HADOOP_CONF_DIR") == local.Home().EnvDir() {
		_ = os.Unsetenv("HADOOP_CONF_DIR") // it cannot fail
	}
	script := stockenv.DropToken(local.Home())
	own, err := f.usersOwn()
	if err != nil {
		return err
	}
	files, cluster, err := f.reach(ctx, local)
	if err != nil {
		return err
	}
	defer func() { _ = files.Close() }() // it writes no file
	env := stockenv.New(local.Home(), cluster)
	if err := env.Write(ctx, own); err != nil {
		return err
	}
	if _, err := files.LiveDatanodes(ctx); errors.Is(err, errors.ErrUnsupported) {
		fmt.Fprintf(cmd.ErrOrStderr(), "gofs: these exports lead to the HDFS at %s; those of `gofs env --local` lead to gofs\n", files.URL())
	} else {
		_, _ = files.Stat(ctx, ".") // makes the home directory, which stock clients need for the trash and cannot make
	}
	if strings.ContainsRune(env.Dir, os.PathListSeparator) {
		fmt.Fprintf(cmd.ErrOrStderr(), "gofs: Java cannot have %s on its class path, for the colon; choose another GOFS_HOME\n", display.Escape(env.Dir))
	}
	if env.Site.Barred != nil {
		fmt.Fprintln(cmd.ErrOrStderr(), "gofs:", env.Site.Barred)
	}
	if token := env.Site.Token; token != nil && token != cluster.Credential {
		fmt.Fprintf(cmd.ErrOrStderr(), "gofs: these exports hold a token that works until %s; then eval them again\n", admin.Moment(token.Claims().ExpiresMs))
	}
	script += env.Script(ctx, files)
	if f.url != "" || f.local {
		script += "unset GOFS_ADDR\n" // or gofs would go on to use another cluster than the rest
	}
	_, err = io.WriteString(cmd.OutOrStdout(), script)
	return err
}

// usersOwn includes the values that gofs cannot use, since other clients can.
func (f *envFlags) usersOwn() (config.Config, error) {
	site, err := config.LoadSite(f.files...)
	if err != nil {
		return nil, err
	}
	own := site.UsersOwn()
	defined, err := settingsToRemember(f.pairs)
	maps.Copy(own, defined)
	f.pairs = slices.DeleteFunc(f.pairs, func(pair string) bool { return strings.HasSuffix(pair, "=") }) // they are no settings
	return own, err
}

func (f *envFlags) reach(ctx context.Context, local *localcluster.Cluster) (*client.Client, config.Cluster, error) {
	settings, err := f.settings()
	switch {
	case err != nil:
		return nil, config.Cluster{}, err
	case !f.local:
		return reach(ctx, settings, f.url)
	case f.url != "":
		return nil, config.Cluster{}, errors.New("--local and -fs name two clusters")
	}
	cluster, err := local.Ensure(ctx)
	if err != nil {
		return nil, cluster, err
	}
	files, err := client.Connect(ctx, client.WithCluster(cluster))
	return files, cluster, err
}

// refreshEnv keeps what `gofs env` has written in step with a local cluster whose
// shape, settings or ports may have changed.
func refreshEnv(ctx context.Context, home config.Home, notes io.Writer) {
	if _, err := os.Stat(home.EnvDir()); err != nil {
		return
	}
	layout, err := home.ReadLayout()
	var cluster config.Cluster
	if err == nil {
		cluster, err = home.Cluster(layout)
	}
	if err == nil && cluster.Local {
		err = stockenv.New(home, cluster).Write(ctx, nil)
	}
	if err != nil {
		fmt.Fprintln(notes, "gofs:", display.Escape(fmt.Sprintf("%s is out of date: %v", home.EnvDir(), err)))
	}
}
