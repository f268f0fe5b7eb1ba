package localcluster

import (
	"bytes"
	"fmt"
	"io"
	"os"
	"os/exec"
	"slices"
	"strconv"
	"strings"
	"syscall"

	"gofs/internal/logs"
)

// DaemonCommand is the subcommand that must pass its two arguments to [Attach].
const DaemonCommand = "daemon"

// firstInherited is the descriptor that follows standard error.
const firstInherited = 3

// callersOwn are the variables that say who one command acts as, and where. The
// daemon outlives that command and serves all others.
var callersOwn = []string{"HADOOP_USER_NAME", "HADOOP_CONF_DIR", "GOFS_ADDR", "GOFS_TOKEN", "OLDPWD"}

// child is a daemon that this process has launched.
type child struct {
	process  string
	log      string
	logStart int64
	ended    chan error
}

func (c *Cluster) spawn(process string, inherited []*os.File) (*child, error) {
	program, err := os.Executable()
	if err != nil {
		return nil, err
	}
	if err := withholdDescriptors(); err != nil {
		return nil, err
	}
	log, err := logs.Open(c.logPath(process))
	if err != nil {
		return nil, err
	}
	defer release(log)
	logStart, err := log.Seek(0, io.SeekEnd)
	if err != nil {
		return nil, err
	}

	cmd := exec.Command(program, DaemonCommand, string(c.home), process)
	cmd.Dir, cmd.Stderr, cmd.ExtraFiles = "/", log, inherited
	cmd.SysProcAttr = &syscall.SysProcAttr{Setsid: true} // out of reach of the terminal's signals
	cmd.Env = slices.DeleteFunc(cmd.Environ(), func(pair string) bool {
		name, _, _ := strings.Cut(pair, "=")
		return slices.Contains(callersOwn, name)
	})
	cmd.Env = append(cmd.Env, "GOFS_HOME="+string(c.home))
	if err := cmd.Start(); err != nil {
		return nil, fmt.Errorf("start %s: %w", process, err)
	}
	launched := &child{process: process, log: log.Name(), logStart: logStart, ended: make(chan error, 1)}
	go func() { launched.ended <- cmd.Wait() }()
	return launched, nil
}

// withholdDescriptors keeps what this process inherited from its children. A
// daemon that held the caller's pipe would keep a pipeline or make from ending.
func withholdDescriptors() error {
	dir, err := os.Open("/dev/fd")
	if err != nil {
		return err
	}
	defer release(dir)
	names, err := dir.Readdirnames(0)
	for _, name := range names {
		if fd, _ := strconv.Atoi(name); fd >= firstInherited {
			syscall.CloseOnExec(fd)
		}
	}
	return err
}

// failure returns nil while the child runs, and after that its last words.
func (c *child) failure() error {
	select {
	case err := <-c.ended:
		cause := c.lastWords()
		if cause == "" {
			cause = fmt.Sprint(err)
		}
		return fmt.Errorf("%s (the log is %s)", cause, c.log)
	default:
		return nil
	}
}

// lastWords picks, from what the child has logged, the line that says why it
// ended: the head of a panic, or else the last.
func (c *child) lastWords() string {
	log, _ := os.ReadFile(c.log) // the exit status will have to do
	log = bytes.TrimSpace(log[min(c.logStart, int64(len(log))):])
	var last string
	for line := range strings.Lines(string(log)) {
		last = strings.TrimSpace(line)
		if strings.HasPrefix(last, "panic: ") || strings.HasPrefix(last, "fatal error: ") {
			break
		}
	}
	return strings.TrimPrefix(last, "gofs: ")
}
