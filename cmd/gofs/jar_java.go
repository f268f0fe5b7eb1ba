package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"gofs/internal/config"
	"gofs/internal/engine/submit"
	"gofs/internal/javajob"
)

func runJava(ctx context.Context, jar string, args []string, stdout, stderr io.Writer) error {
	program, err := javajob.Open(ctx, jar)
	if err != nil {
		return err
	}
	settings, err := config.Load()
	if err != nil {
		return err
	}
	files, cluster, err := reach(ctx, settings, clusterNamedIn(args))
	if err != nil {
		return err
	}
	defer func() { _ = files.Close() }() // it writes no file
	site, err := javajob.NewSite(ctx, cluster, settings)
	if err == nil {
		err = site.Barred
	}
	if err != nil {
		return err
	}
	request := submit.Request{Name: filepath.Base(jar), Settings: settings}
	err = submit.Track(ctx, cluster, request, func(ctx context.Context, id string, log io.Writer) error {
		fmt.Fprintln(stderr, "Running job:", id)
		return program.Run(ctx, javajob.Options{
			Args: args, Site: site, Files: files, Stdin: os.Stdin, Stdout: stdout, Stderr: io.MultiWriter(stderr, log),
		})
	})
	if status, exited := errors.AsType[javajob.ExitError](err); exited && ctx.Err() == nil {
		return exitStatus(status)
	}
	return err
}

// clusterNamedIn returns the cluster that -fs or a full path names, or "". The
// rest of a Java program's arguments are its own business.
func clusterNamedIn(args []string) string {
	if i := slices.Index(args, "-fs"); i >= 0 && i+1 < len(args) {
		return args[i+1]
	}
	if i := slices.IndexFunc(args, func(arg string) bool { return strings.HasPrefix(arg, "hdfs://") }); i >= 0 {
		return args[i]
	}
	return ""
}

func fetchHadoop(ctx context.Context, args []string, stderr io.Writer) error {
	version := javajob.DefaultVersion
	if len(args) > 0 {
		version = strings.Join(args, " ")
	}
	dir, err := javajob.Fetch(ctx, version, stderr)
	if err == nil {
		fmt.Fprintln(stderr, "Hadoop's jars are in", dir)
	}
	return err
}
