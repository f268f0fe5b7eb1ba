package e2e

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"syscall"
	"testing"

	"gofs/e2e/harness"
	"gofs/internal/testcluster/wait"
)

// gate is a mapper or reducer that copies its input. It notes its process in the
// directory that it is given, and waits there for a file named like its role.
const gate = `#!/bin/sh
echo "at the gate" >&2
touch "$1/$2.$$"
while [ ! -e "$1/$2" ]; do sleep 0.05; done
exec cat
`

// gatedJob is a run of "gofs jar" whose tasks wait until they are let through.
type gatedJob struct {
	t      *testing.T
	dir    string
	cmd    *exec.Cmd
	stderr strings.Builder
}

// openDir returns a directory in which tasks can write, whichever account they have.
func openDir(t *testing.T) string {
	t.Helper()
	dir := t.TempDir()
	check(t, errors.Join(os.Chmod(filepath.Dir(dir), 0o711), os.Chmod(dir, 0o777)))
	return dir
}

func startGated(t *testing.T, m *harness.Machine, output string) *gatedJob {
	t.Helper()
	check(t, os.WriteFile(filepath.Join(m.Dir, "gate"), []byte(gate), 0o755))
	j := &gatedJob{t: t, dir: openDir(t)}
	j.cmd = m.Command("jar", "streaming", "-D", "mapreduce.input.fileinputformat.split.maxsize=100", "-files", "gate",
		"-input", "/in", "-output", output, "-mapper", "./gate "+j.dir+" map", "-reducer", "./gate "+j.dir+" reduce")
	j.cmd.Stderr = &j.stderr
	check(t, j.cmd.Start())
	return j
}

// reach waits until a task is at the gate, and returns its process.
func (j *gatedJob) reach(role string) (pid int) {
	wait.Until(j.t, "a task is at the gate", func() bool {
		waiting, _ := filepath.Glob(filepath.Join(j.dir, role+".*"))
		for _, name := range waiting {
			pid, _ = strconv.Atoi(filepath.Ext(name)[1:])
		}
		return pid != 0
	})
	return pid
}

func (j *gatedJob) open(role string) {
	check(j.t, os.WriteFile(filepath.Join(j.dir, role), nil, 0o600))
}

func (j *gatedJob) wantExit(code int, phrase string) {
	j.t.Helper()
	if err := j.cmd.Wait(); j.cmd.ProcessState.ExitCode() != code || !strings.Contains(j.stderr.String(), phrase) {
		j.t.Fatalf("the job ended with %v, want status %d and %q:\n%s", err, code, phrase, &j.stderr)
	}
}

// awaitEnd counts a process as gone even if init is slow to reap it.
func awaitEnd(t *testing.T, pid int) {
	t.Helper()
	wait.Until(t, "the task's process has ended", func() bool {
		stat, err := os.ReadFile(fmt.Sprintf("/proc/%d/stat", pid))
		return syscall.Kill(pid, 0) != nil || err == nil && strings.Contains(string(stat), ") Z ")
	})
}

func numberedLines() string {
	var lines strings.Builder
	for i := range 40 {
		fmt.Fprintf(&lines, "%03d\tline\n", i)
	}
	return lines.String()
}

// runningJob waits until a job is listed, and returns its ID.
func runningJob(t *testing.T, m *harness.Machine) (id string) {
	t.Helper()
	wait.Until(t, "a job is listed", func() bool {
		id = regexp.MustCompile(`job_\w+`).FindString(m.Must("job", "-list").Stdout)
		return id != ""
	})
	return id
}

func TestAJobSurvivesTheDeathOfADatanodeAndOfTheLeader(t *testing.T) {
	t.Parallel()
	m := harness.New(t)
	m.Must("start", "--namenodes", "3", "--datanodes", "2")
	putFile(m, "/in", numberedLines())
	j := startGated(t, m, "/out")
	mapper := j.reach("map")
	m.Kill(m.Leader())
	awaitEnd(t, mapper)
	j.open("map")
	j.reach("reduce")
	m.Kill(m.Status().Datanodes[0])
	j.open("reduce")
	j.wantExit(0, "Map input records=40\n")
	expectFile(t, m, "/out/part-00000", numberedLines())
	m.Must("start") // the dead worker may have left files outside the test's directories
}

func TestJobsOfALoneNodeAreResumedInspectedAndKilled(t *testing.T) {
	t.Parallel()
	m := harness.New(t)
	putFile(m, "/in", numberedLines())
	j := startGated(t, m, "/out")
	mapper, id := j.reach("map"), runningJob(t, m)
	wait.Until(t, "the log shows the running task", func() bool {
		return strings.Contains(m.Must("job", "-logs", id).Stdout, "at the gate")
	})
	m.Kill(m.Leader())
	awaitEnd(t, mapper)
	j.open("map")
	j.open("reduce")
	m.Must("start")
	j.wantExit(0, "completed successfully")
	expectFile(t, m, "/out/part-00000", numberedLines())
	expectText(t, m.Must("job", "-status", id).Stdout, "Job state: SUCCEEDED")
	m.MustFail("already succeeded", "job", "-kill", id)
	m.MustFail("Could not find job", "job", "-status", "job_1")

	j = startGated(t, m, "/killed")
	mapper = j.reach("map")
	m.Must("job", "-kill", runningJob(t, m))
	j.wantExit(1, "was killed")
	awaitEnd(t, mapper)

	j = startGated(t, m, "/killed")
	mapper = j.reach("map")
	check(t, j.cmd.Process.Signal(syscall.SIGINT))
	j.wantExit(130, "was killed")
	awaitEnd(t, mapper)
	m.MustFail("No such file", "-ls", "/killed")
	if list := m.Must("job", "-list", "all").Stdout; !strings.HasPrefix(list, "Total jobs:3\n") || strings.Count(list, "KILLED") != 2 {
		t.Errorf("the list is\n%s", list)
	}
}
