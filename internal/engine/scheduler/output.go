package scheduler

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"slices"
	"strings"

	"gofs/client"
	"gofs/internal/config"
	"gofs/internal/engine/staging"
	"gofs/internal/fserr"
	"gofs/internal/ids"
	"gofs/proto/gofspb"
)

const (
	writeAndSearch = 0o3
	// anyDirectory is narrowed by the umask of the job's user.
	anyDirectory fs.FileMode = 0o777
)

// output is a job's result, from its staging to its publication.
type output struct {
	superuser      *client.Client
	user           *client.Client // all that happens outside the staging directory is the user's doing
	target         string
	prefix, suffix string // of the names of parts

	// A file made at target would get this group, and inherit this ACL.
	group      string
	defaultACL []client.ACLEntry

	path  string      // of the staging directory
	dir   staging.Dir // the same, by inode
	inode ids.Inode   // of the directory that becomes target
}

// openOutput refuses a job whose output could not be published as things stand.
// A job that runs elsewhere has none.
func (t *term) openOutput(ctx context.Context, spec *gofspb.JobSpec) (*output, error) {
	if spec.Elsewhere {
		return nil, nil
	}
	user, err := client.Connect(ctx, client.WithUser(spec.User), client.WithSettings(spec.Settings),
		client.WithCluster(config.Cluster{Addrs: []string{t.Addr}, Credential: staging.Credential(t.Keys, spec)}))
	if err != nil {
		return nil, err
	}
	out := &output{superuser: t.fs, user: user, target: spec.Output, prefix: spec.PartPrefix, suffix: spec.PartSuffix, path: t.dir.Staging(spec.Id)}
	if err := out.checkTarget(ctx); err != nil {
		out.close()
		return nil, err
	}
	return out, nil
}

func (o *output) checkTarget(ctx context.Context) error {
	name, info, err := o.nearest(ctx, o.target)
	switch {
	case err != nil:
		return err
	case name == o.target:
		return o.errExists()
	case !info.IsDir():
		return fserr.At(fserr.NotDirectory, name)
	}
	if o.group = info.Group(); info.HasACL() {
		entries, err := o.user.ACL(ctx, name)
		if err != nil {
			return err
		}
		o.defaultACL = slices.DeleteFunc(entries, func(entry client.ACLEntry) bool { return !entry.Default })
	}
	if home := o.user.Home(); len(name) < len(home) && strings.HasPrefix(o.target, home+"/") {
		return nil // the namenode will make the user's home
	}
	return o.user.Access(ctx, name, writeAndSearch)
}

// nearest finds name, or else the first of its parents that exists.
func (o *output) nearest(ctx context.Context, name string) (found string, info *client.FileInfo, err error) {
	for ; ; name = path.Dir(name) {
		if info, err = o.user.Stat(ctx, name); !errors.Is(err, fs.ErrNotExist) || name == "/" {
			return name, info, err
		}
	}
}

func (o *output) errExists() error {
	return fserr.New(fserr.Exists, "output directory %s already exists; remove it or name another", o.target)
}

// stage makes the staging directory, which hands down what the target's parent would.
func (o *output) stage(ctx context.Context) error {
	info, err := mkdir(ctx, o.superuser, o.path, private)
	if err != nil {
		return err
	}
	o.dir = staging.Dir(ids.Inode(info.ID()).Path())
	if info.Owner() != o.user.User() || info.Group() != o.group { // each change waits for a disk
		err = o.superuser.Chown(ctx, o.path, o.user.User(), o.group)
	}
	if err == nil && len(o.defaultACL) > 0 {
		err = o.superuser.SetACL(ctx, o.path, o.defaultACL)
	}
	return err
}

// prepare makes the directory that takes the part files. Nobody sees its marker
// of success until that is true.
func (o *output) prepare(ctx context.Context) error {
	info, err := mkdir(ctx, o.user, o.dir.Output(), anyDirectory)
	if err != nil {
		return err
	}
	o.inode = ids.Inode(info.ID())
	return o.user.WriteFile(ctx, o.dir.Success(), nil)
}

// accept makes an attempt's file part of the output.
func (o *output) accept(ctx context.Context, a *attempt) error {
	prefix := cmp.Or(o.prefix, "part-"+a.task.phase.kind[:1]+"-")
	return o.user.Rename(ctx, o.dir.Attempt(a.number), o.dir.Part(prefix, a.task.index, o.suffix))
}

// publish moves the output to its place, which is when quotas apply to it.
func (o *output) publish(ctx context.Context) error {
	parent := path.Dir(o.target)
	existing, _, err := o.nearest(ctx, parent)
	if err == nil && existing != parent {
		err = o.user.MkdirAll(ctx, parent, anyDirectory)
	}
	if err == nil {
		err = o.user.RenameNoReplace(ctx, o.dir.Output(), o.target)
	}
	if err == nil {
		return nil
	}
	for made := parent; len(made) > len(existing); made = path.Dir(made) {
		_ = o.user.Remove(ctx, made) // one that has come into use stays
	}
	if failed, ok := errors.AsType[*os.LinkError](err); ok {
		if err = failed.Err; errors.Is(err, fs.ErrExist) { // the staging path would mean nothing to the user
			return o.errExists()
		}
	}
	return fmt.Errorf("cannot make the output directory %s: %w", o.target, err)
}

func (o *output) close() { _ = o.user.Close() } // every write has reported its own outcome

func mkdir(ctx context.Context, as *client.Client, name string, mode fs.FileMode) (*client.FileInfo, error) {
	if err := as.Mkdir(ctx, name, mode); err != nil {
		return nil, err
	}
	return as.Stat(ctx, name)
}
