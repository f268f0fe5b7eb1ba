//go:build interop

package interop

import (
	"testing"

	"gofs/e2e/harness"
)

func TestBenchMeasuresHDFS(t *testing.T) {
	m, h := harness.New(t), startHDFS(t)
	args := []string{"bench", "--fs", h.URL(), "--time", "1ms", "--size", "1", "--callers", "2"}
	expectText(t, m.Must(append(args, "--no-job")...).Stdout, "read a large file")
	m.MustFail("--no-job", args...)
	if left, err := h.Client(t).Glob(t.Context(), "gofs-bench-*"); err != nil || len(left) > 0 {
		t.Errorf("%d directories are left: %v", len(left), err)
	}
}
