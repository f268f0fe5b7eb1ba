package submit

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"strings"

	"gofs/client"
	"gofs/internal/wire/rpc"
	"gofs/proto/gofspb"
)

// maxSideFiles also ends the walk of a directory that links to itself.
const maxSideFiles = 50_000

// sideFiles gathers the files that go with a job.
type sideFiles struct {
	files       []*gofspb.SideFile
	size, walks int64
}

// readSideFiles reads what [Request.Files] names.
func readSideFiles(ctx context.Context, c *client.Client, names []string) ([]*gofspb.SideFile, error) {
	var all sideFiles
	for _, name := range names {
		source, alias, _ := strings.Cut(name, "#")
		fsys, root, err := locateSideFile(ctx, c, source)
		if err == nil {
			err = all.add(fsys, root, cmp.Or(alias, path.Base(root)))
		}
		if withPath, ok := errors.AsType[*fs.PathError](err); ok && withPath.Path == root {
			err = withPath.Err
		}
		if err != nil {
			return nil, fmt.Errorf("side file %s: %w", source, err)
		}
	}
	return all.files, nil
}

func locateSideFile(ctx context.Context, c *client.Client, source string) (fsys fs.FS, name string, err error) {
	switch {
	case source == "":
		return nil, "", errors.New("its path is empty")
	case !strings.HasPrefix(source, "hdfs://"):
		name, err = filepath.Abs(strings.TrimPrefix(source, "file:"))
		return os.DirFS("/"), strings.TrimPrefix(name, "/"), err
	case !path.IsAbs(c.Abs(source)):
		return nil, "", fmt.Errorf("it is not on %s", c.URL())
	}
	return c.FS(ctx), c.Abs(source)[1:], nil
}

// add takes a file, or all that is below a directory. It follows links.
func (s *sideFiles) add(fsys fs.FS, source, name string) error {
	info, err := fs.Stat(fsys, source)
	switch s.walks++; {
	case err != nil:
		return err
	case s.walks > maxSideFiles:
		return fmt.Errorf("a job may have %d side files", maxSideFiles)
	case info.IsDir():
		entries, err := fs.ReadDir(fsys, source)
		for _, entry := range entries {
			if err == nil {
				err = s.add(fsys, source+"/"+entry.Name(), name+"/"+entry.Name())
			}
		}
		return err
	case !info.Mode().IsRegular():
		return fmt.Errorf("/%s is neither a file nor a directory", source)
	}
	if s.size += info.Size(); s.size > rpc.MaxJobSize {
		return fmt.Errorf("a job's side files may take %d MiB", rpc.MaxJobSize>>20)
	}
	content, err := fs.ReadFile(fsys, source)
	s.files = append(s.files, &gofspb.SideFile{Name: name, Content: content, Executable: info.Mode()&0o111 != 0})
	return err
}
