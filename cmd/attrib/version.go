package main

import (
	"crypto/sha256"
	"fmt"
	"os"
	"runtime"
	"runtime/debug"
	"strings"
)

// version is set by scripts/release.
var version string

// archivedCommit is filled in by git archive, as .gitattributes asks.
const archivedCommit = "$Format:%h$"

// versionText names the release, or else the commit that the program was built from.
func versionText() string {
	if version != "" {
		return version
	}
	if info, ok := debug.ReadBuildInfo(); ok && strings.HasPrefix(info.Main.Version, "v") {
		return info.Main.Version
	}
	if !strings.HasPrefix(archivedCommit, "$") {
		return "0.0.0-" + archivedCommit
	}
	return "(devel)"
}

// buildText tells one build from another, even where Go has recorded no commit, as under -buildvcs=false.
func buildText() string {
	text := fmt.Sprintf("built with %s for %s/%s", runtime.Version(), runtime.GOOS, runtime.GOARCH)
	path, _ := os.Executable()
	if program, err := os.ReadFile(path); err == nil {
		sum := sha256.Sum256(program)
		text += fmt.Sprintf(", SHA-256 %x", sum[:6])
	}
	return text
}
