package symbols

import (
	"path"
	"regexp"
	"slices"
	"strings"
)

var (
	// What compilers and linkers add to a name, bare or as demanglers print it.
	suffix = regexp.MustCompile(`(` +
		`\.(isra|constprop|part|cold|lto_priv|llvm|__uniq|specialized|clone)\.\d+|\.(cold|localalias)` +
		`| \[clone \.[\w.]+\]| \(\.[\w.]+\)|::h[0-9a-f]{16}|@@?[A-Z][\w.]*)$`)
	// The hash after a crate's name, in Rust's newer mangling.
	crateHash = regexp.MustCompile(`\[[0-9a-f]{12,16}\]::`)
	fragment  = regexp.MustCompile(`\.(cold|part)\b`)
	namesake  = regexp.MustCompile(`^([^:<>()\[]+):([^:].*)$`)
	libc      = regexp.MustCompile(`^(libc[.-]|ld-musl-|ld-linux)`)
)

// SourceName returns the name of a function in a file, without the suffixes that compilers add.
func SourceName(name, file string) string {
	// Most names have none, and the patterns are slow on long ones.
	if !strings.ContainsAny(name, ".@[") && !strings.Contains(name, "::h") {
		return name
	}
	// Go's main.cold is a function of package main, and Python's names are alike.
	if strings.HasSuffix(file, ".go") || strings.HasSuffix(file, ".py") {
		return name
	}
	for {
		at := suffix.FindStringIndex(name)
		if at == nil || at[0] == 0 {
			return crateHash.ReplaceAllString(name, "::")
		}
		name = name[:at[0]]
	}
}

// IsFragment reports whether a symbol is a piece that was split off a function, and is entered from it.
func IsFragment(symbol, file string) bool {
	return SourceName(symbol, file) != symbol && fragment.MatchString(symbol)
}

// IsLibc reports whether an object is the C library or its loader.
func IsLibc(object string) bool { return libc.MatchString(path.Base(object)) }

// InProject reports whether a profile's file is the project's: those have relative paths.
// Distributions build libc with relative paths too, such as ./malloc/malloc.c.
// A Python environment may lie in the project's folder, and is no part of it.
func InProject(file, object string) bool {
	return file != "" && file != "???" && !path.IsAbs(file) && !strings.HasPrefix(file, "<") && !IsLibc(object) &&
		!strings.Contains(file, "/lib/python3.")
}

// Namesake returns the name of a function in one of several files that each have
// a function of that name. As in GDB, it is "a.c:helper". It has as much of the
// file's path as tells it from the others.
func Namesake(name, file string, files []string) string {
	folders := strings.Split(file, "/")
	for first := len(folders) - 1; first > 0; first-- {
		tail := strings.Join(folders[first:], "/")
		shared := func(other string) bool { return other != file && strings.HasSuffix("/"+other, "/"+tail) }
		if !slices.ContainsFunc(files, shared) {
			return tail + ":" + name
		}
	}
	return file + ":" + name
}

// SplitNamesake undoes Namesake. The file is "" for any other name.
func SplitNamesake(name string) (file, bare string) {
	if parts := namesake.FindStringSubmatch(name); parts != nil {
		return parts[1], parts[2]
	}
	return "", name
}
