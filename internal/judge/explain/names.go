package explain

import (
	"path"
	"regexp"
	"strings"

	"github.com/google/pprof/profile"
)

var (
	// What compilers and linkers add to a name, bare or as demanglers print it.
	suffix = regexp.MustCompile(`(` +
		`\.(isra|constprop|part|cold|lto_priv|llvm|__uniq|specialized|clone)\.\d+|\.(cold|localalias)` +
		`| \[clone \.[\w.]+\]| \(\.[\w.]+\)|::h[0-9a-f]{16}|@@?[A-Z][\w.]*)$`)
	// The hash after a crate's name, in Rust's newer mangling.
	crateHash = regexp.MustCompile(`\[[0-9a-f]{12,16}\]::`)
	// A piece that was split off a function, and is entered from it.
	fragment = regexp.MustCompile(`\.(cold|part)\b`)
	// What profilers call a function that has no symbol.
	noSymbol = regexp.MustCompile(`^(|\?\?\?|0x[0-9a-fA-F]+)$`)
)

// sourceName returns a function's name without what differs between builds.
func sourceName(f *profile.Function, object string) string {
	name := f.Name
	switch {
	case noSymbol.MatchString(name) && object == "":
		return "[no symbol]"
	case noSymbol.MatchString(name):
		// Addresses shift with every edit.
		return "[" + object + "]"
	case strings.HasSuffix(f.Filename, ".go"):
		return name // main.cold is a function of package main
	}
	for {
		at := suffix.FindStringIndex(name)
		if at == nil || at[0] == 0 {
			return crateHash.ReplaceAllString(name, "::")
		}
		name = name[:at[0]]
	}
}

func objectName(m *profile.Mapping) string {
	if m == nil || m.File == "" || m.File == "???" {
		return ""
	}
	return path.Base(m.File)
}

var libcObject = regexp.MustCompile(`^(libc[.-]|ld-musl-|ld-linux)`)

// inProject reports whether a file is the project's. Distributions build libc
// with relative paths such as ./malloc/malloc.c.
func inProject(file, object string) bool {
	return file != "" && file != "???" && !path.IsAbs(file) && !strings.HasPrefix(file, "<") && !libcObject.MatchString(object)
}
