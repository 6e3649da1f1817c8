package gobench

import (
	"context"
	"fmt"
	"path"
	"slices"
	"strings"

	"github.com/attrib/attrib/internal/build/gotool"
	"github.com/attrib/attrib/internal/suite"
)

// An entry of the key exclude names packages, as the go command takes them, or
// benchmarks, by a glob over their ids or over the names that `go test` prints.

// excludes reports whether a benchmark of the tool's package is left out, by itself or with a parent.
func (t tool) excludes(name string) bool {
	for _, entry := range t.excluded {
		matches := suite.Matcher(entry)
		for name := name; name != "."; name = path.Dir(name) {
			if matches(t.importPath+"."+name) || matches(name) || matches(strings.TrimPrefix(name, "Benchmark")) {
				return true
			}
		}
	}
	return false
}

// excludesAll reports whether every benchmark of the tool's package p is left out.
func (t tool) excludesAll(p gotool.Package) bool {
	found, err := benchmarksIn(p)
	return err == nil && !slices.ContainsFunc(found, func(b benchmark) bool { return !t.excludes(b.name) })
}

// withoutExcluded returns the packages that no entry names. The request runs in the
// folder of attrib.toml.
func withoutExcluded(ctx context.Context, r gotool.Request, packages []gotool.Package, entries []string) ([]gotool.Package, error) {
	paths := slices.Clone(entries)
	for _, entry := range entries {
		if !strings.HasPrefix(entry, ".") && !strings.Contains(entry, "...") {
			continue
		}
		named, err := r.List(ctx, []string{"-e"}, entry)
		if err != nil {
			return nil, fmt.Errorf("[go] exclude: %w", err)
		}
		for _, p := range named {
			paths = append(paths, p.ImportPath)
		}
	}
	return slices.DeleteFunc(slices.Clone(packages), func(p gotool.Package) bool { return slices.Contains(paths, p.ImportPath) }), nil
}
