package main

import (
	"context"

	"github.com/spf13/cobra"

	"gofs/internal/admin"
	"gofs/proto/gofspb"
)

// newAccessCommands returns those of `gofs admin` that say who gets in.
func newAccessCommands(generic *genericFlags) []*cobra.Command {
	var trusted, force bool
	change := func(use, short string, of func(arg string) *gofspb.PolicyChange) *cobra.Command {
		return &cobra.Command{
			Use: use, Short: short, Args: cobra.ExactArgs(1),
			RunE: generic.run(func(ctx context.Context, c *admin.Cluster, args []string) error {
				return c.ChangePolicy(ctx, of(args[0]))
			}),
		}
	}
	network := func(remove bool) func(string) *gofspb.PolicyChange {
		return func(prefix string) *gofspb.PolicyChange {
			return &gofspb.PolicyChange{Remove: remove, Entry: &gofspb.PolicyChange_Network{Network: &gofspb.Policy_Network{Prefix: prefix, Trusted: trusted}}}
		}
	}
	coder := func(remove bool) func(string) *gofspb.PolicyChange {
		return func(user string) *gofspb.PolicyChange {
			return &gofspb.PolicyChange{Remove: remove, Entry: &gofspb.PolicyChange_Coder{Coder: user}}
		}
	}
	show := func(use, short string, list func(*admin.Cluster, context.Context) error) *cobra.Command {
		return &cobra.Command{
			Use: use, Short: short, Args: cobra.NoArgs,
			RunE: generic.run(func(ctx context.Context, c *admin.Cluster, _ []string) error { return list(c, ctx) }),
		}
	}

	allowNetwork := change("allow-network CIDR", "Let stock clients with a token in from a network, unencrypted", network(false))
	allowNetwork.Flags().BoolVar(&trusted, "trusted", false, "also without a token, under any name that they give, as in plain Hadoop")
	removeHost := &cobra.Command{
		Use: "remove-host HOST", Short: "Take a host's nodes out, and lock it out", Args: cobra.ExactArgs(1),
		RunE: generic.run(func(ctx context.Context, c *admin.Cluster, args []string) error {
			return c.RemoveHost(ctx, args[0], force)
		}),
	}
	removeHost.Flags().BoolVar(&force, "force", false, "even if blocks still depend on its datanode")
	return []*cobra.Command{
		show("hosts", "List the hosts that have joined", (*admin.Cluster).ListHosts),
		show("access", "List the networks of stock clients, and the users who may run their own code", (*admin.Cluster).ShowPolicy),
		show("authority", "Print the certificate by which browsers and curl can trust the cluster's HTTPS", (*admin.Cluster).PrintAuthority),
		removeHost, allowNetwork,
		change("disallow-network CIDR", "Take a network off that list", network(true)),
		change("allow-code USER", "Let a user run their own programs and streaming commands on the workers", coder(false)),
		change("disallow-code USER", "Take that right away", coder(true)),
	}
}
