package worker

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"syscall"

	"gofs/client"
	"gofs/internal/config"
	"gofs/internal/engine/staging"
	"gofs/internal/wire/auth"
)

// download takes the job's program and side files out of its record.
func (j *job) download(ctx context.Context, credential *auth.Credential, path string) error {
	superuser, err := client.Connect(ctx, client.WithUser(credential.User()),
		client.WithCluster(config.Cluster{Addrs: j.setup.Namenodes, Credential: credential}))
	if err != nil {
		return err
	}
	defer func() { _ = superuser.Close() }() // it only reads
	record, err := staging.ReadRecord(ctx, superuser, path)
	if err != nil {
		return err
	}
	for _, file := range record.Request.GetFiles() { // the scheduler has checked their names
		if err := writeFile(filepath.Join(j.workingDir(), file.Name), file.Content, file.Executable); err != nil {
			return fmt.Errorf("side file %s: %w", file.Name, err)
		}
	}
	if j.setup.Spec.Platform == "" {
		return nil
	}
	return writeFile(j.program, record.Request.GetProgram(), true)
}

func writeFile(name string, content []byte, executable bool) error {
	if err := os.MkdirAll(filepath.Dir(name), 0o700); err != nil {
		return err
	}
	if !executable {
		return os.WriteFile(name, content, 0o600)
	}
	// A child forked for another job while the file is open would hold it open
	// for a moment, and running it would then fail with ETXTBSY.
	syscall.ForkLock.RLock()
	defer syscall.ForkLock.RUnlock()
	return os.WriteFile(name, content, 0o700)
}

// removeScratch is os.RemoveAll, also for directories that a task has made read-only.
func removeScratch(dir string) error {
	if err := os.RemoveAll(dir); !errors.Is(err, fs.ErrPermission) {
		return err
	}
	err := filepath.WalkDir(dir, func(name string, entry fs.DirEntry, err error) error {
		if err == nil && entry.IsDir() {
			return os.Chmod(name, 0o700)
		}
		return err
	})
	return errors.Join(err, os.RemoveAll(dir))
}
