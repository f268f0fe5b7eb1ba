package main

import (
	"context"
	"fmt"
	"net/netip"
	"net/url"

	"github.com/spf13/cobra"

	"gofs/internal/admin"
	"gofs/internal/display"
	"gofs/internal/web/console"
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
	}
	cmd.RunE = generic.run(func(ctx context.Context, c *admin.Cluster, _ []string) error {
		session, address, err := c.SignIn(ctx)
		if err != nil {
			return err
		}
		fmt.Fprintf(cmd.ErrOrStderr(), "gofs: this link signs you in as %s until %s; keep it to yourself\n",
			display.Escape(session.Claims.User), admin.Moment(session.Claims.ExpiresMs))
		_, err = fmt.Fprintln(cmd.OutOrStdout(), signInLink(address, session.Token))
		return err
	})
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
