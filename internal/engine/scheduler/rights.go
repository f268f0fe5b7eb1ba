package scheduler

import (
	"cmp"
	"slices"
	"time"

	"gofs/internal/config"
	"gofs/internal/engine/staging"
	"gofs/internal/fserr"
	"gofs/internal/wire/auth"
	"gofs/proto/gofspb"
)

const (
	// maxShare bounds the weight of one user's running jobs.
	maxShare = 1 << 30
	// jobWeight stands for a job's connections, logs and timeline, and so lets a user run about 128.
	jobWeight = 8 << 20
	// itemWeight is about what a task, a piece, a holder or a setting costs beyond its text.
	itemWeight = 200
)

// superuser is the name in the node's credential. The owner of some directory
// would not do, since a trusted network can change that.
func (t *term) superuser() string { return t.fs.User() }

// attribute sets all that a submitter has no say in.
func (t *term) attribute(request *gofspb.SubmitJobRequest, submitter auth.Peer) {
	spec, grant := request.Spec, submitter.Grant
	spec.User, spec.Groups, spec.ByOwner = submitter.User, submitter.Groups, submitter.Rank >= auth.Owner
	spec.TokenId, spec.TokenIssuedMs, spec.TokenExpiresMs = cmp.Or(grant.ID, grant.Host), grant.IssuedMs, grant.ExpiresMs
	spec.StartMs, spec.Maps = time.Now().UnixMilli(), int32(len(request.Splits))
	spec.ShipsFiles = len(request.Program)+len(request.Files) > 0
	spec.OwnCode = !spec.Elsewhere && (spec.ShipsFiles || !slices.Contains(t.Builtins, spec.Name))
}

func (t *term) mayRunCode(user string, isOwner bool) bool {
	return isOwner || user == t.superuser() || t.Keys.IsCoder(user)
}

// permit says whether a job may start. Each term asks again, so that an old
// record that is put back brings no right that has ended since.
func (t *term) permit(spec *gofspb.JobSpec) error {
	switch {
	case spec.OwnCode && !t.mayRunCode(spec.User, spec.ByOwner):
		return fserr.New(fserr.Permission, "Permission denied: user %q may run only built-in jobs, with no side files; "+
			"for programs and streaming, the cluster's owner must run `gofs admin allow-code %s`", spec.User, spec.User)
	case time.Since(time.UnixMilli(spec.StartMs)) > staging.MaxDuration:
		return fserr.New(fserr.Permission, "the job is over %.0f days old", staging.MaxDuration.Hours()/24)
	}
	return nil
}

// weigh estimates the memory that a job holds while it runs.
func weigh(request *gofspb.SubmitJobRequest) int {
	spec := request.Spec
	weight := jobWeight + spec.SizeVT() + itemWeight*(len(spec.Settings)+config.Reduces.Get(spec.Settings))
	for _, split := range request.Splits {
		weight += split.SizeVT() + itemWeight*(1+len(split.Pieces)+len(split.Holders))
	}
	return weight
}

// checkShare keeps a user from filling the namenode's memory with jobs. The
// caller holds the term's mutex.
func (t *term) checkShare(spec *gofspb.JobSpec, weight int) error {
	for _, j := range t.running {
		if j.spec.User == spec.User {
			weight += j.weight
		}
	}
	if weight > maxShare && !spec.ByOwner {
		return fserr.New(fserr.InvalidArgument, "user %q has as many jobs, or input files in them, as one user may; wait for some to end", spec.User)
	}
	return nil
}
