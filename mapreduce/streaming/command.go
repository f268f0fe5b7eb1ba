package streaming

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"syscall"

	"gofs/mapreduce"
)

// splitCommand cuts a command into words as Hadoop does, which is not as a shell
// does: a quote always starts or ends a word, and nothing else is special.
func splitCommand(line string) (words []string) {
	for line != "" {
		var word string
		if quote := line[:1]; quote == `"` || quote == "'" {
			word, line, _ = strings.Cut(line[1:], quote)
		} else if end := strings.IndexAny(line, ` "'`); end >= 0 {
			word, line = line[:end], strings.TrimLeft(line[end:], " ")
		} else {
			word, line = line, ""
		}
		if word != "" {
			words = append(words, word)
		}
	}
	return words
}

// newCommand returns a command to run in dir, or why it could never start.
func newCommand(words []string, dir string, env []string) (*exec.Cmd, error) {
	program, err := findProgram(words[0], dir, env)
	if err != nil {
		return nil, mapreduce.Permanent(err)
	}
	launch, err := launcher(program)
	if shipped := filepath.Join(dir, filepath.Base(program)); err != nil && isFile(shipped) {
		launch, err = launcher(shipped) // the command has the submitter's path to a side file
	}
	if err != nil {
		return nil, mapreduce.Permanent(err)
	}
	return &exec.Cmd{Path: launch[0], Args: append(launch, words[1:]...), Dir: dir, Env: env}, nil
}

// findProgram looks among the side files, and then along the command's own PATH.
func findProgram(name, dir string, env []string) (string, error) {
	candidates := []string{filepath.Join(dir, name), filepath.Join(dir, filepath.Base(name))}
	if filepath.IsAbs(name) {
		candidates[0] = name
	} else if !strings.Contains(name, "/") {
		for _, place := range filepath.SplitList(lookUp(env, "PATH")) {
			if !filepath.IsAbs(place) {
				place = filepath.Join(dir, place)
			}
			candidates = append(candidates, filepath.Join(place, name))
		}
	}
	if i := slices.IndexFunc(candidates, isFile); i >= 0 {
		return candidates[i], nil
	}
	return "", fmt.Errorf("the worker has no program %q that the task can reach; a script of your own must be sent with -file", name)
}

func isFile(name string) bool {
	info, err := os.Stat(name)
	return err == nil && info.Mode().IsRegular()
}

// launcher returns the words that start a program. It names the faults for which
// the system would say only "no such file" or "exec format error".
func launcher(program string) ([]string, error) {
	name := filepath.Base(program)
	if _, err := exec.LookPath(program); errors.Is(err, fs.ErrPermission) {
		return nil, fmt.Errorf("%s is not executable; chmod +x it, or send it with -file", program)
	}
	head := readHead(program)
	first, _, _ := strings.Cut(head, "\n")
	interpreter, isScript := strings.CutPrefix(first, "#!")
	interpreter, _, _ = strings.Cut(strings.TrimSpace(strings.ReplaceAll(interpreter, "\t", " ")), " ")
	switch {
	case isScript && strings.HasSuffix(first, "\r"), strings.HasPrefix(first, byteOrderMark+"#!"):
		return nil, fmt.Errorf("%s has CRLF line endings or a byte order mark; save it without, or send it with -file", program)
	case isScript && !isFile(interpreter):
		return nil, fmt.Errorf("the first line of %s asks for %s, which the worker does not have", name, interpreter)
	case isScript, head == "", strings.Contains(head, "\x00"):
		return []string{program}, nil
	case slices.Contains([]string{".py", ".pl", ".rb", ".R", ".js", ".php", ".awk"}, filepath.Ext(name)):
		return nil, fmt.Errorf("%s does not start with a #! line; add one, or put its interpreter first in the command", name)
	default: // as a shell would, and Java does
		return []string{"/bin/sh", program}, nil
	}
}

// readHead returns the start of a program, or "" if it may only be run.
func readHead(program string) string {
	file, err := os.Open(program)
	if err != nil {
		return ""
	}
	defer func() { _ = file.Close() }() // it was only read
	head, _ := io.ReadAll(io.LimitReader(file, 4<<10))
	return string(head)
}

func explainStart(err error) error {
	if errors.Is(err, syscall.ENOEXEC) {
		return mapreduce.Permanent(fmt.Errorf("it is not a program for the worker's system, %s/%s", runtime.GOOS, runtime.GOARCH))
	}
	return err
}
