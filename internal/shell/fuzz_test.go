package shell

import (
	"io/fs"
	"regexp"
	"slices"
	"strings"
	"testing"

	"gofs/internal/shell/volume"
)

// No operand is made up, changed or reordered, and none can become a flag.
func FuzzCommandLine(f *testing.F) {
	for _, line := range []string{
		"-Da=b -rm -R -skipTrash -- -f /a", "-count -t ssd -q /a", "-setfattr /a -n user.x -v 1", "-chmod -w /a", "-cp -ptop a b", "-ls -h",
	} {
		f.Add(line)
	}
	root := newRootCommand(&session{})
	f.Fuzz(func(t *testing.T, text string) {
		args := strings.Split(text, " ")
		line, err := translate(root, args)
		if err != nil || line.words[0] == "help" {
			return
		}
		end := slices.Index(line.words, "--")
		for _, word := range line.words[1:end] {
			name, _, hasValue := strings.Cut(strings.TrimPrefix(word, "--"), "=")
			if !hasValue || line.command.Flags().Lookup(name) == nil && root.PersistentFlags().Lookup(name) == nil {
				t.Fatalf("%q in %q is no flag of the command", word, line.words)
			}
		}
		for _, operand := range line.words[end+1:] {
			at := slices.Index(args, operand)
			if at < 0 {
				t.Fatalf("%q is out of place in %q", operand, line.words)
			}
			args = args[at+1:]
		}
	})
}

func FuzzOperandIsReadBackFromItsLabel(f *testing.F) {
	for _, arg := range []string{"a/b:/c", "hdfs://h:1,i/a%20b", "HDFS:/a", "hdfs://", "file:///a", "file://h/a", "file:/", "s3://a"} {
		f.Add(arg)
	}
	s := &session{}
	f.Fuzz(func(t *testing.T, arg string) {
		o, err := s.parseOperand(arg)
		if err != nil {
			return
		}
		if again, err := s.parseOperand(o.prefix + o.path); err != nil || again != o {
			t.Fatalf("%+v is read as %+v, %v", o, again, err)
		}
	})
}

var symbolicClause = regexp.MustCompile(`^([ugoa]*)([+=-])([rwxXt]*)$`)

// chmodModel works out one bit of a symbolic mode at a time.
func chmodModel(text string, old fs.FileMode) (mode fs.FileMode, ok bool) {
	mode = old & volume.PermBits
	for clause := range strings.SplitSeq(strings.TrimSuffix(strings.TrimSpace(text), ","), ",") {
		parts := symbolicClause.FindStringSubmatch(strings.TrimSpace(clause))
		if parts == nil || parts[3] == "" && parts[2] != "=" {
			return 0, false
		}
		who, op, letters := parts[1], parts[2], parts[3]
		if old.IsDir() || old&0o111 != 0 {
			letters = strings.ReplaceAll(letters, "X", "x")
		}
		for i, bit := range []fs.FileMode{0o400, 0o200, 0o100, 0o40, 0o20, 0o10, 4, 2, 1, fs.ModeSticky} {
			switch named := strings.Contains(letters, "rwxrwxrwxt"[i:i+1]); {
			case who != "" && !strings.ContainsAny(who, "a"+"uuugggoooo"[i:i+1]):
			case named && op != "-":
				mode |= bit
			case named || op == "=":
				mode &^= bit
			}
		}
	}
	return mode, true
}

func FuzzMode(f *testing.F) {
	for _, text := range []string{"u+x,go-w,", "a=rX,+t", "o=", "1750", "+644", "2755", "u+"} {
		f.Add(text, uint32(0o741))
	}
	octal := regexp.MustCompile(`^\+?([01]?)([0-7]{3})$`)
	f.Fuzz(func(t *testing.T, text string, old uint32) {
		want, valid := chmodModel(text, fs.FileMode(old))
		if parts := octal.FindStringSubmatch(strings.TrimSpace(text)); parts != nil {
			for _, digit := range parts[2] {
				want = want<<3 | fs.FileMode(digit-'0')
			}
			if valid = true; parts[1] == "1" {
				want |= fs.ModeSticky
			}
		}
		if change, ok := parseMode(text); ok != valid || ok && change.apply(fs.FileMode(old)) != want {
			t.Fatalf("got %v, %v; want %v, %v", change.apply(fs.FileMode(old)), ok, want, valid)
		}
	})
}
