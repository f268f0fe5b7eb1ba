package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"gofs/internal/admin"
	"gofs/internal/config"
	"gofs/internal/localcluster"
	"gofs/proto/gofspb"
)

const invitationLife = time.Hour

// roleFlags are those of init and join.
type roleFlags struct {
	host               string
	namenode, datanode bool
	dirs, pairs        []string
}

func (f *roleFlags) register(cmd *cobra.Command) {
	cmd.Flags().StringVar(&f.host, "host", "", "the `NAME` or IP address by which others reach this host (default: its own address)")
	cmd.Flags().StringArrayVar(&f.dirs, "dir", nil, "a `DIR` for the datanode's blocks; give one for each disk (default: in GOFS_HOME)")
	cmd.Flags().StringArrayVarP(&f.pairs, "define", "D", nil, "remember a setting, as `name=value`")
}

// role uses own to find the host's address, if the user has given none.
func (f *roleFlags) role(own func() (string, error)) (role localcluster.Role, err error) {
	role.Namenode, role.Datanode = f.namenode, f.datanode || len(f.dirs) > 0 || !f.namenode
	if role.Guessed = f.host == ""; role.Guessed {
		if f.host, err = own(); err != nil {
			return role, fmt.Errorf("name this host with --host: %w", err)
		}
	}
	if !config.IsHost(f.host) {
		return role, fmt.Errorf("--host takes a DNS name or an IP address, without a port, not %q", f.host)
	}
	role.Names = []string{f.host}
	if name, err := os.Hostname(); err == nil && name != f.host && config.IsHost(name) {
		role.Names = append(role.Names, name)
	}
	for _, dir := range f.dirs {
		if dir, err = filepath.Abs(dir); err != nil {
			return role, err
		}
		role.DataDirs = append(role.DataDirs, dir)
	}
	role.Settings, err = settingsToRemember(f.pairs)
	return role, err
}

func newInitCommand() *cobra.Command {
	f := roleFlags{namenode: true}
	cmd := &cobra.Command{
		Use:   "init",
		Short: "Found a cluster that other hosts can join",
		Long: `Found a cluster in GOFS_HOME, start its first namenode on this host, and print
the command that adds other hosts. From then on, commands here use that cluster.

If GOFS_HOME holds a local cluster of one process, that becomes the new cluster,
with its files.`,
		Example: "  gofs init\n  gofs init --host nn1.example.com --datanode",
		Args:    cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			role, err := f.role(firstAddress)
			if err != nil {
				return err
			}
			local, err := becomeHost(cmd, func(local *localcluster.Cluster) error { return local.Init(cmd.Context(), role) })
			if err != nil {
				return err
			}
			cluster, err := local.Way()
			if err != nil {
				return err
			}
			founded := admin.New(admin.Options{Cluster: cluster})
			defer founded.Close()
			fmt.Fprintln(cmd.OutOrStdout())
			return invite(cmd, founded, invitationLife)
		},
	}
	f.register(cmd)
	cmd.Flags().BoolVar(&f.datanode, "datanode", false, "also run a datanode here")
	return cmd
}

func newJoinCommand() *cobra.Command {
	var f roleFlags
	cmd := &cobra.Command{
		Use:   "join",
		Short: "Make this host a datanode or a namenode of a cluster",
		Long: `Make this host part of a cluster, and start its node. From then on, commands
here use that cluster, as its owner.

It reads the join secret that "gofs init" or "gofs invite" has printed from
standard input, where no list of processes shows it.`,
		Example: "  echo gofs_... | gofs join\n  echo gofs_... | gofs join --namenode\n  gofs join --dir /disk1/gofs --dir /disk2/gofs < secret.txt",
		Args:    noSecretInArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			invitation, err := readToken(cmd, gofspb.Claims_INVITATION)
			if err != nil {
				return err
			}
			role, err := f.role(func() (string, error) { return addressTowards(invitation.Namenodes) })
			if err != nil {
				return err
			}
			_, err = becomeHost(cmd, func(local *localcluster.Cluster) error { return local.Join(cmd.Context(), invitation, role) })
			return err
		},
	}
	f.register(cmd)
	cmd.Flags().BoolVar(&f.namenode, "namenode", false, "run a namenode here; 3 survive the loss of one")
	cmd.Flags().BoolVar(&f.datanode, "datanode", false, "run a datanode here, which is the default without --namenode")
	return cmd
}

// becomeHost starts the nodes that setUp has given this host.
func becomeHost(cmd *cobra.Command, setUp func(*localcluster.Cluster) error) (*localcluster.Cluster, error) {
	local, err := localcluster.Find(cmd.ErrOrStderr())
	if err == nil {
		err = setUp(local)
	}
	if err == nil {
		err = local.Start(cmd.Context(), localcluster.Request{})
	}
	if err != nil {
		return nil, err
	}
	return local, printStarted(cmd, local.Home())
}

func newInviteCommand() *cobra.Command {
	var generic genericFlags
	life := lifeFlag(invitationLife)
	cmd := &cobra.Command{Use: "invite", Short: "Print a command that adds hosts to the cluster", Args: cobra.NoArgs}
	cmd.RunE = generic.run(func(_ context.Context, c *admin.Cluster, _ []string) error {
		return invite(cmd, c, time.Duration(life))
	})
	generic.register(cmd)
	cmd.Flags().Var(&life, "life", "how long the command works, such as 10m or 2d")
	return cmd
}

func invite(cmd *cobra.Command, c *admin.Cluster, life time.Duration) error {
	invitation, err := c.CreateToken(cmd.Context(), &gofspb.TokenRequest{Kind: gofspb.Claims_INVITATION, LifeMs: life.Milliseconds()})
	if err != nil {
		return err
	}
	_, err = fmt.Fprintf(cmd.OutOrStdout(), `To add a datanode, run this on its host. For a namenode, add --namenode.

  echo %s | gofs join

It works until %s, and "gofs invite" prints another. Whoever has it can
take over the cluster, so keep it secret.
`, invitation.Token, admin.Moment(invitation.Claims.ExpiresMs))
	return err
}

// firstAddress returns the first address that another host could reach, IPv4 if there is one.
func firstAddress() (string, error) {
	interfaces, err := net.Interfaces()
	var found []string
	for _, link := range interfaces {
		addrs, _ := link.Addrs() // it has just gone
		for _, addr := range addrs {
			if network, ok := addr.(*net.IPNet); ok && link.Flags&net.FlagRunning != 0 && network.IP.IsGlobalUnicast() {
				found = append(found, network.IP.String())
			}
		}
	}
	if len(found) == 0 {
		return "", cmp.Or(err, errors.New("it has no address but loopback"))
	}
	return found[max(0, slices.IndexFunc(found, func(ip string) bool { return !strings.Contains(ip, ":") }))], nil
}

// addressTowards returns the address from which this host reaches one of addrs. It sends nothing.
func addressTowards(addrs []string) (_ string, err error) {
	err = errors.New("the join secret names no namenode")
	for _, addr := range addrs {
		var route net.Conn
		if route, err = net.Dial("udp", addr); err == nil {
			return route.LocalAddr().(*net.UDPAddr).IP.String(), route.Close()
		}
	}
	return "", err
}
