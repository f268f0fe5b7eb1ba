package peers

import (
	"context"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
)

// QuickJava suits runs that are too short to repay the optimizing compiler.
var QuickJava = []string{"-XX:TieredStopAtLevel=1", "-XX:+UseSerialGC", "-XX:-UsePerfData", "-Xmx1g"}

const log4j = `log4j.rootLogger=WARN,console
log4j.appender.console=org.apache.log4j.ConsoleAppender
log4j.appender.console.target=System.err
log4j.appender.console.layout=org.apache.log4j.PatternLayout
log4j.appender.console.layout.ConversionPattern=%d{ISO8601} %p %c{2}: %m%n
log4j.logger.org.apache.hadoop.util.NativeCodeLoader=ERROR
`

// Java says how to run a class.
type Java struct {
	// Parent gets a new working directory for each run, which is first on its class path.
	Parent    string
	ClassPath string
	// Options are the virtual machine's.
	Options []string
}

// Command returns a command that runs a class with arguments, and logs only warnings.
func (j Java) Command(ctx context.Context, args ...string) (*exec.Cmd, error) {
	dir, err := os.MkdirTemp(j.Parent, "jvm")
	if err != nil {
		return nil, err
	}
	options := []string{"-Djava.net.preferIPv4Stack=true", "-Djava.io.tmpdir=" + dir, "-classpath", dir + ":" + j.ClassPath}
	cmd := exec.CommandContext(ctx, "java", slices.Concat(j.Options, options, args)...)
	cmd.Dir, cmd.Env = dir, append(Environ(), "TZ=UTC", "LC_ALL=C.UTF-8")
	return cmd, os.WriteFile(filepath.Join(dir, "log4j.properties"), []byte(log4j), 0o644)
}

// Start runs a class in the background. The caller must stop it.
func (j Java) Start(args ...string) (*Process, error) {
	cmd, err := j.Command(context.Background(), args...)
	if err != nil {
		return nil, err
	}
	return Start(cmd)
}
