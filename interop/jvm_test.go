//go:build interop

package interop

import (
	"os"
	"path/filepath"
	"testing"

	"gofs/internal/peers"
)

// hadoopJars returns the class path of Hadoop 3 and more artifacts.
func hadoopJars(t *testing.T, more ...string) string {
	t.Helper()
	classPath, err := peers.HadoopJars(t.Context(), more...)
	check(t, err)
	return classPath
}

// compileJava compiles the sources in a directory of testdata, and returns
// classPath with their classes first.
func compileJava(t *testing.T, dir, classPath string, options ...string) string {
	t.Helper()
	classPath, err := peers.CompileJava(t.Context(), caches, os.DirFS(filepath.Join("testdata", dir)), classPath, options...)
	check(t, err)
	return classPath
}

func quickJava(classPath string) peers.Java {
	return peers.Java{Parent: caches, ClassPath: classPath, Options: peers.QuickJava}
}

// jvm is a Java program in the background, whose errors fail the test.
type jvm struct{ process *peers.Process }

// startJVM runs a class. The caller must stop it.
func startJVM(t *testing.T, classPath string, args ...string) *jvm {
	t.Helper()
	process, err := quickJava(classPath).Start(args...)
	check(t, err)
	return &jvm{process}
}

func expectReady(t *testing.T, j *jvm) {
	t.Helper()
	check(t, j.process.AwaitReady(t.Context()))
}

func (j *jvm) readLine(t *testing.T) string {
	t.Helper()
	line, err := j.process.ReadLine(t.Context())
	check(t, err)
	return line
}

// ask sends a line, and returns the next that the program prints.
func (j *jvm) ask(t *testing.T, line string) string {
	t.Helper()
	answer, err := j.process.Ask(t.Context(), line)
	check(t, err)
	return answer
}

func (j *jvm) stop() { j.process.Stop() }
