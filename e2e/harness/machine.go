package harness

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"
)

const (
	// commandTimeout turns a hang into a failure of the test that met it.
	commandTimeout = 3 * time.Minute
	// pipeTimeout is how long a command's output may stay open after it has ended.
	pipeTimeout = 20 * time.Second
)

// Machine is a user's machine on which gofs has never run. Its local cluster is
// stopped when the test ends, and a race or panic in any process fails the test.
type Machine struct {
	// Program is the gofs to run.
	Program string
	// Home is GOFS_HOME, and Dir the commands' working directory.
	Home, Dir string

	t   testing.TB
	env []string
	// namespace is the network namespace that commands run in, if not the test's own.
	namespace string
}

// New returns a fresh machine.
func New(t testing.TB) *Machine {
	root := t.TempDir()
	m := &Machine{Program: Program(), Home: filepath.Join(root, "home"), Dir: t.TempDir(), t: t}
	m.env = slices.DeleteFunc(os.Environ(), func(pair string) bool {
		return strings.HasPrefix(pair, "GOFS_") || strings.HasPrefix(pair, "HADOOP_")
	})
	raceLog := filepath.Join(root, "race")
	m.env = append(m.env, "GOFS_HOME="+m.Home, "GOFS_FREE_PORTS=1", "GORACE=atexit_sleep_ms=0 log_path="+raceLog)
	t.Cleanup(func() {
		if stopped := m.Run("stop"); stopped.Code != 0 {
			t.Error(stopped)
		}
		m.reviewLogs(raceLog+".*", filepath.Join(m.Home, "logs", "*"))
	})
	return m
}

func (m *Machine) reviewLogs(patterns ...string) {
	for _, pattern := range patterns {
		paths, _ := filepath.Glob(pattern) // fails only for a malformed pattern
		for _, path := range paths {
			data, err := os.ReadFile(path)
			log := string(data)
			if err != nil || strings.Contains(log, "DATA RACE") || strings.Contains(log, "goroutine ") {
				m.t.Errorf("%s: %v\n%s", path, err, log)
			} else if m.t.Failed() && log != "" {
				m.t.Logf("%s:\n%s", path, log)
			}
		}
	}
}

// With returns the same machine with more environment variables, as NAME=value.
func (m *Machine) With(env ...string) *Machine {
	changed := *m
	changed.env = slices.Concat(m.env, env)
	return &changed
}

// WriteFile makes a local file in Dir.
func (m *Machine) WriteFile(name, content string) {
	m.t.Helper()
	if err := os.WriteFile(filepath.Join(m.Dir, name), []byte(content), 0o644); err != nil {
		m.t.Fatal(err)
	}
}

// Command returns a gofs command that has not been started.
func (m *Machine) Command(args ...string) *exec.Cmd { return m.Tool(m.Program, args...) }

// Tool is Command for another program.
func (m *Machine) Tool(program string, args ...string) *exec.Cmd {
	// Not the test's own context, which has ended by the time the cluster is stopped.
	ctx, cancel := context.WithTimeout(context.Background(), commandTimeout)
	m.t.Cleanup(cancel)
	if m.namespace != "" {
		program, args = "ip", slices.Concat([]string{"netns", "exec", m.namespace, program}, args)
	}
	cmd := exec.CommandContext(ctx, program, args...)
	cmd.Dir, cmd.Env, cmd.WaitDelay = m.Dir, m.env, pipeTimeout
	return cmd
}

// Shell returns a command line that has not been started, in which gofs is the program.
func (m *Machine) Shell(line string) *exec.Cmd {
	return m.With("PATH="+filepath.Dir(m.Program)+":"+os.Getenv("PATH")).Tool("sh", "-ec", line)
}

// Run runs gofs, which may fail. It may be called from any goroutine.
func (m *Machine) Run(args ...string) Result { return m.Finish(m.Command(args...)) }

// Must runs gofs, and ends the test unless it succeeds.
func (m *Machine) Must(args ...string) Result {
	m.t.Helper()
	return m.MustFinish(m.Command(args...))
}

// MustFail runs gofs, and expects it to fail with a message that holds reason.
func (m *Machine) MustFail(reason string, args ...string) {
	m.t.Helper()
	if result := m.Run(args...); result.Code <= 0 || !strings.Contains(result.Stderr, reason) {
		m.t.Errorf("expected a failure with %q, but got %s", reason, result)
	}
}

// Finish runs a command and gathers its output.
func (m *Machine) Finish(cmd *exec.Cmd) Result {
	var stdout, stderr strings.Builder
	cmd.Stdout, cmd.Stderr = &stdout, &stderr
	err := cmd.Run()
	result := Result{Args: cmd.Args, Stdout: stdout.String(), Stderr: stderr.String(), Code: cmd.ProcessState.ExitCode()}
	if err != nil && result.Code <= 0 {
		m.t.Errorf("%v: %s", err, result)
	}
	return result
}

// MustFinish is Finish, and ends the test unless the command succeeds.
func (m *Machine) MustFinish(cmd *exec.Cmd) Result {
	m.t.Helper()
	result := m.Finish(cmd)
	if result.Code != 0 {
		m.t.Fatal(result)
	}
	return result
}

// Result is what a command did.
type Result struct {
	Args           []string
	Stdout, Stderr string
	Code           int
}

func (r Result) String() string {
	return fmt.Sprintf("%q: exit status %d\nstdout: %.2000s\nstderr: %.4000s", r.Args, r.Code, r.Stdout, r.Stderr)
}
