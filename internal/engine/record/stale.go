package record

import (
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/google/pprof/profile"
)

// staleSources warns of each program or library with a source file that changed
// after it was built, since the text shown beside its lines may then be of other lines.
func staleSources(p *profile.Profile) (warnings []string) {
	sources := map[string]map[string]bool{}
	for _, location := range p.Location {
		if location.Mapping == nil {
			continue
		}
		object := location.Mapping.File
		if sources[object] == nil {
			sources[object] = map[string]bool{}
		}
		for _, line := range location.Line {
			sources[object][line.Function.Filename] = true
		}
	}
	for _, object := range slices.Sorted(maps.Keys(sources)) {
		newer := newerThan(object, slices.Sorted(maps.Keys(sources[object])))
		if len(newer) == 0 {
			continue
		}
		which := newer[0] + " is"
		if len(newer) > 1 {
			which = fmt.Sprintf("%s and %d more source files are", newer[0], len(newer)-1)
		}
		warnings = append(warnings, fmt.Sprintf("%s newer than %s, so lines may be shown with the wrong text.\nBuild it again", which, filepath.Base(object)))
	}
	return warnings
}

func newerThan(object string, sources []string) (newer []string) {
	built, err := os.Stat(object)
	if err != nil {
		return nil
	}
	for _, source := range sources {
		// An installed header or toolchain has the time of its package, which says nothing.
		if info, err := os.Stat(source); err == nil && !installed(source) && info.ModTime().After(built.ModTime()) {
			newer = append(newer, source)
		}
	}
	return newer
}

func installed(path string) bool { return strings.HasPrefix(path, "/usr/") }
