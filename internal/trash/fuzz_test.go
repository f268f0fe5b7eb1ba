package trash

import (
	"strings"
	"testing"
)

// What passes for a checkpoint is deleted in time.
func FuzzOnlyAStampNamesACheckpoint(f *testing.F) {
	for _, name := range []string{"270108120000", "270108120000-2", "270108120000-old", "270108120000.5", "Current"} {
		f.Add(name)
	}
	f.Fuzz(func(t *testing.T, name string) {
		stamp, _, _ := strings.Cut(name, "-")
		if made, ok := parseStamp(name); ok && made.Format(stampLayout) != stamp {
			t.Fatalf("it passes for %v", made)
		}
	})
}
