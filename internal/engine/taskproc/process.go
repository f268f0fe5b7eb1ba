// Package taskproc starts the process that runs one job's tasks on one worker,
// and is that process's main loop.
//
// The worker writes a TaskSetup and then Tasks to descriptor 3, and reads
// TaskResults from descriptor 4, which leaves the standard streams to the job's
// code. The process leads a group of its own. The worker kills that group when
// the job ends, and the process does so itself when descriptor 3 closes, so that
// nothing outlives a worker that is killed.
//
// Attempts are goroutines, and a goroutine cannot be killed. So when one is
// given up, its process retires: it takes no more attempts, and is killed as
// soon as those that are still wanted have ended.
package taskproc

import (
	"bufio"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"sync"
	"syscall"
	"time"

	"gofs/internal/config"
	"gofs/internal/wire/frame"
	"gofs/proto/gofspb"
)

const (
	childFlag = "--gofs-task-process"
	tasksFD   = 3
	resultsFD = 4
	// maxReport bounds the text that explains a failure.
	maxReport = 8 << 10
	// startWait keeps a short timeout from being spent on starting the process.
	startWait = 30 * time.Second
	// strayWait is how long a process that has left the group may hold up the
	// end of its parent by keeping its output open.
	strayWait = time.Second
)

// ErrRetired says that a process has not taken an attempt, and will take no more.
var ErrRetired = errors.New("the task process has retired")

// Process is a worker's end of a task process.
type Process struct {
	cmd     *exec.Cmd
	results *os.File
	timeout time.Duration
	ended   chan struct{}

	writing sync.Mutex
	tasks   *os.File

	mu      sync.Mutex
	wanted  map[int32]*waiter
	retired bool
}

// waiter is where the news of one attempt goes.
type waiter struct {
	stderr   io.Writer
	progress chan struct{}
	result   chan *gofspb.TaskResult
}

// Start runs program in dir, with none of this process's environment but PATH.
// What it prints outside its attempts' logs goes to output. It runs as this process
// does, or else as identity, and in a session of its own, away from any terminal.
func Start(program, dir string, identity *syscall.Credential, setup *gofspb.TaskSetup, output io.Writer) (*Process, error) {
	theirTasks, tasks, err := os.Pipe()
	if err != nil {
		return nil, err
	}
	defer func() { _ = theirTasks.Close() }()
	results, theirResults, err := os.Pipe()
	if err != nil {
		return nil, errors.Join(err, tasks.Close())
	}
	defer func() { _ = theirResults.Close() }()

	p := &Process{
		tasks: tasks, results: results, timeout: config.TaskTimeout.Get(setup.Spec.Settings),
		ended: make(chan struct{}), wanted: map[int32]*waiter{},
	}
	p.cmd = &exec.Cmd{
		Path: program, Args: []string{program, childFlag, setup.Spec.Id}, Dir: dir,
		Env: []string{
			"PATH=" + cmp.Or(os.Getenv("PATH"), "/usr/local/bin:/usr/bin:/bin"),
			"LANG=C.UTF-8", "HOME=" + setup.Scratch, "TMPDIR=" + setup.Scratch,
		},
		Stdout: output, Stderr: output, ExtraFiles: []*os.File{theirTasks, theirResults},
		SysProcAttr: &syscall.SysProcAttr{Setsid: true, Credential: identity}, WaitDelay: strayWait,
	}
	if err := p.cmd.Start(); err != nil {
		return nil, errors.Join(err, tasks.Close(), results.Close())
	}
	go p.supervise()
	p.send(setup)
	return p, nil
}

// supervise hands out news until the process ends or talks nonsense.
func (p *Process) supervise() {
	r := bufio.NewReader(p.results)
	for news := new(gofspb.TaskResult); frame.Read(r, news) == nil; news = new(gofspb.TaskResult) {
		p.deliver(news)
	}
	p.mu.Lock()
	p.retired = true
	p.mu.Unlock()
	// Until Wait has reaped the leader, its ID cannot pass to another group.
	killGroup(p.cmd.Process.Pid)
	_ = p.cmd.Wait() // ProcessState tells it all
	_, _ = p.tasks.Close(), p.results.Close()
	close(p.ended)
}

func (p *Process) deliver(news *gofspb.TaskResult) {
	p.mu.Lock()
	defer p.mu.Unlock()
	switch w := p.wanted[news.Attempt]; {
	case w == nil:
	case !news.Interim:
		offer(w.result, news)
	case len(news.Stderr) > 0:
		_, _ = w.stderr.Write(news.Stderr) // a log is no reason to fail
	default:
		offer(w.progress, struct{}{})
	}
}

func offer[T any](c chan<- T, value T) {
	select {
	case c <- value:
	default:
	}
}

func killGroup(leader int) { _ = syscall.Kill(-leader, syscall.SIGKILL) }

func (p *Process) send(message frame.Message) {
	p.writing.Lock()
	defer p.writing.Unlock()
	_ = frame.Write(p.tasks, nil, message) // it fails if the process has ended, which supervise reports
}

// Run runs one attempt, whose log goes to stderr. It gives the attempt up if
// that hangs or ctx ends. If the process ends first, the error says how.
func (p *Process) Run(ctx context.Context, task *gofspb.Task, stderr io.Writer) (*gofspb.TaskResult, error) {
	w := &waiter{stderr: stderr, progress: make(chan struct{}, 1), result: make(chan *gofspb.TaskResult, 1)}
	p.mu.Lock()
	if p.retired {
		p.mu.Unlock()
		return nil, ErrRetired
	}
	p.wanted[task.Attempt] = w
	p.mu.Unlock()

	go p.send(task) // a process that has stopped reading must time out too
	result, err := p.await(ctx, w)

	p.mu.Lock()
	delete(p.wanted, task.Attempt)
	p.retired = p.retired || err != nil
	useless := p.retired && len(p.wanted) == 0
	p.mu.Unlock()
	if useless {
		p.Kill()
	} else if err != nil {
		go p.send(&gofspb.Task{Attempt: task.Attempt, Abandon: true})
	}
	return result, err
}

func (p *Process) await(ctx context.Context, w *waiter) (*gofspb.TaskResult, error) {
	for limit := max(p.timeout, startWait); ; limit = p.timeout + reportInterval(p.timeout) {
		var hung <-chan time.Time
		if p.timeout > 0 {
			hung = time.After(limit)
		}
		select {
		case <-w.progress:
		case result := <-w.result:
			return result, nil
		case <-hung:
			return nil, fmt.Errorf("it timed out after %s without progress (%s)", p.timeout, config.TaskTimeout.Name)
		case <-p.ended:
			return nil, fmt.Errorf("the task process ended (%s)", p.cmd.ProcessState)
		case <-ctx.Done():
			return nil, ctx.Err()
		}
	}
}

// Kill ends the process and its group, and waits for that.
func (p *Process) Kill() {
	_ = p.results.Close() // supervise does the rest, unless it has already
	<-p.ended
}
