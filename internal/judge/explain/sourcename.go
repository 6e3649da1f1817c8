package explain

import "github.com/google/pprof/profile"

// SourceName returns a function's name without the suffixes that compilers add.
func SourceName(name string) string { return sourceName(&profile.Function{Name: name}, "") }
