package main

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"gofs/internal/admin"
	"gofs/internal/config"
	"gofs/internal/display"
	"gofs/internal/stockenv"
	"gofs/internal/wire/auth"
	"gofs/proto/gofspb"
)

const day = 24 * time.Hour

func newTokenCommand() *cobra.Command {
	generic := new(genericFlags)
	cmd := &cobra.Command{
		Use:   "token",
		Short: "Create, list and revoke users' tokens",
		Long: `Create, list and revoke the tokens by which users get in from other hosts.
Run this on a host of the cluster, as its owner.

A user stores a token with "gofs login". It also works for WebHDFS and the console,
and as a Hadoop token file for Java, Spark and hdfs-native.`,
		Example: "  gofs token create alice --groups staff,sales\n  gofs token list\n  gofs token revoke 9c41e07a52b3d8f6",
		Args:    cobra.NoArgs,
		RunE:    func(cmd *cobra.Command, _ []string) error { return cmd.Help() },
	}
	generic.register(cmd)
	cmd.AddCommand(
		newCreateTokenCommand(generic),
		&cobra.Command{
			Use: "export FILE", Short: "Write your login's token as a Hadoop token file, on any host", Args: cobra.ExactArgs(1),
			RunE: func(_ *cobra.Command, args []string) error { return exportLogin(generic, args[0]) },
		},
		&cobra.Command{
			Use: "list", Short: "List the tokens and join secrets that work, without their secrets", Args: cobra.NoArgs,
			RunE: generic.run(func(ctx context.Context, c *admin.Cluster, _ []string) error { return c.ListTokens(ctx) }),
		},
		&cobra.Command{
			Use: "revoke ID...", Short: "End tokens or join secrets at once, with their connections", Args: cobra.MinimumNArgs(1),
			RunE: generic.run(func(ctx context.Context, c *admin.Cluster, ids []string) error { return c.RevokeTokens(ctx, ids) }),
		},
	)
	return cmd
}

func newCreateTokenCommand(generic *genericFlags) *cobra.Command {
	var groups []string
	var hadoopFile string
	life := lifeFlag(30 * day)
	cmd := &cobra.Command{Use: "create USER", Short: "Print a new token, which cannot be shown again", Args: cobra.ExactArgs(1)}
	cmd.RunE = generic.run(func(ctx context.Context, c *admin.Cluster, args []string) error {
		for i := range groups {
			groups[i] = strings.TrimSpace(groups[i])
		}
		created, err := c.CreateToken(ctx, &gofspb.TokenRequest{User: args[0], Groups: groups, LifeMs: time.Duration(life).Milliseconds()})
		if err != nil {
			return err
		}
		fmt.Fprintf(cmd.ErrOrStderr(), "gofs: token %s lets %s in until %s; `gofs login` stores it\n",
			auth.FormatID(created.Claims.Id), display.Escape(args[0]), admin.Moment(created.Claims.ExpiresMs))
		if _, err := fmt.Fprintln(cmd.OutOrStdout(), created.Token); err != nil || hadoopFile == "" {
			return err
		}
		token, err := auth.ParseToken(created.Token)
		if err != nil {
			return err
		}
		return stockenv.ExportToken(hadoopFile, config.Cluster{Addrs: token.Namenodes, Credential: token})
	})
	cmd.Flags().StringSliceVar(&groups, "groups", nil, "the user's groups, as `name,...`")
	cmd.Flags().Var(&life, "life", "how long it works, such as 12h or 365d")
	cmd.Flags().StringVar(&hadoopFile, "hadoop", "", "also write it to this `FILE`, for HADOOP_TOKEN_FILE_LOCATION")
	return cmd
}

func exportLogin(generic *genericFlags, file string) error {
	settings, err := generic.settings()
	if err != nil {
		return err
	}
	cluster, err := config.Locate(settings, generic.url)
	if err != nil && !errors.Is(err, config.ErrNoLocalCluster) {
		return err
	}
	if !cluster.Credential.IsUserToken() {
		return errors.New("you are not logged in; use `gofs login`, or as the cluster's owner `gofs token create USER --hadoop FILE`")
	}
	return stockenv.ExportToken(file, cluster)
}

// lifeFlag is a duration that may also be given in days.
type lifeFlag time.Duration

func (f *lifeFlag) Type() string { return "TIME" }

func (f *lifeFlag) String() string {
	if life := time.Duration(*f); life%day != 0 {
		return strings.TrimSuffix(life.String(), "0m0s")
	}
	return fmt.Sprintf("%dd", time.Duration(*f)/day)
}

func (f *lifeFlag) Set(text string) error {
	life, err := config.ParseLife(text)
	*f = lifeFlag(life)
	return err
}
