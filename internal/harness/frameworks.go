package harness

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/attrib/attrib/internal/harness/takeover"
	"github.com/attrib/attrib/internal/suite"
)

// noFramework is the value of a backend's key framework that turns recognition off.
const noFramework = "none"

// frameworks returns those whose programs a backend may build.
func frameworks() (found []*takeover.Framework) {
	for _, h := range all {
		if f, ok := h.(interface{ Describe() *takeover.Framework }); ok {
			found = append(found, f.Describe())
		}
	}
	return found
}

// Complete checks the framework that a backend names. It returns the backend
// with the test by which its benchmark files are known, as its default harness.
func Complete(entry suite.Backend) (suite.Backend, error) {
	var names []string
	for _, f := range frameworks() {
		names = append(names, f.Name)
	}
	if entry.Framework != "" && entry.Framework != noFramework && !slices.Contains(names, entry.Framework) {
		return entry, fmt.Errorf("backend %q names the framework %q.\nChoose one of %s, or %s for a worker",
			entry.Name, entry.Framework, strings.Join(names, ", "), noFramework)
	}
	if entry.Build != "" && entry.Framework != noFramework && len(entry.Commands) == 0 {
		entry.DefinesBenchmarks = func(root, name string) bool { return takeover.Defining(frameworks(), root, name) != nil }
	}
	return entry, nil
}

// Adopt returns an attrib.toml for the benchmarks that the CMake project in dir has already, or "" if it has none.
func Adopt(ctx context.Context, dir string) (string, error) {
	return takeover.Adopt(ctx, frameworks(), dir)
}
