package e2e

import (
	"bufio"
	"os"
	"regexp"
	"strings"
	"testing"

	"gofs/e2e/harness"
)

func TestBenchMeasuresAndLeavesNothing(t *testing.T) {
	t.Parallel()
	m := harness.New(t)
	const dir = "/scratch [1]"
	m.MustFail("--time must be", "bench", "--time", "0s")
	m.MustFail("--callers must be", "bench", "--callers", "0")
	m.MustFail("--size must be", "bench", "--size", "-1")
	m.MustFail(dir, "bench", dir)
	check(t, m.Client().Mkdir(t.Context(), dir, 0o755))

	table := m.Must("bench", "--time", "1ms", "--size", "1", "--callers", "2", dir).Stdout
	for _, work := range []string{"create", "mkdir", "rename", "delete", "stat", "write 4", "read 4", "write a", "read a", "wordcount"} {
		if !regexp.MustCompile(`(?m)^` + work + ` .* s +[1-9]`).MatchString(table) {
			t.Errorf("there is no rate for %q in:\n%s", work, table)
		}
	}

	interrupted := m.Command("bench", "--time", "1m", dir)
	output, err := interrupted.StdoutPipe()
	check(t, err)
	check(t, interrupted.Start())
	for lines := bufio.NewScanner(output); lines.Scan(); {
		if strings.HasPrefix(lines.Text(), "WORK") {
			check(t, interrupted.Process.Signal(os.Interrupt))
		}
	}
	if err := interrupted.Wait(); interrupted.ProcessState.ExitCode() != 130 {
		t.Errorf("got %v after Ctrl-C, want exit status 130", err)
	}
	if left, err := m.Client().ReadDir(t.Context(), dir); err != nil || len(left) > 0 {
		t.Errorf("%d entries are left: %v", len(left), err)
	}
}
