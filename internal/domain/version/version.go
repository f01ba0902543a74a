// Package version tells which release this binary is.
package version

import "runtime/debug"

// release is set by the linker in release builds.
var release string

// String returns the release, or the module's version when built from source.
func String() string {
	if release != "" {
		return release
	}
	if info, ok := debug.ReadBuildInfo(); ok && info.Main.Version != "" && info.Main.Version != "(devel)" {
		return info.Main.Version
	}
	return "devel"
}
