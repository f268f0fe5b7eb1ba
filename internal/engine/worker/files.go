package worker

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"syscall"

	"gofs/client"
	"gofs/internal/config"
	"gofs/internal/engine/staging"
	"gofs/internal/wire/auth"
	"gofs/proto/gofspb"
)

// furnish puts all that the job's tasks need into its scratch directory.
func (j *job) furnish(ctx context.Context, credential *auth.Credential, order *gofspb.OpenJobRequest) error {
	j.program = filepath.Join(j.setup.Scratch, "program")
	err := os.Mkdir(j.workingDir(), 0o700)
	if err == nil && order.Spec.ShipsFiles {
		err = j.download(ctx, credential, order)
	}
	if err == nil && order.Spec.Platform == "" {
		err = j.lendExecutable()
	}
	if err == nil && j.enclosure != nil {
		err = j.enclosure.handOver()
	}
	return err
}

// lendExecutable makes gofs the job's program. An enclosed job gets a copy,
// since the original may lie where only root can reach it.
func (j *job) lendExecutable() error {
	self, err := os.Executable()
	if err != nil || j.enclosure == nil {
		j.program = self
		return err
	}
	original, err := os.Open(self)
	if err != nil {
		return err
	}
	defer func() { _ = original.Close() }() // it was only read
	return writeFile(j.program, original, true)
}

// download takes the job's program and side files out of its record.
func (j *job) download(ctx context.Context, credential *auth.Credential, order *gofspb.OpenJobRequest) error {
	superuser, err := client.Connect(ctx, client.WithUser(credential.User()),
		client.WithCluster(config.Cluster{Addrs: j.setup.Namenodes, Credential: credential}))
	if err != nil {
		return err
	}
	defer func() { _ = superuser.Close() }() // it only reads
	request, err := staging.FetchRequest(ctx, superuser, order.Record, order.Digest)
	if err != nil {
		return err
	}
	for _, file := range request.Files { // the scheduler has checked their names
		if err := writeFile(filepath.Join(j.workingDir(), file.Name), bytes.NewReader(file.Content), file.Executable); err != nil {
			return fmt.Errorf("side file %s: %w", file.Name, err)
		}
	}
	if j.setup.Spec.Platform == "" {
		return nil
	}
	return writeFile(j.program, bytes.NewReader(request.Program), true)
}

func writeFile(name string, content io.Reader, executable bool) error {
	if err := os.MkdirAll(filepath.Dir(name), 0o700); err != nil {
		return err
	}
	mode := fs.FileMode(0o600)
	if executable {
		mode = 0o700
		// A child forked for another job while the file is open would hold it open
		// for a moment, and running it would then fail with ETXTBSY.
		syscall.ForkLock.RLock()
		defer syscall.ForkLock.RUnlock()
	}
	file, err := os.OpenFile(name, os.O_WRONLY|os.O_CREATE|os.O_EXCL, mode)
	if err != nil {
		return err
	}
	_, err = io.Copy(file, content)
	return errors.Join(err, file.Close())
}

func (j *job) removeFiles() error {
	if j.enclosure != nil {
		return j.enclosure.remove()
	}
	return removeScratch(j.setup.Scratch)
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
