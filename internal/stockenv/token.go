package stockenv

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"gofs/internal/config"
	"gofs/internal/javajob"
)

// ExportToken writes the token by which a user gets in to a cluster, as a Hadoop token file.
func ExportToken(path string, cluster config.Cluster) error {
	if info, err := os.Lstat(path); err == nil && !info.Mode().IsRegular() {
		return fmt.Errorf("%s exists, and is not a plain file", path)
	}
	home, _ := config.FindHome() // it only tells the local cluster's web ports
	if err := javajob.WriteTokenFile(path, cluster.Credential, cluster.Addrs, New(home, cluster).web); err != nil {
		return fmt.Errorf("cannot write %s: %w", path, err)
	}
	return nil
}

// DropToken takes out of this process's environment what an earlier [Env.Script]
// has said of a token, which may be another user's or cluster's. It returns the
// command that does the same in a shell.
func DropToken(home config.Home) (script string) {
	if !strings.HasPrefix(os.Getenv(javajob.TokenFileVariable), home.EnvDir()) {
		return ""
	}
	names := []string{javajob.TokenFileVariable, javajob.UserVariable}
	for _, name := range names {
		_ = os.Unsetenv(name) // it cannot fail
	}
	return "unset " + strings.Join(names, " ") + "\n"
}

// RemoveTokens deletes the token file of every cluster's directory.
func RemoveTokens(home config.Home) error {
	files, err := fs.Glob(os.DirFS(string(home)), filepath.Base(home.EnvDir())+"*/"+javajob.TokenFile)
	for _, file := range files {
		err = errors.Join(err, os.Remove(home.Path(file)))
	}
	return err
}
