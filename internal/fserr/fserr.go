// Package fserr defines the errors that keep their kind from the state machine,
// across the network, to the shell. The kind, never the text, decides retries
// and exit codes.
package fserr

import (
	"errors"
	"fmt"
	"io/fs"
	"syscall"
)

// Kind classifies a failure. A Kind is itself an error, to be matched with
// [errors.Is]. The numbers are stored and sent, so they never change.
type Kind int32

// The kinds of failure.
const (
	Other Kind = iota
	NotFound
	Exists
	IsDirectory
	NotDirectory
	NotEmpty
	Permission
	InvalidPath
	InvalidArgument
	BeingWritten // another writer holds the file's lease
	Recovering   // the file's lease is being recovered; try again soon
	LeaseLost    // the caller does not hold the file's lease
	NoSpace
	NoDatanodes
	Standby // this server cannot answer; another may
	Retry   // this server may answer later
	SafeMode
	NoSuchMethod
	NoSuchProtocol
	Unsupported
	ReplicaNotFound
	BadToken
	Corrupt
	NameQuota
	SpaceQuota
	FileForDirectory // the path itself is a file; NotDirectory is about its parents
	InvalidACL
	NoXattr
	XattrExists
	Busy // the caller is past a limit on connections or calls
)

// kinds gives each kind its POSIX wording and the standard errors it matches.
var kinds = map[Kind]struct {
	wording string
	errno   syscall.Errno
}{
	NotFound:        {"No such file or directory", syscall.ENOENT},
	Exists:          {"File exists", syscall.EEXIST},
	IsDirectory:     {"Is a directory", syscall.EISDIR},
	NotDirectory:    {"Not a directory", syscall.ENOTDIR},
	NotEmpty:        {"Directory not empty", syscall.ENOTEMPTY},
	Permission:      {"Permission denied", syscall.EACCES},
	InvalidPath:     {"Invalid path", syscall.EINVAL},
	InvalidArgument: {"Invalid argument", syscall.EINVAL},
	BeingWritten:    {"File is open for writing", syscall.EBUSY},
	Recovering:      {"File is being recovered", syscall.EBUSY},
	LeaseLost:       {"File is no longer open for this writer", 0},
	NoSpace:         {"No space left on device", syscall.ENOSPC},
	NoDatanodes:     {"No datanode is available", 0},
	Standby:         {"No namenode is serving", 0},
	Retry:           {"Resource temporarily unavailable", syscall.EAGAIN},
	SafeMode:        {"Read-only file system", syscall.EROFS},
	NoSuchMethod:    {"Operation not supported", syscall.ENOSYS},
	NoSuchProtocol:  {"Protocol not supported", syscall.ENOSYS},
	Unsupported:     {"Operation not supported", syscall.ENOTSUP},
	ReplicaNotFound: {"No such replica", 0},
	BadToken:        {"Invalid token", syscall.EACCES},
	Corrupt:         {"Checksum error", 0},
	NameQuota:       {"Name quota exceeded", syscall.EDQUOT},
	SpaceQuota:      {"Disk quota exceeded", syscall.EDQUOT},

	FileForDirectory: {"Not a directory", syscall.ENOTDIR},
	InvalidACL:       {"Invalid ACL", syscall.EINVAL},
	NoXattr:          {"No such attribute", syscall.ENODATA},
	XattrExists:      {"Attribute exists", syscall.EEXIST},
	Busy:             {"Too many connections", 0},
}

// Error returns the kind's usual wording.
func (k Kind) Error() string {
	if known, ok := kinds[k]; ok {
		return known.wording
	}
	return "Input/output error"
}

// Is makes a kind match the errors that package os would give in its place.
func (k Kind) Is(target error) bool {
	errno := kinds[k].errno
	if errno == 0 {
		return false
	}
	return errors.Is(errno, target) || errno == syscall.EINVAL && target == fs.ErrInvalid
}

// Error is a failure of a known kind, with an explanation.
type Error struct {
	Kind    Kind
	Message string
	guise   *Kind // see [InGuise]
}

// New returns an error of the given kind. The message should stand alone.
func New(kind Kind, format string, args ...any) error {
	return &Error{Kind: kind, Message: fmt.Sprintf(format, args...)}
}

// At returns an error that says no more than the path and the kind's wording.
func At(kind Kind, path string) error {
	return New(kind, "%s: %s", path, kind.Error())
}

func (e *Error) Error() string { return e.Message }

// Unwrap returns the kind.
func (e *Error) Unwrap() error { return e.Kind }

// KindOf returns the kind of err, or Other if it has none.
func KindOf(err error) Kind {
	kind, _ := errors.AsType[Kind](err)
	return kind
}
