package main

import (
	"bufio"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"strings"

	"github.com/spf13/cobra"
	"golang.org/x/term"

	"gofs/client"
	"gofs/internal/admin"
	"gofs/internal/config"
	"gofs/internal/display"
	"gofs/internal/durable"
	"gofs/internal/stockenv"
	"gofs/internal/wire/auth"
	"gofs/proto/gofspb"
)

// maxTokenText is far above the longest token.
const maxTokenText = 64 << 10

var tokenNouns = map[gofspb.Claims_Kind]string{gofspb.Claims_USER: "token", gofspb.Claims_INVITATION: "join secret"}

func newLoginCommand() *cobra.Command {
	var url string
	cmd := &cobra.Command{
		Use:   "login",
		Short: "Store a token, so that commands use its cluster as its user",
		Long: `Read a token from standard input, check it with its cluster, and store it in
GOFS_HOME. Commands then use that cluster as the token's user, over TLS.

The cluster's owner makes tokens with "gofs token create". In place of a login,
the variable GOFS_TOKEN can hold one.`,
		Example:     "  gofs login\n  gofs login < alice.token",
		Args:        noSecretInArgs,
		Annotations: map[string]string{oneDash: "yes"},
		RunE:        func(cmd *cobra.Command, _ []string) error { return login(cmd, url) },
	}
	cmd.Flags().StringVar(&url, "fs", "", "reach the cluster at this `URL`, and not where the token says")
	return cmd
}

func login(cmd *cobra.Command, url string) error {
	home, err := config.FindHome()
	if err != nil {
		return err
	}
	token, err := readToken(cmd, gofspb.Claims_USER)
	if err == nil && url != "" {
		token.Namenodes, err = config.Namenodes(nil, url)
	}
	if err != nil {
		return err
	}
	files, err := client.Connect(cmd.Context(), client.WithCluster(config.Cluster{Addrs: token.Namenodes, Credential: token}), client.WithUser(token.User()))
	if err != nil {
		return err
	}
	defer func() { _ = files.Close() }() // it has only connected
	if err := errors.Join(durable.MkdirAll(string(home)), durable.WriteFile(home.LoginFile(), []byte(token.Token()+"\n"))); err != nil {
		return err
	}
	fmt.Fprintf(cmd.OutOrStdout(), "Logged in to %s as %s, until %s.\n", files.URL(), display.Escape(token.User()), admin.Moment(token.Claims().ExpiresMs))
	warnIfElsewhere(cmd, token.Namenodes)
	return nil
}

func newLogoutCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "logout",
		Short: "Delete the stored token",
		Args:  cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			home, err := config.FindHome()
			if err == nil {
				err = stockenv.RemoveTokens(home)
			}
			if err == nil {
				err = os.Remove(home.LoginFile())
			}
			if errors.Is(err, fs.ErrNotExist) {
				_, err = fmt.Fprintln(cmd.OutOrStdout(), "You are not logged in.")
			} else if err == nil {
				_, err = fmt.Fprintln(cmd.OutOrStdout(), "Logged out. Copies of the token work until it expires or is revoked.")
			}
			return err
		},
	}
}

// noSecretInArgs is [cobra.NoArgs], but does not repeat what was given.
func noSecretInArgs(cmd *cobra.Command, args []string) error {
	if len(args) > 0 {
		return fmt.Errorf("%s reads its secret from standard input, since every user can see a command's arguments", cmd.Name())
	}
	return nil
}

// readToken takes the first line of standard input that is not blank, unseen if it is typed.
func readToken(cmd *cobra.Command, kind gofspb.Claims_Kind) (*auth.Credential, error) {
	var text string
	if stdin := int(os.Stdin.Fd()); term.IsTerminal(stdin) {
		fmt.Fprintf(cmd.ErrOrStderr(), "Paste the %s: ", tokenNouns[kind])
		typed, err := readUnseen(stdin)
		if fmt.Fprintln(cmd.ErrOrStderr()); err != nil {
			return nil, err
		}
		text = typed
	} else {
		for lines := bufio.NewScanner(io.LimitReader(os.Stdin, maxTokenText)); text == "" && lines.Scan(); {
			text = strings.TrimSpace(lines.Text())
		}
	}
	if text == "" {
		return nil, fmt.Errorf("expected a %s on standard input", tokenNouns[kind])
	}
	token, err := auth.ParseToken(text)
	if err != nil {
		return nil, err
	}
	if got := token.Claims().Kind; got != kind {
		return nil, fmt.Errorf("that is a %s, and gofs %s takes a %s", tokenNouns[got], cmd.Name(), tokenNouns[kind])
	}
	return token, nil
}

// readUnseen puts the terminal in raw mode, where Ctrl-C ends the read and a line may be long.
func readUnseen(fd int) (string, error) {
	before, err := term.MakeRaw(fd)
	if err != nil {
		return "", err
	}
	defer func() { _ = term.Restore(fd, before) }() // there is nothing else to try
	line, err := term.NewTerminal(struct {
		io.Reader
		io.Writer
	}{os.Stdin, io.Discard}, "").ReadPassword("")
	if errors.Is(err, io.EOF) {
		return "", nil
	}
	return line, err
}
