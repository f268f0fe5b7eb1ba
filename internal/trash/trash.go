// Package trash keeps removed files for a while, laid out as Hadoop does, so
// that either shell can restore what the other removed:
//
//	/user/alice/.Trash/Current/data/a.txt       removed lately, from /data/a.txt
//	/user/alice/.Trash/270105093000/data/b.txt  a checkpoint: an earlier Current
//
// Nothing records when a single file was removed. Instead Current is renamed
// from time to time to a checkpoint, whose name is the time in UTC, and a
// checkpoint is deleted whole once it is older than the trash interval.
package trash

import (
	"cmp"
	"context"
	"errors"
	"io/fs"
	"path"
	"strconv"
	"strings"
	"syscall"
	"time"

	"gofs/client"
	"gofs/internal/config"
	"gofs/internal/ids"
)

const (
	currentName = "Current"
	// attempts bounds the tries to find a free name while others change the
	// same trash.
	attempts = 100
)

// ErrContainsTrash is the failure to move a directory into a trash beneath it.
var ErrContainsTrash = errors.New("it contains the trash")

// ErrTooMany is the failure to stay within [Can.MaxListed].
var ErrTooMany = errors.New("the trash holds too many entries")

// Files is what it takes to move things to a trash.
type Files interface {
	Exists(ctx context.Context, name string) (bool, error)
	MkdirAll(ctx context.Context, name string, perm fs.FileMode) error
	RenameToTrash(ctx context.Context, from, to string) error
}

// Chute is the way into a trash, on any file system.
type Chute struct {
	files    Files
	root     string
	interval time.Duration
	client   *client.Client // nil on this machine, where nothing lists or restores
	opened   time.Time
}

// Can is one user's trash in a cluster.
type Can struct {
	Chute
	// MaxListed, unless it is 0, bounds the entries of all listings together, and so
	// the memory that they take. Such a Can is not for concurrent use.
	MaxListed int
	listed    int
}

// Local returns the way into the trash of a home directory on this machine. As in
// Hadoop it is off unless the settings give an interval.
func Local(files Files, home string, settings config.Config) *Chute {
	chute := &Chute{files: files, root: path.Join(home, ids.TrashName)}
	if own, set := config.TrashInterval.Lookup(settings); set {
		chute.interval = own
	}
	return chute
}

// Root returns the directory of the trash of the client's user.
func Root(c *client.Client) string { return path.Join(c.Home(), ids.TrashName) }

// Open returns the trash of the client's user. As in Hadoop the cluster sets the
// interval, and the settings count only where the cluster's trash is off.
func Open(ctx context.Context, c *client.Client, settings config.Config) (*Can, error) {
	defaults, err := c.Defaults(ctx)
	if err != nil {
		return nil, err
	}
	can := &Can{client: c, files: c, root: Root(c), interval: defaults.TrashInterval, opened: time.Now()}
	if own, set := config.TrashInterval.Lookup(settings); set && can.interval == 0 {
		can.interval = own
	}
	return can, nil
}

// Takes says whether an absolute path would go to the trash when removed. It
// would not if the trash is off, or if the path is in the trash already.
func (c *Chute) Takes(name string) bool {
	return c.interval > 0 && !within(name, c.root)
}

// Move moves an absolute path to the trash, and returns where it now is. Nothing
// in the trash is ever replaced: a name that is taken gets a number after it.
func (c *Chute) Move(ctx context.Context, name string) (target string, err error) {
	if within(c.root, name) {
		return "", ErrContainsTrash
	}
	for try := range attempts {
		var dir string
		if dir, err = c.makeDir(ctx, c.avoidRemoved(ctx, path.Dir(name))); err != nil {
			return "", err
		}
		target = path.Join(dir, path.Base(name))
		err = c.files.RenameToTrash(ctx, name, target)
		if errors.Is(err, fs.ErrExist) {
			target += strconv.FormatInt(time.Now().UnixMilli()+int64(try), 10)
			err = c.files.RenameToTrash(ctx, name, target)
		}
		if errors.Is(err, fs.ErrNotExist) {
			// Either the source is gone, or a checkpoint has just taken dir.
			if exists, statErr := c.files.Exists(ctx, name); !exists {
				return "", cmp.Or(statErr, err)
			}
		} else if !errors.Is(err, fs.ErrExist) {
			break
		}
	}
	return target, err
}

// avoidRemoved respells dir so that in Current it leads through holders only.
// Inside a removed directory, a later removal would pass for a part of it.
func (c *Chute) avoidRemoved(ctx context.Context, dir string) string {
	if c.client == nil || dir == "/" {
		return dir
	}
	names := strings.Split(dir[1:], "/")
	parent := path.Join(c.root, currentName)
	for i, name := range names {
		info, err := c.client.Stat(ctx, path.Join(parent, name))
		if err != nil {
			break // it is yet to be made, or making it will fail too
		}
		if !looksLikeHolder(info) {
			names[i] = c.holderBeside(ctx, parent, name)
		}
		parent = path.Join(parent, names[i])
	}
	return "/" + path.Join(names...)
}

// holderBeside names the holder that stands in for a taken name. It is the newest
// version of that name, and the same for all the moves through one Chute.
func (c *Chute) holderBeside(ctx context.Context, parent, name string) string {
	var newest int64
	var reusable bool
	for info, err := range c.client.List(ctx, parent) {
		if err != nil || info.Name() > name+":" { // names come in order, and the colon follows the digits
			break
		}
		if wanted, moved, ok := cutNumber(info.Name()); ok && wanted == name && time.Since(moved).Abs() < c.interval+numberSlack {
			newest, reusable = moved.UnixMilli(), looksLikeHolder(info)
		}
	}
	if !reusable {
		newest = max(newest+1, c.opened.UnixMilli())
	}
	return name + strconv.FormatInt(newest, 10)
}

// makeDir makes the directory of Current that stands for dir. Where a file that
// was removed earlier is in the way, that one name gets a number after it.
func (c *Chute) makeDir(ctx context.Context, dir string) (string, error) {
	made := path.Join(c.root, currentName, dir)
	err := c.files.MkdirAll(ctx, made, holderPerm)
	if !blockedByFile(err) {
		return made, err
	}
	if dir == "/" {
		return "", err
	}
	parent, err := c.makeDir(ctx, path.Dir(dir))
	if err != nil {
		return "", err
	}
	made = path.Join(parent, path.Base(dir))
	if err = c.files.MkdirAll(ctx, made, holderPerm); blockedByFile(err) {
		made += strconv.FormatInt(time.Now().UnixMilli(), 10)
		err = c.files.MkdirAll(ctx, made, holderPerm)
	}
	return made, err
}

// blockedByFile says whether a directory may have been refused because a file
// has its name or an ancestor's. HDFS tells an ordinary user of the latter as a
// lack of permission.
func blockedByFile(err error) bool {
	return errors.Is(err, fs.ErrExist) || errors.Is(err, syscall.ENOTDIR) || errors.Is(err, fs.ErrPermission)
}

func within(name, dir string) bool {
	return name == dir || strings.HasPrefix(name, strings.TrimSuffix(dir, "/")+"/")
}
