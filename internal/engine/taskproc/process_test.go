package taskproc

import (
	"errors"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"gofs/internal/config"
	"gofs/proto/gofspb"
)

// As a task, this binary gets stuck, or leaves behind a subprocess that holds a FIFO open.
func TestMain(m *testing.M) {
	ServeIfAsked(func(*gofspb.TaskSetup) (Runner, error) {
		return func(a *Attempt) *gofspb.TaskResult {
			if a.Task.Job == "stuck" {
				select {}
			}
			if err := exec.Command("sh", "-c", "exec sleep 600 >fifo").Start(); err != nil {
				return &gofspb.TaskResult{Failure: err.Error()}
			}
			return &gofspb.TaskResult{}
		}, nil
	})
	os.Exit(m.Run())
}

func TestNoProcessIsLeft(t *testing.T) {
	program, err := os.Executable()
	if err != nil {
		t.Fatal(err)
	}
	for name, end := range map[string]func(*Process){
		"when the job ends":    (*Process).Kill,
		"when the worker dies": func(p *Process) { _ = p.tasks.Close() },
	} {
		t.Run(name, func(t *testing.T) {
			dir := t.TempDir()
			if err := syscall.Mkfifo(filepath.Join(dir, "fifo"), 0o600); err != nil {
				t.Fatal(err)
			}
			p, err := Start(program, dir, nil, &gofspb.TaskSetup{Spec: &gofspb.JobSpec{}}, io.Discard)
			if err != nil {
				t.Fatal(err)
			}
			defer p.Kill()
			if result, err := p.Run(t.Context(), &gofspb.Task{}, io.Discard); err != nil || result.Failure != "" {
				t.Fatal(result, err)
			}
			fifo, err := os.Open(filepath.Join(dir, "fifo"))
			if err != nil {
				t.Fatal(err)
			}
			defer func() { _ = fifo.Close() }()
			end(p)
			if _, err := io.ReadAll(fifo); err != nil { // it returns when the subprocess is gone
				t.Error(err)
			}
			if _, err := p.Run(t.Context(), &gofspb.Task{}, io.Discard); err == nil {
				t.Error("the task process still runs tasks")
			}
		})
	}
}

func TestAnAttemptThatIgnoresItsContextEndsWithItsProcess(t *testing.T) {
	program, err := os.Executable()
	if err != nil {
		t.Fatal(err)
	}
	spec := &gofspb.JobSpec{Settings: config.Config{config.TaskTimeout.Name: "10"}}
	p, err := Start(program, t.TempDir(), nil, &gofspb.TaskSetup{Spec: spec}, io.Discard)
	if err != nil {
		t.Fatal(err)
	}
	defer p.Kill()
	if _, err := p.Run(t.Context(), &gofspb.Task{Job: "stuck"}, io.Discard); err == nil || !strings.Contains(err.Error(), "timed out") {
		t.Errorf("the attempt ended with %v", err)
	}
	if err := syscall.Kill(p.cmd.Process.Pid, 0); !errors.Is(err, syscall.ESRCH) {
		t.Errorf("the process is still there: %v", err)
	}
}
