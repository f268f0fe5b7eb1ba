package audit

import (
	"context"
	"errors"
	"fmt"
	"strconv"
	"strings"

	"gofs/internal/fserr"
	"gofs/internal/wire/auth"
	"gofs/proto/gofspb"
	"gofs/proto/hadooppb"
)

// ResultOf returns the result that an error, or nil, stands for.
func ResultOf(err error) Result {
	if err == nil {
		return OK
	}
	switch kind := fserr.KindOf(err); {
	case kind == fserr.Permission, kind == fserr.BadToken, kind == fserr.Busy:
		return Refused
	case kind == fserr.Standby, errors.Is(err, context.Canceled):
		return Unknown
	default:
		return Failed
	}
}

// Describe adds a call's paths and arguments to the event. Either message may be
// nil. Arguments are picked by name, so that no secret, setting or attribute's
// value can get in by being added to a message.
func (e *Event) Describe(request, reply any) {
	if r, ok := request.(interface{ GetPath() string }); ok {
		e.Paths = []string{r.GetPath()}
	}
	e.describeFiles(request)
	e.describeCluster(request)
	switch r := reply.(type) {
	case *gofspb.TokenReply:
		if claims := r.GetClaims(); claims != nil {
			e.note("issued", auth.FormatID(claims.Id))
		}
	case *hadooppb.BoolReply:
		switch request.(type) { // for the others false means "not yet", or is no verdict
		case *hadooppb.RenameRequest, *hadooppb.DeleteRequest, *hadooppb.SetReplicationRequest:
			if e.Result == OK && !r.GetResult() {
				e.Result = Unchanged
			}
		}
	}
}

func (e *Event) note(name, value string) { e.Details = append(e.Details, Detail{name, value}) }

func (e *Event) noteNumber(name string, value int64) { e.note(name, strconv.FormatInt(value, 10)) }

func (e *Event) noteFlag(name string, set bool) {
	if set {
		e.note(name, "true")
	}
}

func (e *Event) describeFiles(request any) {
	switch r := request.(type) {
	case *hadooppb.CreateRequest:
		e.noteFlag("overwrite", r.GetFlags()&uint32(hadooppb.WriteFlag_FLAG_OVERWRITE) != 0)
	case *gofspb.BeginUploadRequest:
		e.Paths = []string{r.Create.GetPath()}
	case *gofspb.PublishUploadRequest:
		e.Paths = []string{r.Complete.GetPath()}
		e.noteFlag("overwrite", r.Overwrite)
	case *hadooppb.RenameRequest:
		e.Paths = []string{r.GetSource(), r.GetTarget()}
	case *hadooppb.Rename2Request:
		e.Paths = []string{r.GetSource(), r.GetTarget()}
		e.noteFlag("overwrite", r.GetOverwrite())
	case *hadooppb.ConcatRequest:
		e.Paths = append([]string{r.GetTarget()}, r.Sources...)
	case *hadooppb.DeleteRequest:
		e.noteFlag("recursive", r.GetRecursive())
	case *hadooppb.TruncateRequest:
		e.noteNumber("length", r.GetLength())
	case *hadooppb.SetPermissionRequest:
		e.note("mode", fmt.Sprintf("%04o", r.Permission.GetBits()))
	case *hadooppb.SetOwnerRequest:
		e.note("owner", r.GetOwner())
		e.note("group", r.GetGroup())
	case *hadooppb.SetReplicationRequest:
		e.noteNumber("replication", int64(r.GetReplication()))
	case *hadooppb.SetQuotaRequest:
		if r.GetNames() != hadooppb.KeepQuota {
			e.noteNumber("name_quota", r.GetNames())
		}
		if r.GetSpace() != hadooppb.KeepQuota {
			e.noteNumber("space_quota", r.GetSpace())
		}
	case *hadooppb.AclRequest:
		entries := make([]string, len(r.Entries))
		for i, entry := range r.Entries {
			entries[i] = entry.Text()
		}
		e.note("acl", strings.Join(entries, ","))
	case *hadooppb.XattrRequest:
		e.note("attribute", r.Xattr.FullName())
	}
}

func (e *Event) describeCluster(request any) {
	switch r := request.(type) {
	case *hadooppb.SafeModeRequest:
		e.note("action", strings.ToLower(r.GetAction().String()))
	case *gofspb.DatanodeChange:
		e.note("action", strings.ToLower(r.Action.String()))
		e.note("node", r.Id)
	case *gofspb.Namenode:
		e.note("node", r.Id)
		e.note("address", r.Address)
		e.noteFlag("voter", r.Voter)
	case *gofspb.TokenRequest:
		e.note("kind", strings.ToLower(r.Kind.String()))
		e.note("holder", r.User)
		e.note("groups", strings.Join(r.Groups, ","))
		e.noteNumber("life_ms", r.LifeMs)
	case *gofspb.RevokeRequest:
		e.note("revoked", auth.FormatID(r.Id))
	case *gofspb.PolicyChange:
		e.noteFlag("remove", r.Remove)
		e.note("network", r.GetNetwork().GetPrefix())
		e.noteFlag("trusted", r.GetNetwork().GetTrusted())
		e.note("coder", r.GetCoder())
	case *gofspb.CertificateRequest:
		e.note("names", strings.Join(r.Names, ","))
		e.noteFlag("namenode", r.Namenode)
	case *gofspb.SubmitJobRequest:
		e.Paths = []string{r.Spec.GetOutput()}
		e.note("job", r.Spec.GetId())
		e.note("name", r.Spec.GetName())
		e.noteFlag("ships_files", len(r.Program)+len(r.Files) > 0)
	case *gofspb.JobPart:
		e.note("job", r.Id)
	case *gofspb.JobRequest:
		e.note("job", r.Id)
	}
}
