// Package javajob runs a jar that was written for Hadoop, with Hadoop's own
// classes. The cluster is its file system, and its tasks are threads of one JVM
// on this host, under Hadoop's local runner.
package javajob

import (
	"archive/zip"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"time"

	"gofs/client"
)

// shutdownPatience is how long a JVM gets for its shutdown hooks.
const shutdownPatience = 5 * time.Second

// Program is a jar, with all that it takes to run it.
type Program struct {
	jar    string
	java   string
	hadoop []string // a class path
}

// Open checks a jar, and finds Java and Hadoop.
func Open(ctx context.Context, jar string) (*Program, error) {
	archive, err := zip.OpenReader(jar)
	if errors.Is(err, zip.ErrFormat) {
		return nil, fmt.Errorf("%s is not a jar, or is cut short", jar)
	} else if err != nil {
		return nil, err
	}
	_ = archive.Close() // it was only read
	p := &Program{jar: jar}
	if p.java, err = findJava(); err == nil {
		p.hadoop, err = findHadoop(ctx)
	}
	return p, err
}

// Options says how to run a [Program].
type Options struct {
	// Args start with the main class, unless the jar's manifest names one.
	Args []string
	// Site and Files lead to the same cluster.
	Site           *Site
	Files          *client.Client
	Stdin          io.Reader
	Stdout, Stderr io.Writer
}

// ExitError is a program's exit status, or 128 plus the signal that ended it.
type ExitError int

func (e ExitError) Error() string { return fmt.Sprint("the program exited with status ", int(e)) }

// Run runs the program until it or ctx ends, and then removes its scratch files.
func (p *Program) Run(ctx context.Context, o Options) (err error) {
	scratch, err := newScratch()
	if err != nil {
		return err
	}
	defer func() {
		if err := scratch.remove(context.WithoutCancel(ctx), o.Site, o.Files); err != nil {
			fmt.Fprintf(o.Stderr, "gofs: cleaning up after the job: %q\n", err)
		}
	}()
	cores := runtime.GOMAXPROCS(0)
	useLocalRunner(o.Site, scratch, cores)
	if err := o.Site.Write(scratch.conf()); err != nil {
		return err
	}

	fmt.Fprintf(o.Stderr, "gofs: Java jobs run in Hadoop's local runner, on this host's %d cores; their files are on %s\n",
		cores, o.Site.URL())
	java := p.command(ctx, scratch, o.Args)
	java.Env = append(java.Env, o.Site.TokenVariables(scratch.conf())...)
	java.Stdin, java.Stdout, java.Stderr = o.Stdin, o.Stdout, o.Stderr
	return exitError(java.Run())
}

func exitError(err error) error {
	if errors.Is(err, exec.ErrWaitDelay) { // it succeeded, and left a process that holds its output
		return nil
	}
	if failed, ok := errors.AsType[*exec.ExitError](err); ok {
		if status := failed.Sys().(syscall.WaitStatus); status.Signaled() {
			return ExitError(128 + status.Signal())
		}
		return ExitError(failed.ExitCode())
	}
	return err
}

func useLocalRunner(site *Site, scratch scratchDir, cores int) {
	site.Final = true
	site.Force(frameworkName, "local")
	// Code can still ask for YARN. This makes that fail at once, for want of a
	// class, where it would keep calling on a resource manager for many minutes.
	site.Force("yarn.ipc.rpc.class", "gofs has no YARN: leave mapreduce.framework.name unset")
	for _, name := range []string{
		"hadoop.tmp.dir", "mapreduce.cluster.local.dir", "mapreduce.jobtracker.staging.root.dir", "mapreduce.jobtracker.system.dir",
	} {
		site.Force(name, scratch.hadoop())
	}
	site.Suggest("mapreduce.local.map.tasks.maximum", strconv.Itoa(cores))
	site.Suggest("mapreduce.local.reduce.tasks.maximum", strconv.Itoa(cores))
	// Each reducer would take 70% of the heap that they all share.
	site.Suggest("mapreduce.reduce.shuffle.input.buffer.percent", fmt.Sprintf("%.4f", 0.7/float64(cores)))
	site.Suggest("mapreduce.client.completion.pollinterval", "100")
	site.Suggest("mapreduce.client.progressmonitor.pollinterval", "100")
}

func (p *Program) command(ctx context.Context, scratch scratchDir, args []string) *exec.Cmd {
	classPath := slices.Concat([]string{scratch.conf()}, p.hadoop, filepath.SplitList(os.Getenv("HADOOP_CLASSPATH")))
	java := exec.CommandContext(ctx, p.java, slices.Concat(
		[]string{"-XX:-UsePerfData", "-Djava.io.tmpdir=" + string(scratch)}, // the first would leave a directory in /tmp
		strings.Fields(os.Getenv("HADOOP_OPTS")+" "+os.Getenv("HADOOP_CLIENT_OPTS")),
		[]string{"-classpath", strings.Join(classPath, string(os.PathListSeparator)), "org.apache.hadoop.util.RunJar", p.jar},
		args)...)
	// The client class loader would put the jar's site files before ours.
	java.Env = append(os.Environ(), "HADOOP_CONF_DIR="+scratch.conf(), "HADOOP_USE_CLIENT_CLASSLOADER=false")
	java.Cancel = func() error { return java.Process.Signal(syscall.SIGTERM) }
	java.WaitDelay = shutdownPatience
	return java
}
