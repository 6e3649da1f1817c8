package build

import (
	"encoding/json"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/attrib/attrib/internal/build/cache"
	"github.com/attrib/attrib/internal/build/inputs"
	"github.com/attrib/attrib/internal/build/side"
	"github.com/attrib/attrib/internal/host/files"
)

// A product is what is known of a build, and is kept beside it in the cache.
type product struct {
	Hash     string // of the code and data in $ATTRIB_OUT_DIR
	Command  string
	Compiler string
	Counting string   // the name of a second worker, built for counting
	Prefixes []prefix // the first that matches a source's path applies
	Warnings []string
	Notes    []string

	Record inputs.Record // what the build read
	Own    inputs.Record // the entry's own files, so that damage is noticed
	Wrote  []string      // the files that the build wrote outside its own folders
	Top    string        // where a side's tree stood while it was built
	Unseen string        // why the build could not be observed; such a product is not kept
}

// A prefix moves a folder. A relative To starts at the project's root.
type prefix struct{ From, To string }

const manifestName = "product.json"

// layout changes whenever attrib builds the same recipe differently.
const layout = "3"

// recipeKey hashes all that decides a product and is known before the build.
func (t *task) recipeKey() string {
	r := t.recipe
	if r.Tool != nil {
		// Backends that run different programs of one tool's product share a build.
		r.Run = nil
	}
	parts, _ := json.Marshal([]any{t.tool.Identity(), r.Dir, r.Run, r.Env, t.variant, t.keyVariables(), t.builder.Root, t.tree != nil})
	return cache.Key(layout, t.builder.kitKey, string(parts))
}

// productKey adds the files that the user says matter. They can cause a build, and never prevent one.
func (t *task) productKey() string {
	own := slices.DeleteFunc(matching(t.dir(), t.recipe.Sources), func(path string) bool {
		name, ok := side.Within(t.root(), path)
		return ok && t.project().State(name) == inputs.Missing
	})
	parts := []string{t.recipeKey()}
	for _, path := range own {
		name, _ := side.Within(t.root(), path)
		parts = append(parts, name, inputs.State(path))
	}
	return cache.Key(parts...)
}

func (t *task) save() error {
	data, err := json.Marshal(t.product)
	if err != nil {
		return err
	}
	if err := files.Write(filepath.Join(t.entry, manifestName), data); err != nil {
		return err
	}
	return cache.Seal(t.entry)
}

// load takes from the cache a whole product that was built from what the task would read.
func (t *task) load() bool {
	var found product
	entry, ok := cache.Find(t.productKey(), func(dir string) bool {
		found = product{}
		data, err := os.ReadFile(filepath.Join(dir, manifestName))
		if err != nil || json.Unmarshal(data, &found) != nil {
			return false
		}
		for i, file := range found.Own.Inputs {
			found.Own.Inputs[i].Path = filepath.Join(dir, file.Path)
		}
		return found.Record.Holds(t.project()) && found.Record.SameVariables(t.project(), t.variables(), t.tool.Identity()) && found.Own.Holds(nil)
	})
	if ok {
		t.entry, t.product = entry, found
	}
	return ok
}

// sourcePath returns a path from the product's line tables as a profile shows
// it: relative if it is the project's own, else absolute.
func (t *task) sourcePath(path string) string {
	if path == "" || path == "???" {
		return ""
	}
	path = filepath.Clean(path)
	root := t.builder.Root
	prefixes := append([]prefix{{mappedKit, t.builder.kit}}, t.product.Prefixes...)
	if t.tree != nil {
		prefixes = append(prefixes, prefix{t.tree.Root, "."}, prefix{root, "."}, prefix{t.tree.Top, "/"}, prefix{t.product.Top, "/"})
	} else if filepath.Dir(root) != root {
		// A script, or a program that attrib did not build, has the project's files under their whole paths.
		prefixes = append(prefixes, prefix{root, "."})
	}
	for _, p := range prefixes {
		if rel, ok := side.Within(p.From, path); ok {
			return t.fromRoot(filepath.Join(p.To, rel))
		}
	}
	if filepath.IsAbs(path) {
		return path
	}
	// A relative path is the project's, if it is there, or a system library's.
	for _, dir := range []string{t.recipe.Dir, root} {
		if _, err := os.Stat(filepath.Join(dir, path)); err != nil {
			continue
		}
		if rel, ok := side.Within(root, filepath.Join(dir, path)); ok {
			return t.fromRoot(rel)
		}
	}
	return filepath.Join("/elsewhere", strings.TrimLeft(path, "./"))
}

func (t *task) fromRoot(path string) string {
	// A neighbour of the project was reached through its stand-in.
	if under(t.product.Top, path) {
		return strings.TrimPrefix(path, t.product.Top)
	}
	// Nobody works in the embedded suite's folder, so pprof needs its whole path.
	if !filepath.IsAbs(path) && (t.builder.embedded || !filepath.IsLocal(path)) {
		return filepath.Join(t.builder.Root, path)
	}
	return path
}
