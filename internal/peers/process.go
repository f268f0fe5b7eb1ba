package peers

import (
	"bufio"
	"bytes"
	"context"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"time"
)

// patience turns a hang into an error.
const patience = 5 * time.Minute

// Output runs a command, and returns its standard output without the space around
// it, unless the caller has sent that elsewhere. An error has the end of what it printed.
func Output(cmd *exec.Cmd) (string, error) {
	var stdout, stderr bytes.Buffer
	if cmd.Stderr = &stderr; cmd.Stdout == nil {
		cmd.Stdout = &stdout
	}
	if err := cmd.Run(); err != nil {
		return "", fmt.Errorf("%.200s: %w\n%s%s", cmd, err, tail(stdout.Bytes()), tail(stderr.Bytes()))
	}
	return strings.TrimSpace(stdout.String()), nil
}

func tail(log []byte) []byte { return log[max(0, len(log)-8000):] }

// Environ returns the environment without what points at the user's own clusters.
func Environ() []string {
	return slices.DeleteFunc(os.Environ(), func(pair string) bool {
		prefix, _, _ := strings.Cut(pair, "_")
		return slices.Contains([]string{"GOFS", "HADOOP", "SPARK"}, prefix)
	})
}

// Process is a program in the background that talks in lines. One that serves
// should end with its standard input, so that it never outlives its caller.
type Process struct {
	cmd   *exec.Cmd
	input io.Writer
	lines *bufio.Reader
	log   string // the file of its standard error
}

// Start starts cmd in a process group of its own, with its log in cmd.Dir.
// The caller must stop it.
func Start(cmd *exec.Cmd) (*Process, error) {
	log, err := os.Create(filepath.Join(cmd.Dir, "log"))
	if err != nil {
		return nil, err
	}
	defer func() { _ = log.Close() }() // the process has its own copy
	cmd.Stderr, cmd.SysProcAttr = log, &syscall.SysProcAttr{Setpgid: true}
	input, err := cmd.StdinPipe()
	if err != nil {
		return nil, err
	}
	output, err := cmd.StdoutPipe()
	if err != nil {
		return nil, err
	}
	if err := cmd.Start(); err != nil {
		return nil, err
	}
	return &Process{cmd, input, bufio.NewReader(output), log.Name()}, nil
}

// PID returns the ID of the process, and of its group.
func (p *Process) PID() int { return p.cmd.Process.Pid }

// ReadLine returns the next line that the program prints. It kills a program
// that hangs, or that is still silent when the context ends.
func (p *Process) ReadLine(ctx context.Context) (string, error) {
	ctx, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	defer context.AfterFunc(ctx, p.kill)()
	line, err := p.lines.ReadString('\n')
	if err != nil {
		return "", p.Explain(fmt.Errorf("ended or hung: %w", err))
	}
	return strings.TrimSuffix(line, "\n"), nil
}

// Ask sends a line, and returns the next that the program prints.
func (p *Process) Ask(ctx context.Context, line string) (string, error) {
	fmt.Fprintln(p.input, line)
	return p.ReadLine(ctx)
}

// AwaitReady reads a line, which must be "ready".
func (p *Process) AwaitReady(ctx context.Context) error {
	line, err := p.ReadLine(ctx)
	if err == nil && line != "ready" {
		return p.Explain(fmt.Errorf("printed %q before it was ready", line))
	}
	return err
}

// Explain adds the program's name and the end of its log to an error.
func (p *Process) Explain(err error) error {
	log, _ := os.ReadFile(p.log) // it only adds to a failure
	return fmt.Errorf("%s: %w\n%s", filepath.Base(p.cmd.Path), err, tail(log))
}

// Stop kills the program with its children, and waits for it.
func (p *Process) Stop() {
	if p.cmd.ProcessState == nil {
		p.kill()
		_ = p.cmd.Wait()
	}
}

func (p *Process) kill() {
	_ = syscall.Kill(-p.PID(), syscall.SIGKILL) // it may have ended
}
