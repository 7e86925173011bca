package cli

import "runtime/debug"

// version is set by the linker in a release build.
var version string

// Version returns the program's version. It never reaches a lock or an artifact.
func Version() string {
	if version != "" {
		return version
	}
	if info, ok := debug.ReadBuildInfo(); ok && info.Main.Version != "" && info.Main.Version != "(devel)" {
		return info.Main.Version
	}
	return "devel"
}
