package namespace

import (
	"cmp"
	"path"
	"slices"

	"gofs/internal/fserr"
	"gofs/internal/ids"
	"gofs/proto/hadooppb"
	"gofs/proto/metapb"
)

// rename is Hadoop's older call: it moves into a directory, never replaces, and
// answers most failures with false.
func (c *change) rename(request *hadooppb.RenameRequest) error {
	source, target, err := c.resolvePair(request.GetSource(), request.GetTarget())
	if err == nil && target.exists() && target.last().Directory != nil {
		target, err = c.resolve(path.Join(target.path, source.name()))
	}
	if err == nil {
		err = cmp.Or(c.requireMove(source, target, false), source.checkExists())
	}
	if err == nil && (!target.exists() || target.last().Id != source.last().Id) {
		err = c.move(source, target, false)
	}
	c.result.Done = err == nil
	if kind := fserr.GuiseOf(err); kind == fserr.Permission || kind == fserr.InvalidPath || kind == fserr.NotDirectory {
		return err
	}
	return nil
}

func (c *change) rename2(request *hadooppb.Rename2Request) error {
	source, target, err := c.resolvePair(request.GetSource(), request.GetTarget())
	if err != nil {
		return err
	}
	if err := cmp.Or(c.requireMove(source, target, request.GetToTrash()), source.checkExists()); err != nil {
		return err
	}
	return c.move(source, target, request.GetOverwrite())
}

// requireMove counts a move to where the superuser clears up as a deletion. HDFS
// does so only if the client says that it means the trash.
func (c *change) requireMove(source, target trail, toTrash bool) error {
	requireSource := c.requireUnlink
	if toTrash || target.isCleared() && !source.isCleared() {
		requireSource = c.requireDelete
	}
	return cmp.Or(requireSource(source), c.requireLink(target))
}

// isCleared says whether the path is in a trash or among the jobs' files.
func (t trail) isCleared() bool {
	return t.inodes[0].Id == systemID || slices.Contains(t.missing, ids.TrashName) ||
		slices.ContainsFunc(t.inodes, func(inode *metapb.Inode) bool { return inode.Name == ids.TrashName })
}

func (c *change) resolvePair(from, to string) (source, target trail, err error) {
	if source, err = c.resolve(from); err != nil {
		return source, target, err
	} else if source.belowFile() {
		return source, target, source.checkExists()
	}
	if target, err = c.resolve(to); err == nil && target.belowFile() {
		err = errNotDirectory(target)
	}
	return source, target, err
}

func (c *change) move(source, target trail, overwrite bool) error {
	if err := c.checkMove(source, target, overwrite); err != nil {
		return err
	}
	name := target.name()
	if target.exists() {
		c.discard(c.unlink(target))
		target = target.parent()
	}
	// The trails share ancestors, so each is read afresh after the other changed.
	source, _ = c.trailTo(source.last())
	inode := c.unlink(source)
	parent, _ := c.trailTo(c.inode(target.last().Id))
	c.link(parent, name, inode)
	return nil
}

func (c *change) checkMove(source, target trail, overwrite bool) error {
	if source.isRoot() || target.isRoot() {
		return fserr.New(fserr.Other, "cannot move %s to %s: the root stays where it is", source.path, target.path)
	}
	moved, replaced := source.last(), target.last()
	if target.exists() && moved.Id == replaced.Id {
		return fserr.At(fserr.Exists, target.path)
	}
	if moved.Directory != nil && target.passesThrough(moved.Id) {
		return fserr.New(fserr.Other, "cannot move %s into itself, to %s", source.path, target.path)
	}
	if depth := len(target.inodes) - 1 + len(target.missing); depth >= len(source.inodes) && depth+int(heightOf(moved)) > maxDepth {
		return errTooDeep(target.path)
	}
	if !target.exists() {
		return c.checkCreatable(target, false)
	}
	return c.checkReplace(moved, target, overwrite)
}

func (c *change) checkReplace(moved *metapb.Inode, target trail, overwrite bool) error {
	var fault fserr.Kind
	switch replaced := target.last(); {
	case !overwrite && (moved.File == nil) == (replaced.File == nil):
		return fserr.At(fserr.Exists, target.path)
	case !overwrite:
		fault = fserr.Exists
	case moved.Directory == nil && replaced.Directory != nil:
		fault = fserr.IsDirectory
	case moved.Directory != nil && replaced.Directory == nil:
		fault = fserr.NotDirectory
	case replaced.Directory.GetChildren() > 0:
		fault = fserr.NotEmpty
	default:
		return c.requireUnlink(target)
	}
	return fserr.InGuise(fserr.Other, fserr.At(fault, target.path))
}
