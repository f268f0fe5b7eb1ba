// Package version names this build of gofs.
package version

import "runtime/debug"

// String returns the version that the go command took from the repository: a
// tag, or else one made from the commit. Without a repository it is "(devel)".
func String() string {
	if build, ok := debug.ReadBuildInfo(); ok && build.Main.Version != "" {
		return build.Main.Version
	}
	return "(devel)"
}

// Commit returns the hash of the commit that was built, or "unknown".
func Commit() string {
	if build, ok := debug.ReadBuildInfo(); ok {
		for _, setting := range build.Settings {
			if setting.Key == "vcs.revision" {
				return setting.Value
			}
		}
	}
	return "unknown"
}
