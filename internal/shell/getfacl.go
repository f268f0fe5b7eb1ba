package shell

import (
	"context"
	"io/fs"
	"slices"

	"github.com/spf13/cobra"

	"gofs/internal/display"

	"gofs/client"
)

func newGetfaclCommand(s *session) *cobra.Command {
	var recursive bool
	cmd := &cobra.Command{
		Use:   "getfacl [-R] PATH",
		Short: "Print the access control list, and a directory's default one.",
		Args:  operands(1, 1),
		RunE:  runWith(s, func(ctx context.Context, args []string) error { return runGetfacl(ctx, s, recursive, args) }),
	}
	cmd.Flags().BoolVar(&recursive, "R", false, "Go through whole trees.")
	return cmd
}

func runGetfacl(ctx context.Context, s *session, recursive bool, args []string) error {
	s.eachInTree(ctx, args, recursive, func(it item) error {
		entries := []client.ACLEntry{
			{Kind: client.ACLUser, Rights: it.Mode >> 6 & 7},
			{Kind: client.ACLGroup, Rights: it.Mode >> 3 & 7},
			{Kind: client.ACLOther, Rights: it.Mode & 7},
		}
		s.inBackground(ctx, func() (err error) {
			if it.HasACL {
				entries, err = it.client.ACL(ctx, it.Path)
			}
			return err
		}, func() { s.printACL(it, entries) })
		return nil
	})
	return nil
}

func (s *session) printACL(it item, entries []client.ACLEntry) {
	s.printf("# file: %s\n# owner: %s\n# group: %s\n", s.show(it.label), s.show(it.Owner), s.show(it.Group))
	if it.Mode&fs.ModeSticky != 0 {
		s.printf("# flags: --%s\n", display.Perm(it.Mode)[8:])
	}
	for _, entry := range entries {
		s.printf("%s", s.show(entry.String()))
		mask := slices.IndexFunc(entries, func(e client.ACLEntry) bool { return e.Kind == client.ACLMask && e.Default == entry.Default })
		if mask >= 0 && (entry.Name != "" || entry.Kind == client.ACLGroup) {
			if effective := entry.Rights & entries[mask].Rights; effective != entry.Rights {
				s.printf("\t#effective:%s", display.Perm(effective)[6:])
			}
		}
		s.printf("\n")
	}
	s.printf("\n")
}
