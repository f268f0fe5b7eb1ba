package submit

import (
	"reflect"
	"slices"
	"strings"
	"testing"
)

func FuzzOptionsAreReadBack(f *testing.F) {
	f.Add("in -Da=b -D -- -files x,y -fs hdfs://h -- -out")
	f.Add("-conf")
	f.Fuzz(func(t *testing.T, line string) {
		options, paths, err := cutOptions(strings.Split(line, " "))
		if err != nil {
			return
		}
		var args []string
		for option, values := range options {
			for _, value := range values {
				args = append(args, option, value)
			}
		}
		sameOptions, samePaths, err := cutOptions(slices.Concat(args, []string{"--"}, paths))
		if err != nil || !reflect.DeepEqual(sameOptions, options) || !slices.Equal(samePaths, paths) {
			t.Fatalf("%q and %q are read as %q and %q, %v", options, paths, sameOptions, samePaths, err)
		}
	})
}
