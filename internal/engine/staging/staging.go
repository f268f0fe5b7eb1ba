// Package staging names the files that jobs have in the cluster:
//
//	/.reserved/system/jobs/TERM/
//	    running/JOB        its request, with its program and side files, under a seal
//	    ended/JOB          its outcome and logs
//	    staging/JOB/       the job's user's alone
//	        attempt-N      what an attempt has written
//	        output/        part files of the attempts that won
//
// Each scheduler renames TERM after its own term, which takes the records from
// its predecessor, and then deletes what is staged. Tasks and publications reach
// a staging directory by its inode, so once it is gone they can do nothing.
package staging

import (
	"fmt"
	"strconv"
	"time"

	"gofs/internal/ids"
	"gofs/internal/wire/auth"
	"gofs/proto/gofspb"
)

const (
	// MaxDuration is how long a job's credentials last.
	MaxDuration = 7 * 24 * time.Hour
	// Root holds the directory of the latest term.
	Root = ids.SystemDir + "/jobs"
)

// Term is the path of a scheduler's directory. Given no job, its methods name
// the directories that hold those of all jobs.
type Term string

// TermDir returns the directory of a term.
func TermDir(number uint64) Term { return Term(Root + "/" + strconv.FormatUint(number, 10)) }

// Running is the record of a job that has not ended.
func (t Term) Running(job string) string { return string(t) + "/running/" + job }

// Ended is the record of a job's outcome. While the job's Running record is
// there too, a success holds only if the output has been published.
func (t Term) Ended(job string) string { return string(t) + "/ended/" + job }

// Staging is a job's [Dir], by name.
func (t Term) Staging(job string) string { return string(t) + "/staging/" + job }

// Dir is the path of a job's staging directory.
type Dir string

// Attempt is where an attempt writes its part of the output.
func (d Dir) Attempt(attempt int32) string {
	return string(d) + "/attempt-" + strconv.Itoa(int(attempt))
}

// Output is the directory that becomes the job's output.
func (d Dir) Output() string { return string(d) + "/output" }

// Part is the file of one task in Output.
func (d Dir) Part(prefix string, task int32, suffix string) string {
	return fmt.Sprintf("%s/%s%05d%s", d.Output(), prefix, task, suffix)
}

// Success is the empty file that marks Output as whole.
func (d Dir) Success() string { return d.Output() + "/_SUCCESS" }

// Credential returns what a job reads and writes with.
func Credential(keys *auth.Keyring, spec *gofspb.JobSpec) *auth.Credential {
	grant := auth.Grant{ID: spec.TokenId, IssuedMs: spec.TokenIssuedMs, ExpiresMs: spec.TokenExpiresMs}
	return keys.CredentialFor(auth.Peer{User: spec.User, Groups: spec.Groups, Grant: grant}, MaxDuration)
}
