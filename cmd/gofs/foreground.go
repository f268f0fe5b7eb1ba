package main

import (
	"cmp"
	"fmt"
	"log/slog"
	"net"

	"github.com/spf13/cobra"

	"gofs/internal/config"
	"gofs/internal/logs"
	"gofs/internal/wire/auth"
)

// nodeFlags are the flags of both kinds of node that run in the foreground.
type nodeFlags struct {
	secretFile string
	pairs      []string
}

func (f *nodeFlags) register(cmd *cobra.Command) {
	cmd.Flags().StringVar(&f.secretFile, "secret", "", "the `FILE` that holds the cluster's secret (default: the setting "+config.SecretFile.Name+")")
	cmd.Flags().StringArrayVarP(&f.pairs, "define", "D", nil, "a setting, as `name=value`")
}

// load returns the node's settings and log, and settles which secret file it uses.
func (f *nodeFlags) load(cmd *cobra.Command) (config.Config, *slog.Logger, error) {
	log := logs.New(cmd.ErrOrStderr())
	settings, ignored, err := config.LoadAndReport()
	if err != nil {
		return nil, nil, err
	}
	for _, reason := range ignored {
		log.Warn("a setting keeps its default", "reason", reason)
	}
	if settings, err = withPairs(settings, f.pairs); err != nil {
		return nil, nil, err
	}
	if f.secretFile = cmp.Or(f.secretFile, config.SecretFile.Get(settings)); f.secretFile == "" {
		return nil, nil, fmt.Errorf("name the cluster's secret file with --secret or the setting %s", config.SecretFile.Name)
	}
	return settings, log, nil
}

func (f *nodeFlags) keyring() (*auth.Keyring, error) {
	secret, err := auth.LoadSecret(f.secretFile)
	if err != nil {
		return nil, err
	}
	return auth.NewKeyring(secret), nil
}

// listenOnLoopback refuses any other address, since a shared secret works on one host only.
func listenOnLoopback(flag, addr string) (net.Listener, error) {
	resolved, err := net.ResolveTCPAddr("tcp", addr)
	if err != nil {
		return nil, fmt.Errorf("--%s: %w", flag, err)
	}
	if !resolved.IP.IsLoopback() {
		return nil, fmt.Errorf("--%s %s: a node that is run this way listens on loopback only; `gofs init` makes a cluster that spans hosts", flag, addr)
	}
	listener, err := net.ListenTCP("tcp", resolved)
	if err != nil {
		return nil, fmt.Errorf("--%s: %w", flag, err)
	}
	return listener, nil
}

func onLoopback(port string) string { return net.JoinHostPort("127.0.0.1", port) }
