//go:build interop

package interop

import (
	"bufio"
	"context"
	"fmt"
	"io"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"syscall"
	"testing"

	"gofs/e2e/harness"
	"gofs/internal/peers"
)

var installClients = sync.OnceValues(func() (string, error) { return peers.InstallPython(context.Background(), "..") })

// installed returns the path of a client's program.
func installed(t *testing.T, name string) string {
	t.Helper()
	dir, err := installClients()
	check(t, err)
	return filepath.Join(dir, name)
}

// viaEnv returns a command that knows of m's cluster only what "gofs env" tells it.
// Hadoop's launcher would put HADOOP_CONF_DIR on the class path; here the shell does.
func viaEnv(m *harness.Machine, program string, args ...string) *exec.Cmd {
	const script = `exports=$("$0" env) && eval "$exports" && CLASSPATH=$HADOOP_CONF_DIR:$CLASSPATH exec "$@"`
	return m.With("LC_ALL=C.UTF-8", "JAVA_TOOL_OPTIONS="+strings.Join(peers.QuickJava, " ")).
		Tool("sh", append([]string{"-c", script, m.Program, program}, args...)...)
}

// stockClasses holds the classes of testdata/clients, which are built once, for Hadoop 2.
var stockClasses struct {
	sync.Mutex
	dir string
}

func stockJars(m *harness.Machine, version string) (classPath string) {
	_, jars := withHadoop(m, version)
	return filepath.Join(jars, "*")
}

// stockJava returns a command that runs a class of testdata/clients on one version of Hadoop.
func stockJava(t *testing.T, m *harness.Machine, version string, args ...string) *exec.Cmd {
	t.Helper()
	stockClasses.Lock()
	defer stockClasses.Unlock()
	if stockClasses.dir == "" {
		stockClasses.dir = filepath.SplitList(compileJava(t, "clients", stockJars(m, hadoop2), "--release", "17"))[0]
	}
	m, jars := withHadoop(m, version)
	return viaEnv(m.With("CLASSPATH="+stockClasses.dir+":"+filepath.Join(jars, "*")), "java", args...)
}

func pythonScript(t *testing.T, name string) string {
	t.Helper()
	path, err := filepath.Abs(filepath.Join("testdata/python", name))
	check(t, err)
	return path
}

// dialogue is a client in the background that talks in lines.
type dialogue struct {
	t     *testing.T
	cmd   *exec.Cmd
	input io.WriteCloser
	lines *bufio.Reader
}

// converse starts cmd. The test's end kills it with its children, and shows its
// standard error after a failure.
func converse(t *testing.T, cmd *exec.Cmd) *dialogue {
	t.Helper()
	input, err := cmd.StdinPipe()
	check(t, err)
	output, err := cmd.StdoutPipe()
	check(t, err)
	var stderr strings.Builder
	cmd.Stderr, cmd.SysProcAttr = &stderr, &syscall.SysProcAttr{Setpgid: true}
	cmd.Cancel = func() error { return syscall.Kill(-cmd.Process.Pid, syscall.SIGKILL) }
	check(t, cmd.Start())
	t.Cleanup(func() {
		if cmd.ProcessState == nil {
			_ = cmd.Cancel() // it may have ended
			_ = cmd.Wait()
		}
		if log := stderr.String(); t.Failed() {
			t.Logf("the client's standard error ends:\n%s", log[max(0, len(log)-16000):])
		}
	})
	return &dialogue{t, cmd, input, bufio.NewReader(output)}
}

func (d *dialogue) say(line string) { fmt.Fprintln(d.input, line) }

func (d *dialogue) hear() string {
	d.t.Helper()
	line, err := d.lines.ReadString('\n')
	if err != nil {
		d.t.Fatalf("the client ended or hung: %v", err)
	}
	return strings.TrimSuffix(line, "\n")
}

// finish ends the client's input, and expects it to succeed.
func (d *dialogue) finish() {
	d.t.Helper()
	check(d.t, d.input.Close())
	check(d.t, d.cmd.Wait())
}
