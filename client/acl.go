package client

import (
	"context"
	"io/fs"
	"slices"
	"strings"

	"gofs/internal/acl"
	"gofs/internal/fserr"
	"gofs/internal/wire/ipc"
	"gofs/internal/wire/rpc"
	"gofs/proto/hadooppb"
)

// ACLKind says whom an entry of an access control list is for.
type ACLKind int

// The kinds of entry.
const (
	ACLUser  ACLKind = iota // the named user, or with no name the owner
	ACLGroup                // the named group, or with no name the file's
	ACLMask                 // the most that named users and all groups get
	ACLOther
)

var aclKinds = []string{"user", "group", "mask", "other"}

// ACLEntry is one line of a POSIX access control list.
type ACLEntry struct {
	// Default entries give no access. A directory hands them to its new children.
	Default bool
	Kind    ACLKind
	Name    string
	Rights  fs.FileMode // a sum of 4 to read, 2 to write and 1 to enter
}

// String returns the entry as getfacl prints it, such as default:user:ann:r-x.
func (e ACLEntry) String() string { return e.proto().Text() }

func (e ACLEntry) proto() *hadooppb.AclEntry {
	entry := &hadooppb.AclEntry{Kind: new(hadooppb.AclEntry_Kind(e.Kind)), IsDefault: &e.Default, Rights: new(uint32(e.Rights))}
	if e.Name != "" {
		entry.Name = &e.Name
	}
	return entry
}

func rwx(rights fs.FileMode) string { return (rights & 7).String()[7:] }

// ParseACL reads entries as setfacl takes them, such as "user:ann:r-x,default:mask::rwx".
func ParseACL(spec string) ([]ACLEntry, error) { return parseACL(spec, true) }

// ParseACLNames reads entries without rights, such as "user:ann,default:mask::",
// for [Client.RemoveACLEntries].
func ParseACLNames(spec string) ([]ACLEntry, error) { return parseACL(spec, false) }

func parseACL(spec string, withRights bool) (entries []ACLEntry, err error) {
	form := "[default:]user|group|mask|other:[NAME]"
	if withRights {
		form += ":rwx"
	}
	for text := range strings.FieldsFuncSeq(spec, func(r rune) bool { return r == ',' }) {
		entry, ok := parseACLEntry(strings.TrimSpace(text), withRights)
		if !ok {
			return nil, fserr.New(fserr.InvalidArgument, "the ACL entry %q is not of the form %s", text, form)
		}
		entries = append(entries, entry)
	}
	if entries == nil {
		return nil, fserr.New(fserr.InvalidArgument, "an ACL needs an entry of the form %s", form)
	}
	return entries, nil
}

func parseACLEntry(text string, withRights bool) (entry ACLEntry, ok bool) {
	text, entry.Default = strings.CutPrefix(text, "default:")
	kind, text, _ := strings.Cut(text, ":")
	entry.Name, text, _ = strings.Cut(text, ":")
	if entry.Kind = ACLKind(slices.Index(aclKinds, strings.ToLower(kind))); entry.Kind < 0 {
		return entry, false
	}
	if !withRights {
		return entry, text == ""
	}
	for entry.Rights = range fs.FileMode(8) {
		if text == rwx(entry.Rights) {
			return entry, true
		}
	}
	return entry, false
}

// ACL returns the whole access control list of name, and then any default one.
// A file that was never given one has three entries, which are its mode.
func (c *Client) ACL(ctx context.Context, name string) ([]ACLEntry, error) {
	return withPath(ctx, c, "getfacl", name, func(path string) (entries []ACLEntry, err error) {
		reply, err := rpc.GetACLStatus.Call(ctx, c.namenode, &hadooppb.PathRequest{Path: &path})
		if err != nil {
			return nil, err
		}
		for _, e := range acl.Load(reply.Status.GetPermission().GetBits(), reply.Status.GetEntries()).Entries() {
			entries = append(entries, ACLEntry{e.GetIsDefault(), ACLKind(e.GetKind()), e.GetName(), fs.FileMode(e.GetRights())})
		}
		return entries, nil
	})
}

// SetACL replaces the access list, the default list or both: those that entries
// name. An access list needs the owner, the group and the others. Here and in the
// calls below, the mask is worked out afresh unless entries give it.
func (c *Client) SetACL(ctx context.Context, name string, entries []ACLEntry) error {
	return c.editACL(ctx, rpc.SetACL, name, entries)
}

// ModifyACL adds entries, or changes their rights.
func (c *Client) ModifyACL(ctx context.Context, name string, entries []ACLEntry) error {
	return c.editACL(ctx, rpc.ModifyACLEntries, name, entries)
}

// RemoveACLEntries removes entries, whatever their rights.
func (c *Client) RemoveACLEntries(ctx context.Context, name string, entries []ACLEntry) error {
	return c.editACL(ctx, rpc.RemoveACLEntries, name, entries)
}

// RemoveDefaultACL removes a directory's default list.
func (c *Client) RemoveDefaultACL(ctx context.Context, name string) error {
	return c.editACL(ctx, rpc.RemoveDefaultACL, name, nil)
}

// RemoveACL leaves only the entries of the owner, the group and the others.
func (c *Client) RemoveACL(ctx context.Context, name string) error {
	return c.editACL(ctx, rpc.RemoveACL, name, nil)
}

func (c *Client) editACL(ctx context.Context, method ipc.Method[hadooppb.AclRequest, hadooppb.Empty], name string, entries []ACLEntry) error {
	return c.atPath(ctx, "setfacl", name, func(path string) error {
		request := &hadooppb.AclRequest{Path: &path}
		for _, e := range entries {
			request.Entries = append(request.Entries, e.proto())
		}
		_, err := method.Call(ctx, c.namenode, request)
		return err
	})
}
