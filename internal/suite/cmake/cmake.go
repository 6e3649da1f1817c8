// Package cmake recognises a CMake project, and writes the commands that build
// its targets as the project ships them, with line tables.
package cmake

import (
	"path/filepath"
	"regexp"
	"strings"

	"github.com/attrib/attrib/internal/host/files"
)

var projectCall = regexp.MustCompile(`(?im)^\s*project\s*\(`)

// IsProject reports whether a folder is the top of a CMake project.
func IsProject(dir string) bool {
	text, err := files.ReadText(filepath.Join(dir, "CMakeLists.txt"))
	return err == nil && projectCall.Match(text)
}

// Folder is the build folder, as a recipe's shell names it. attrib keeps it from one build to the next.
const Folder = `"$ATTRIB_WORK_DIR/cmake"`

// Script returns a recipe's build command for a target of the project in the
// recipe's folder. The target and the options are text for a shell.
func Script(target string, options ...string) string {
	// Without a build type, CMake does not optimise.
	configure := append([]string{"cmake -S . -B", Folder, "-DCMAKE_BUILD_TYPE=Release"}, options...)
	return `export CFLAGS="$CFLAGS $ATTRIB_LINE_TABLES" CXXFLAGS="$CXXFLAGS $ATTRIB_LINE_TABLES"` + "\n" +
		strings.Join(configure, " ") + "\n" +
		"cmake --build " + Folder + " --config Release --target " + target + ` --parallel "$(getconf _NPROCESSORS_ONLN)"` + "\n"
}
