package gotool

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"path/filepath"
	"slices"
	"strings"
)

// A Package is a package as `go list` describes it.
type Package struct {
	ImportPath, Name, Dir, ForTest string
	Standard, DepOnly              bool
	Module                         *struct{ Path, Version, Dir, GoMod, Sum string }
	Error                          *struct{ Err string }

	GoFiles, CgoFiles, CFiles, CXXFiles, HFiles, SFiles, SysoFiles, EmbedFiles []string
	TestGoFiles, XTestGoFiles                                                  []string
}

const listFields = "-json=ImportPath,Name,Dir,ForTest,Standard,DepOnly,Module,Error," +
	"GoFiles,CgoFiles,CFiles,CXXFiles,HFiles,SFiles,SysoFiles,EmbedFiles,TestGoFiles,XTestGoFiles"

// List runs go list on the patterns.
func (r Request) List(ctx context.Context, flags []string, patterns ...string) ([]Package, error) {
	out, err := r.overlaid(ctx, nil, "list", slices.Concat([]string{"-buildvcs=false", listFields}, r.tagged(flags), []string{"--"}, patterns)...)
	if err != nil {
		return nil, err
	}
	var packages []Package
	for decoder := json.NewDecoder(bytes.NewReader(out)); decoder.More(); {
		var p Package
		if err := decoder.Decode(&p); err != nil {
			return nil, fmt.Errorf("cannot read the output of go list: %w", err)
		}
		packages = append(packages, p)
	}
	if len(packages) == 0 {
		return nil, fmt.Errorf("%s matches no Go package", strings.Join(patterns, " "))
	}
	return packages, nil
}

// Dependencies returns all that the binary is made of, with the requested package last.
func (r Request) Dependencies(ctx context.Context) ([]Package, error) {
	flags := []string{"-deps"}
	if r.Test {
		flags = append(flags, "-test")
	}
	all, err := r.List(ctx, flags, r.Package)
	var packages, requested []Package
	for _, p := range all {
		switch {
		case p.DepOnly || p.ForTest != "":
			p.ImportPath, _, _ = strings.Cut(p.ImportPath, " ")
			packages = append(packages, p)
		case !r.Test || len(requested) == 0: // the second is the generated main of the test
			requested = append(requested, p)
		}
	}
	if err == nil && len(requested) != 1 {
		err = fmt.Errorf("%s matches %d Go packages, and a worker is one", r.Package, len(requested))
	}
	return append(packages, requested...), err
}

// trimmedDir returns the name that -trimpath gives the package's folder.
func (p Package) trimmedDir() string {
	if m := p.Module; m != nil && m.Version != "" {
		return m.Path + "@" + m.Version + strings.TrimPrefix(p.ImportPath, m.Path)
	}
	return p.ImportPath
}

// Paths maps the folders that a binary names to real ones: relative to the
// project's top for its own, and absolute for the rest.
func (r Request) Paths(packages []Package) map[string]string {
	root, _ := filepath.Abs(cmp.Or(r.Root, r.Dir))
	resolved, _ := filepath.EvalSymlinks(root)
	paths := map[string]string{}
	for _, p := range packages {
		dir := p.Dir
		for _, top := range []string{root, resolved} {
			if within(top, p.Dir) {
				dir, _ = filepath.Rel(top, p.Dir)
			}
		}
		paths[p.trimmedDir()] = filepath.ToSlash(dir)
	}
	return paths
}
