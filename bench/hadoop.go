package main

import (
	"context"
	"embed"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"time"

	"gofs/internal/config"
	"gofs/internal/peers"
	"gofs/internal/workload"
)

// docs/performance.md gives the reasons for these settings.
var (
	serverJava   = []string{"-XX:+UseParallelGC", "-XX:-UsePerfData", "-Xmn256m"}
	jobJava      = []string{"-XX:+UseParallelGC", "-XX:-UsePerfData", "-Xms2g", "-Xmx4g"}
	hdfsSettings = []string{
		"dfs.namenode.file.close.num-committed-allowed=1",
		"io.file.buffer.size=131072",
		"dfs.heartbeat.interval=1s",
		"dfs.namenode.redundancy.interval.seconds=1",
		"dfs.block.invalidate.limit=20000",
		"dfs.namenode.heartbeat.recheck-interval=86400000", // a frozen datanode is not dead
	}
	hdfsClientSettings = []string{"io.file.buffer.size=131072", "dfs.client-write-packet-size=262144"}
)

var (
	warmHDFS = side{name: "HDFS", java: true, start: startWarmHDFS}
	// quickHDFS starts sooner and in less memory.
	quickHDFS = side{name: "HDFS", start: func(ctx context.Context, t *turn, dir string) (cluster, error) {
		return startHDFS(ctx, t.lab, dir, peers.QuickJava)
	}}
	mapReduce = system[processes]{name: "MapReduce", java: true, start: startMapReduce}
	spark     = system[processes]{name: "Spark", java: true, start: startSpark}
)

type hdfsCluster struct {
	processes
	addr      string
	shellJava peers.Java
}

func startHDFS(ctx context.Context, l *lab, dir string, options []string) (cluster, error) {
	classPath, err := once(l.memos, "HDFS", func() (string, error) {
		l.versions = append(l.versions, "Hadoop "+peers.HadoopVersion)
		if err := l.noteVersion(exec.CommandContext(ctx, "java", "--version")); err != nil {
			return "", err
		}
		return peers.CompileHDFS(ctx, l.dir)
	})
	if err != nil {
		return nil, err
	}
	h, err := peers.StartHDFS(ctx, peers.Java{Parent: dir, ClassPath: classPath, Options: options}, datanodes, hdfsSettings...)
	if err != nil {
		return nil, err
	}
	return &hdfsCluster{h.Nodes, h.Addr, peers.Java{Parent: dir, ClassPath: classPath, Options: peers.QuickJava}}, nil
}

// startWarmHDFS gives Java time to compile the servers' common paths, which the
// first row's own warm-up would not.
func startWarmHDFS(ctx context.Context, t *turn, dir string) (cluster, error) {
	c, err := startHDFS(ctx, t.lab, dir, serverJava)
	if err != nil {
		return nil, err
	}
	// A visit of its own, to a system that is not yet the lab's.
	warming := &turn{lab: t.lab, share: t.lab.scale * warmUpShare, memos: map[string]any{"HDFS": c}}
	for start := time.Now(); err == nil && time.Since(start) < 8*t.lab.warmUp; {
		for _, calls := range []workload.Calls{workload.Mkdir, workload.Rename, workload.Delete, workload.WriteSmall[workload.FS]} {
			if err == nil {
				_, err = calling(side{name: "HDFS"}, stockDriver, manyCallers, calls, mutations).round(ctx, warming)
			}
		}
	}
	if err = errors.Join(err, warming.end(ctx)); err != nil {
		return nil, errors.Join(err, c.stop())
	}
	return c, nil
}

func (h *hdfsCluster) locate(context.Context) (config.Cluster, error) {
	return config.Cluster{Addrs: []string{h.addr}}, nil
}

// shell is what "hadoop fs" runs, without the script around it.
func (h *hdfsCluster) shell(ctx context.Context, args ...string) (*exec.Cmd, error) {
	words := []string{"org.apache.hadoop.fs.FsShell", "-fs", "hdfs://" + h.addr}
	for _, setting := range hdfsClientSettings {
		words = append(words, "-D", setting)
	}
	cmd, err := h.shellJava.Command(ctx, append(words, args...)...)
	if err != nil {
		return nil, err
	}
	// The shell insists on this file.
	return cmd, os.WriteFile(filepath.Join(cmd.Dir, "core-site.xml"), []byte("<configuration/>"), 0o644)
}

//go:embed Jobs.java
var jobsSource embed.FS

// streamingVersion is that of Hadoop Streaming's own few classes.
const streamingVersion = "3.4.2"

func startMapReduce(ctx context.Context, _ *turn, dir string) (processes, error) {
	jars, err := peers.HadoopJars(ctx,
		"org.apache.hadoop:hadoop-mapreduce-client-common:"+peers.HadoopVersion,
		"org.apache.hadoop:hadoop-streaming:"+streamingVersion)
	if err != nil {
		return nil, err
	}
	classPath, err := peers.CompileJava(ctx, dir, jobsSource, jars)
	if err != nil {
		return nil, err
	}
	java := peers.Java{Parent: dir, ClassPath: classPath, Options: jobJava}
	runner, err := java.Start(append([]string{"Jobs"}, hdfsClientSettings...)...)
	return processes{runner}, err
}

//go:embed jobs.py
var sparkSource string

func startSpark(ctx context.Context, t *turn, dir string) (processes, error) {
	bin, err := peers.InstallPython(ctx, ".")
	if err != nil {
		return nil, err
	}
	python := filepath.Join(bin, "python")
	if err := t.lab.noteVersion(exec.CommandContext(ctx, python, "-c", "import pyspark; print('Spark', pyspark.__version__)")); err != nil {
		return nil, err
	}
	settings := []string{
		fmt.Sprintf("spark.master=local[%d]", runtime.NumCPU()),
		fmt.Sprint("spark.sql.shuffle.partitions=", runtime.NumCPU()),
		"spark.driver.memory=6g", "spark.driver.extraJavaOptions=-XX:+UseParallelGC -XX:-UsePerfData -Djava.io.tmpdir=" + dir,
		"spark.local.dir=" + dir, "spark.ui.enabled=false", "spark.ui.showConsoleProgress=false", "spark.log.level=WARN",
		"spark.hadoop.mapreduce.fileoutputcommitter.algorithm.version=2",
		"spark.network.timeout=2d", "spark.executor.heartbeatInterval=1d", // it is frozen between turns
	}
	for _, setting := range hdfsClientSettings {
		settings = append(settings, "spark.hadoop."+setting)
	}
	cmd := exec.Command(python, append([]string{"-c", sparkSource}, settings...)...)
	cmd.Dir, cmd.Env = dir, append(peers.Environ(), "PATH="+bin+":"+os.Getenv("PATH"), "SPARK_LOCAL_IP=127.0.0.1", "TMPDIR="+dir)
	runner, err := peers.Start(cmd)
	return processes{runner}, err
}

// askRunner has Jobs.java or jobs.py run a job.
func askRunner(ctx context.Context, runner *peers.Process, words ...string) error {
	answer, err := runner.Ask(ctx, strings.Join(words, "\t"))
	if err == nil && answer != "done" {
		return runner.Explain(fmt.Errorf("answered %q", answer))
	}
	return err
}
