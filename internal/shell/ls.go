package shell

import (
	"cmp"
	"context"
	"slices"
	"strconv"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/spf13/cobra"

	"gofs/internal/display"
)

// A listing is printed a page at a time, so that memory does not grow with the
// directory. Columns fit all that has been printed and the page in hand.
const (
	lsPage          = 10_000
	lsRecursivePage = 100 // as in Hadoop, so that the columns widen at the same lines
	lsSizeWidth     = 10  // the least
)

type lsOptions struct {
	pathsOnly, dirsAsFiles, human, hideUnprintable, recursive bool
	byTime, bySize, reverse, accessTime, policy               bool
}

func newLsCommand(s *session) *cobra.Command {
	var o lsOptions
	cmd := &cobra.Command{
		Use:   "ls [-C] [-d] [-h] [-q] [-R] [-t] [-S] [-r] [-u] [-e] [PATH...]",
		Short: "List files and directories; with no PATH, the home directory.",
		Long:  "The columns are permissions (with + if there is an ACL), replication, owner, group, size, time and path.",
		Args:  operands(0, many),
		RunE:  runWith(s, func(ctx context.Context, args []string) error { return runLs(ctx, s, o, args) }),
	}
	flags := cmd.Flags()
	flags.BoolVar(&o.pathsOnly, "C", false, "Print only the paths.")
	flags.BoolVar(&o.dirsAsFiles, "d", false, "List a directory itself, not what is in it.")
	flags.BoolVar(&o.human, "h", false, "Print sizes such as 1.5 M.")
	flags.BoolVar(&o.hideUnprintable, "q", false, "Print ? for unprintable characters, as is always done on a terminal.")
	flags.BoolVar(&o.recursive, "R", false, "List whole trees.")
	flags.BoolVar(&o.byTime, "t", false, "Sort by time, newest first.")
	flags.BoolVar(&o.bySize, "S", false, "Sort by size, largest first.")
	flags.BoolVar(&o.reverse, "r", false, "Reverse the order.")
	flags.BoolVar(&o.accessTime, "u", false, "Print and sort by the time of access.")
	flags.BoolVar(&o.policy, "e", false, "Add a column for the erasure coding policy.")
	return cmd
}

func newLsrCommand(s *session) *cobra.Command {
	return withFlagSet(newLsCommand(s), "lsr", "R")
}

// storagePolicy is the erasure coding policy of a file that has plain replicas.
const storagePolicy = "Replicated"

type lister struct {
	lsOptions
	s        *session
	pageSize int
	widths   struct{ owner, group, size int }
}

func runLs(ctx context.Context, s *session, o lsOptions, args []string) error {
	l := &lister{lsOptions: o, s: s}
	l.recursive = o.recursive && !o.dirsAsFiles
	l.widths.size = lsSizeWidth
	switch {
	case o.byTime || o.bySize || o.reverse:
		l.pageSize = many // sorting needs every entry at once
	case l.recursive:
		l.pageSize = lsRecursivePage
	default:
		l.pageSize = lsPage
	}
	s.each(ctx, orHome(args), func(it item) error {
		if it.IsDir() && !o.dirsAsFiles {
			l.listDirectory(ctx, it)
		} else {
			l.printPage(ctx, []item{it})
		}
		return nil
	})
	return nil
}

func (l *lister) listDirectory(ctx context.Context, dir item) {
	var page []item
	needsCount := !l.recursive && !l.pathsOnly
	flush := func(count int) {
		if needsCount && count > 0 {
			l.s.printf("Found %d items\n", count)
		}
		l.printPage(ctx, l.sorted(page))
		page, needsCount = page[:0], false
	}
	l.s.eachChild(ctx, dir, func(child item) {
		if len(page) == l.pageSize {
			flush(dir.Children)
		}
		page = append(page, child)
	})
	flush(len(page))
}

// sorted orders a page. Names settle ties.
func (l *lister) sorted(page []item) []item {
	byName := func(a, b item) int { return strings.Compare(a.Name, b.Name) }
	slices.SortFunc(page, byName) // HDFS lists names that are not ASCII first
	var compare func(a, b item) int
	switch {
	case l.byTime:
		compare = func(a, b item) int { return l.timeOf(b).Compare(l.timeOf(a)) }
	case l.bySize:
		compare = func(a, b item) int { return cmp.Compare(b.Size, a.Size) }
	case l.reverse:
		compare = byName
	default:
		return page
	}
	slices.SortStableFunc(page, func(a, b item) int {
		if l.reverse {
			return compare(b, a)
		}
		return compare(a, b)
	})
	return page
}

func (l *lister) timeOf(it item) time.Time {
	if l.accessTime {
		return it.AccessTime
	}
	return it.ModTime
}

func (l *lister) printPage(ctx context.Context, page []item) {
	for _, it := range page {
		l.widths.owner = max(l.widths.owner, utf8.RuneCountInString(it.Owner))
		l.widths.group = max(l.widths.group, utf8.RuneCountInString(it.Group))
		l.widths.size = max(l.widths.size, len(formatSize(it.Size, false)))
	}
	for _, it := range page {
		l.printLine(it)
		if l.recursive && it.IsDir() && !it.strayLink && ctx.Err() == nil {
			l.listDirectory(ctx, it)
		}
	}
}

func (l *lister) printLine(it item) {
	show := l.s.show
	if l.hideUnprintable {
		show = display.Printable
	}
	if l.pathsOnly {
		l.s.printf("%s\n", show(it.label))
		return
	}
	kind, replication := "-", strconv.Itoa(it.replicas())
	if it.IsDir() {
		kind, replication = "d", "-"
	}
	acl := " "
	if it.HasACL {
		acl = "+"
	}
	l.s.printf("%s%s%s%3s %-*s %-*s ", kind, display.Perm(it.Mode), acl, replication,
		l.widths.owner, show(it.Owner), l.widths.group, show(it.Group))
	if l.policy {
		l.s.printf("%s ", storagePolicy)
	}
	l.s.printf("%*s %s %s\n", l.widths.size, formatSize(it.Size, l.human),
		l.timeOf(it).Local().Format(minuteLayout), show(it.label))
}
