package hadooppb

import (
	"io/fs"
	"math"
	"strings"
)

// Bits of a Permission beyond rwx.
const (
	StickyBit = 1 << 9
	// ACLBit marks a file that has an ACL. Hadoop 3 also reads [HasACL].
	ACLBit = 1 << 12
)

// HasACL is a bit of a FileStatus's flags.
const HasACL = 1

// Values in place of a quota.
const (
	NoQuota   = -1
	KeepQuota = math.MaxInt64
)

// No exception stands for a missing attribute, so clients look for these words.
const (
	NoXattrToGet    = "At least one of the attributes provided was not found"
	NoXattrToRemove = "No matching attributes found for remove operation"
)

// FullName returns the name as users write it, such as user.origin.
func (x *Xattr) FullName() string { return strings.ToLower(x.GetSpace().String()) + "." + x.GetName() }

// Text returns the entry as getfacl prints it, such as default:user:ann:r-x.
func (e *AclEntry) Text() string {
	text := strings.ToLower(e.GetKind().String()) + ":" + e.GetName() + ":" + fs.FileMode(e.GetRights() & 7).String()[7:]
	if e.GetIsDefault() {
		return "default:" + text
	}
	return text
}
