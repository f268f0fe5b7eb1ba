package main

import (
	"errors"
	"fmt"
	"net/netip"
	"net/url"
	"time"

	"github.com/spf13/cobra"

	"gofs/internal/config"
	"gofs/internal/display"
	"gofs/internal/web/console"
	"gofs/internal/wire/ipc"
	"gofs/internal/wire/rpc"
	"gofs/proto/hadooppb"
)

func newUICommand() *cobra.Command {
	var generic genericFlags
	cmd := &cobra.Command{
		Use:   "ui",
		Short: "Print a link that opens the web console, signed in as you",
		Long: `Print a link that opens the web console, signed in as you.

Whoever has the link has your rights until it expires, so keep it to yourself.`,
		Args:        cobra.NoArgs,
		Annotations: map[string]string{oneDash: "yes"},
		RunE: func(cmd *cobra.Command, _ []string) error {
			settings, err := generic.settings()
			if err != nil {
				return err
			}
			ctx := cmd.Context()
			files, cluster, err := reach(ctx, settings, generic.url)
			if err != nil {
				return err
			}
			defer func() { _ = files.Close() }()
			namenode := ipc.NewClient(ipc.ClientConfig{
				Addrs: cluster.Addrs, Credential: cluster.Credential, User: files.User(), Patience: config.FailoverPatience.Get(settings),
			})
			defer namenode.Close()
			session, err := rpc.SignIn.Call(ctx, namenode, &hadooppb.Empty{})
			if err != nil {
				return fmt.Errorf("cannot sign in to %s: %w", files.URL(), err)
			}
			status, err := rpc.ClusterStatus.Call(ctx, namenode, &hadooppb.Empty{})
			if err != nil {
				return err
			}
			if status.HttpAddress == "" {
				return errors.New("the namenode has no HTTP port")
			}
			fmt.Fprintf(cmd.ErrOrStderr(), "This link signs you in as %s until %s. Keep it to yourself.\n",
				display.Escape(session.Claims.GetUser()), time.UnixMilli(session.Claims.GetExpiresMs()).Format("Jan 2 15:04"))
			_, err = fmt.Fprintln(cmd.OutOrStdout(), signInLink(status.HttpAddress, session.Token))
			return err
		},
	}
	generic.register(cmd)
	return cmd
}

// signInLink puts the token in the fragment, which a browser does not send.
func signInLink(address, token string) string {
	link := url.URL{Scheme: "https", Host: address, Path: console.Path, Fragment: "token=" + token}
	if ip, err := netip.ParseAddr(link.Hostname()); err == nil && ip.IsLoopback() {
		link.Scheme = "http" // nothing leaves the host, and the browser has no certificate to doubt
	}
	return link.String()
}
