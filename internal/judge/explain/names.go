package explain

import (
	"path"
	"regexp"

	"github.com/google/pprof/profile"

	"github.com/attrib/attrib/internal/trace/symbols"
)

// noSymbol matches what profilers call a function that has no symbol.
var noSymbol = regexp.MustCompile(`^(|\?\?\?|0x[0-9a-fA-F]+)$`)

// sourceName returns a function's name without what differs between builds.
func sourceName(f *profile.Function, object string) string {
	name := f.Name
	switch {
	case noSymbol.MatchString(name) && object == "":
		return "[no symbol]"
	case noSymbol.MatchString(name):
		// Addresses shift with every edit.
		return "[" + object + "]"
	}
	return symbols.SourceName(name, f.Filename)
}

// SourceName returns a function's name without the suffixes that compilers add.
func SourceName(name string) string { return sourceName(&profile.Function{Name: name}, "") }

func objectName(m *profile.Mapping) string {
	if m == nil || m.File == "" || m.File == "???" {
		return ""
	}
	return path.Base(m.File)
}
