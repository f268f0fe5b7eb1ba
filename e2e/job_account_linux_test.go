package e2e

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"gofs/e2e/harness"
)

// lookAround is a mapper that prints who it is and what it has. Of the files
// that it is given it prints those that it can read, and it leaves links to all.
const lookAround = `#!/bin/sh
echo "user $(id -un), in $(id -G | wc -w) group"
for file in "$HOME/work/look" "$@"; do
	if head -c 1 "$file" >/dev/null; then echo "reads $(basename "$file")"; fi
	ln -s "$(dirname "$file")" "$(mktemp -u "$HOME/link-XXXXXX")"
done
"$HOME/program" -cat /private 2>&1
ls -l "/proc/$PPID/fd" >&2
env >&2
`

func TestARootWorkerRunsOwnCodeUnprivilegedAndApart(t *testing.T) {
	t.Parallel()
	if os.Getuid() != 0 {
		t.Skip("only root can run a task as another user")
	}
	m := harness.New(t).With("OPERATORS_PASSWORD=hunter2")
	check(t, os.Chmod(filepath.Dir(m.Dir), 0o711)) // so that only the home's own mode closes it
	m.Must("start", "-D", "gofs.worker.slots=2")
	putFile(m, "/in", "one line\n")
	putFile(m, "/private", "for the owner's eyes")
	m.Must("-chmod", "600", "/private")

	neighbour := startGated(t, m, "/gated")
	process := fmt.Sprint("/proc/", neighbour.reach("map"))
	workDir, err := os.Readlink(process + "/cwd")
	check(t, err)
	secretFile := filepath.Join(m.Home, "secret")
	closed := []string{secretFile, workDir + "/gate", process + "/cwd/gate", process + "/environ"}

	m.WriteFile("look", lookAround)
	job := m.Must("jar", "streaming", "-file", "look", "-input", "/in", "-output", "/seen", "-reducer", "NONE",
		"-mapper", "look "+strings.Join(closed, " "), "-cmdenv", "GOFS_ADDR="+m.Cluster().Addrs[0])
	seen := m.Must("-cat", "/seen/part-00000").Stdout
	if !regexp.MustCompile(`^user nobody, in 1 group\t\nreads look\t\n.*Permission denied.*nobody.*\n$`).MatchString(seen) {
		t.Errorf("the task saw:\n%s", seen)
	}
	for _, name := range closed {
		_, err := os.ReadFile(name) // it was there to read, and the clean-up has followed no link to it
		check(t, err)
	}
	secret, err := os.ReadFile(secretFile)
	check(t, err)
	log := m.Must("job", "-logs", regexp.MustCompile(`job_\w+`).FindString(job.Stderr)).Stdout
	expectText(t, log, "4 -> pipe:")
	expectText(t, log, "PATH=")
	if strings.Contains(log, strings.TrimSpace(string(secret))) || strings.Contains(log, "hunter2") || strings.Contains(log, "-> "+m.Home) {
		t.Errorf("the task has something of the node's:\n%s", log)
	}

	m.Kill(m.Leader())
	neighbour.open("map")
	neighbour.open("reduce")
	m.Must("start")
	neighbour.wantExit(0, "completed successfully")
	if _, err := os.Stat(regexp.MustCompile(`^.*/gofs-job-\d+`).FindString(workDir) + "/."); !errors.Is(err, fs.ErrNotExist) {
		t.Errorf("what the crashed worker left in %s: %v", workDir, err)
	}
}
