package shell

import (
	"context"
	"io/fs"
	"strconv"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"gofs/internal/display"
)

func newStatCommand(s *session) *cobra.Command {
	var recursive bool
	cmd := &cobra.Command{
		Use:   "stat [-R] [FORMAT] PATH...",
		Short: "Print facts about each PATH. FORMAT is %y unless given, and may hold:",
		Long: `%n name    %F type     %b size         %o block size  %r replication
%u owner   %g group    %a octal mode   %A mode as in rw-r--r--
%y and %x  the times of modification and access, in UTC
%Y and %X  the same in milliseconds since 1970`,
		Args: operands(1, many),
		RunE: runWith(s, func(ctx context.Context, args []string) error { return runStat(ctx, s, recursive, args) }),
	}
	cmd.Flags().BoolVar(&recursive, "R", false, "Go through whole trees.")
	return cmd
}

func runStat(ctx context.Context, s *session, recursive bool, args []string) error {
	format := "%y"
	if lonePath := len(args) == 1 && strings.HasPrefix(args[0], "/"); strings.Contains(args[0], "%") && !lonePath {
		format, args = args[0], args[1:]
	}
	if err := operands(1, many)(nil, args); err != nil {
		return err
	}
	s.eachInTree(ctx, args, recursive, func(it item) error {
		var line strings.Builder
		for rest := format; rest != ""; {
			text, after, _ := strings.Cut(rest, "%")
			verb := after[:min(1, len(after))]
			line.WriteString(text)
			line.WriteString(s.statField(it, verb))
			rest = after[len(verb):]
		}
		s.printf("%s\n", line.String())
		return nil
	})
	return nil
}

// statField expands one verb. As in Hadoop, an unknown one stands for itself.
func (s *session) statField(it item, verb string) string {
	switch verb {
	case "a":
		return formatOctal(it.Mode)
	case "A":
		return display.Perm(it.Mode)
	case "b":
		return strconv.FormatInt(it.Size, 10)
	case "F":
		if it.IsDir() {
			return "directory"
		}
		return "regular file"
	case "g":
		return s.show(it.Group)
	case "n":
		return s.show(strings.TrimPrefix(it.Name, "/"))
	case "o":
		return strconv.FormatInt(it.blockSize(), 10)
	case "r":
		return strconv.Itoa(it.replicas())
	case "u":
		return s.show(it.Owner)
	case "x":
		return it.AccessTime.UTC().Format(time.DateTime)
	case "X":
		return strconv.FormatInt(it.AccessTime.UnixMilli(), 10)
	case "y":
		return it.ModTime.UTC().Format(time.DateTime)
	case "Y":
		return strconv.FormatInt(it.ModTime.UnixMilli(), 10)
	}
	return verb
}

func formatOctal(mode fs.FileMode) string {
	n := uint64(mode.Perm())
	if mode&fs.ModeSticky != 0 {
		n |= octalSticky
	}
	return strconv.FormatUint(n, 8)
}
