package scheduler

import (
	"io/fs"
	"path"
	"strings"

	"gofs/internal/config"
	"gofs/internal/fserr"
	"gofs/internal/wire/rpc"
	"gofs/proto/gofspb"
)

const (
	maxIDLength   = 64
	maxNameLength = 1000
	// maxOutputLength is more than any path that the namenode takes.
	maxOutputLength = 32 << 10
)

func validate(request *gofspb.SubmitJobRequest) error {
	spec := request.Spec
	if err := checkID(spec.GetId()); err != nil {
		return err
	}
	if _, err := (config.Config{}).Merge(spec.Settings); err != nil {
		return fserr.New(fserr.InvalidArgument, "%v", err)
	}
	if name := summarize(spec).Name; len(name) > maxNameLength {
		return fserr.New(fserr.InvalidArgument, "the job's name %.40q... is over %d bytes long", name, maxNameLength)
	}
	switch {
	case len(spec.Output) > maxOutputLength:
		return fserr.New(fserr.InvalidPath, "the output %.40q... is over %d bytes long", spec.Output, maxOutputLength)
	case len(request.Splits) > rpc.MaxMaps:
		return fserr.New(fserr.InvalidArgument, "a job may have %d splits", rpc.MaxMaps)
	case spec.Elsewhere && len(request.Splits)+len(request.Program)+len(request.Files) > 0:
		return fserr.New(fserr.InvalidArgument, "a job that runs elsewhere brings no splits or files")
	case spec.Elsewhere:
		return nil
	}
	if err := checkOutput(spec); err != nil {
		return err
	}
	if (spec.Platform == "") != (len(request.Program) == 0) {
		return fserr.New(fserr.InvalidArgument, "a job's program and its platform go together")
	}
	for _, split := range request.Splits {
		if len(split.Pieces) == 0 {
			return fserr.New(fserr.InvalidArgument, "a split has no input")
		}
	}
	return checkSideFiles(request.Files)
}

// checkID makes sure that an ID is safe as the name of a file.
func checkID(id string) error {
	if id == "" || len(id) > maxIDLength || strings.Trim(id, "abcdefghijklmnopqrstuvwxyz0123456789_") != "" {
		return fserr.New(fserr.InvalidArgument, "%.80q is not the ID of a job", id)
	}
	return nil
}

func checkOutput(spec *gofspb.JobSpec) error {
	switch {
	case !path.IsAbs(spec.Output) || path.Clean(spec.Output) != spec.Output:
		return fserr.New(fserr.InvalidPath, "the output %q is not a clean, absolute path", spec.Output)
	case strings.Contains(spec.Output, ":"): // the namenode would object only when the work is done
		return fserr.New(fserr.InvalidPath, "the output %q cannot have a colon in its name", spec.Output)
	case strings.ContainsAny(spec.PartPrefix+spec.PartSuffix, "/:"):
		return fserr.New(fserr.InvalidPath, "%q cannot name a part file", spec.PartPrefix+"00000"+spec.PartSuffix)
	}
	return nil
}

// checkSideFiles makes sure that they all fit into one directory, and stay there.
func checkSideFiles(files []*gofspb.SideFile) error {
	taken := map[string]bool{}
	for _, file := range files {
		if !fs.ValidPath(strings.ToValidUTF8(file.Name, "?")) || file.Name == "." {
			return fserr.New(fserr.InvalidPath, "%q cannot name a side file", file.Name)
		}
		if taken[file.Name] {
			return errSameName(file.Name)
		}
		taken[file.Name] = true
	}
	for _, file := range files {
		for dir := path.Dir(file.Name); dir != "."; dir = path.Dir(dir) {
			if taken[dir] {
				return errSameName(dir)
			}
		}
	}
	return nil
}

func errSameName(name string) error {
	return fserr.New(fserr.InvalidArgument, "two side files are named %q; give one another name, as in FILE#NAME", name)
}
