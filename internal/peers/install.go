package peers

import (
	"context"
	"crypto/sha256"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
)

// HadoopVersion is the release of [HadoopJars].
const HadoopVersion = "3.5.0"

const copyDependencies = "org.apache.maven.plugins:maven-dependency-plugin:3.11.0:copy-dependencies"

// mavenTurn keeps goroutines from writing to Maven's repository at once.
var mavenTurn sync.Mutex

// Downloads returns the directory that keeps what was fetched for the next run.
func Downloads() (string, error) {
	cache, err := os.UserCacheDir()
	return filepath.Join(cache, "gofs-interop"), err
}

// HadoopJars returns a class path of Hadoop's shell, HDFS client and servers, of
// more artifacts, each GROUP:NAME:VERSION[:CLASSIFIER], and of all that they depend on.
func HadoopJars(ctx context.Context, more ...string) (classPath string, err error) {
	downloads, err := Downloads()
	if err != nil {
		return "", err
	}
	for _, name := range []string{"common", "hdfs-client", "hdfs"} {
		more = append(more, "org.apache.hadoop:hadoop-"+name+":"+HadoopVersion)
	}
	project := pom(more)
	jars := filepath.Join(downloads, fmt.Sprintf("jars-%.8x", sha256.Sum256(project)))
	mavenTurn.Lock()
	defer mavenTurn.Unlock()
	if !exists(jars) {
		err = fetchJars(ctx, project, jars)
	}
	return filepath.Join(jars, "*"), err
}

func pom(artifacts []string) []byte {
	text := []byte("<project><modelVersion>4.0.0</modelVersion>" +
		"<groupId>gofs</groupId><artifactId>interop</artifactId><version>1</version><dependencies>")
	tags := []string{"groupId", "artifactId", "version", "classifier"}
	for _, artifact := range artifacts {
		text = append(text, "<dependency>"...)
		for i, part := range strings.SplitN(artifact, ":", len(tags)) {
			text = fmt.Appendf(text, "<%[1]s>%[2]s</%[1]s>", tags[i], part)
		}
		text = append(text, "</dependency>"...)
	}
	return append(text, "</dependencies></project>"...)
}

// fetchJars makes the directory jars by a rename, so that it is whole or absent.
func fetchJars(ctx context.Context, project []byte, jars string) error {
	if err := os.MkdirAll(filepath.Dir(jars), 0o755); err != nil {
		return err
	}
	work, err := os.MkdirTemp(filepath.Dir(jars), "fetching-")
	if err != nil {
		return err
	}
	defer func() { _ = os.RemoveAll(work) }()
	if err := os.WriteFile(filepath.Join(work, "pom.xml"), project, 0o644); err != nil {
		return err
	}
	maven := exec.CommandContext(ctx, "mvn", "--batch-mode", "--quiet", "--strict-checksums",
		copyDependencies, "-DincludeScope=runtime", "-DoutputDirectory=jars")
	maven.Dir = work
	if _, err := Output(maven); err != nil {
		return err
	}
	// Another run may have been quicker.
	if err := os.Rename(filepath.Join(work, "jars"), jars); !exists(jars) {
		return err
	}
	return nil
}

// CompileJava compiles the .java files of sources into a new directory below
// parent, and returns classPath with that directory first.
func CompileJava(ctx context.Context, parent string, sources fs.FS, classPath string, options ...string) (string, error) {
	classes, err := os.MkdirTemp(parent, "classes")
	if err != nil {
		return "", err
	}
	if err := os.CopyFS(classes, sources); err != nil {
		return "", err
	}
	names, _ := fs.Glob(sources, "*.java") // fails only for a malformed pattern
	options = append(options, "-J-XX:TieredStopAtLevel=1", "-proc:none", "-d", ".", "-classpath", classPath)
	javac := exec.CommandContext(ctx, "javac", append(options, names...)...)
	javac.Dir = classes
	_, err = Output(javac)
	return classes + ":" + classPath, err
}

// InstallPython returns the directory of a python that has Spark and the stock
// clients. The root is that of gofs's sources.
func InstallPython(ctx context.Context, root string) (bin string, err error) {
	return Output(exec.CommandContext(ctx, filepath.Join(root, "scripts/install-clients.sh")))
}

func exists(name string) bool {
	_, err := os.Stat(name)
	return err == nil
}
