package worker

import (
	"errors"
	"fmt"
	"io/fs"
	"math/rand/v2"
	"os"
	"os/user"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"

	"gofs/internal/config"
)

const enclosurePrefix = "gofs-job-"

// enclosure is where a worker that is root runs a user's own code:
//
//	gofs-job-N/    root's; only the job's group may enter
//	    scratch/   the account's, with the program
//
// All jobs share the unprivileged account, but each has a group of its own and no
// other. That keeps them out of each other's files, and out of each other's
// memory, since Linux lets a process inspect another only if their groups match too.
//
// It lies outside the node's directories, which stay closed. A link in the
// worker's directory lets its next run find what a crash has left.
type enclosure struct {
	dir, link string
	identity  *syscall.Credential
}

// newEnclosure returns one that nobody but root can enter yet.
func newEnclosure(options Options) (*enclosure, error) {
	uid, err := taskUID(config.TaskAccount.Get(options.Settings), options.Keys.Credential().User())
	if err != nil {
		return nil, fmt.Errorf("this worker is root, and needs an unprivileged account for users' code (%s): %w", config.TaskAccount.Name, err)
	}
	groups := config.TaskGroups.Get(options.Settings)
	e := &enclosure{identity: &syscall.Credential{Uid: uid, Gid: groups.First + rand.N(groups.Last-groups.First+1)}}
	if e.dir, err = os.MkdirTemp(config.TaskDir.Get(options.Settings), enclosurePrefix); err != nil {
		return nil, fmt.Errorf("%s: %w", config.TaskDir.Name, err)
	}
	e.link = filepath.Join(options.Dir, filepath.Base(e.dir))
	if err := errors.Join(os.Symlink(e.dir, e.link), os.Mkdir(e.scratch(), 0o700)); err != nil {
		return nil, errors.Join(err, e.remove())
	}
	return e, nil
}

func taskUID(name, owner string) (uint32, error) {
	account, err := user.Lookup(name)
	if err != nil {
		return 0, err
	}
	uid, err := strconv.ParseUint(account.Uid, 10, 32)
	if err == nil && (uid == 0 || account.Username == owner) { // its connections would need no credential
		err = fmt.Errorf("%s is root, or the cluster's owner", name)
	}
	return uint32(uid), err
}

func (e *enclosure) scratch() string { return filepath.Join(e.dir, "scratch") }

// handOver gives the job its files. From then on they are not to be trusted.
func (e *enclosure) handOver() error {
	uid, gid := int(e.identity.Uid), int(e.identity.Gid)
	err := filepath.WalkDir(e.scratch(), func(name string, _ fs.DirEntry, err error) error {
		return errors.Join(err, os.Lchown(name, uid, gid))
	})
	if err == nil {
		err = errors.Join(os.Chown(e.dir, 0, gid), os.Chmod(e.dir, 0o710))
	}
	if err != nil {
		return fmt.Errorf("cannot give the job its files; in a container, set %s and %s to IDs that it has: %w",
			config.TaskAccount.Name, config.TaskGroups.Name, err)
	}
	return nil
}

// remove relies on [os.RemoveAll], which follows no link even if one is swapped in meanwhile.
func (e *enclosure) remove() error {
	if err := os.RemoveAll(e.dir); err != nil {
		return err
	}
	return os.RemoveAll(e.link)
}

// removeEnclosures removes those that the links in a worker's directory lead to.
func removeEnclosures(dir string) (err error) {
	entries, _ := os.ReadDir(dir) // a new worker has none
	for _, entry := range entries {
		link := filepath.Join(dir, entry.Name())
		if target, _ := os.Readlink(link); strings.HasPrefix(filepath.Base(target), enclosurePrefix) {
			err = errors.Join(err, (&enclosure{dir: target, link: link}).remove())
		}
	}
	return err
}
