package build

import (
	"cmp"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/attrib/attrib/internal/build/inputs"
	"github.com/attrib/attrib/internal/build/side"
	"github.com/attrib/attrib/internal/host/observe"
)

// Terms say on what terms two sides are compared. Paths start at the project's root.
type Terms struct {
	Replaced []string // the harness and data files that differ at the baseline, where today's took their place
	Shared   []string // the files that git ignores, and that both sides read from the working tree
	Unseen   string   // why the sides could not be observed, or ""
}

// Check looks at what two sides' builds and workers have used so far. It refuses
// sides that share code of the project's, and else returns what was held equal.
func Check(now, was *Program) (Terms, error) {
	var terms Terms
	if now.task == nil || was.task == nil || now.task.tree == nil || was.task.tree == nil {
		return terms, nil
	}
	if was.task.commit != nil {
		terms.Replaced = was.task.tree.Replaced
	}
	differing := Edited(now, was)
	written := slices.Concat(now.task.product.Wrote, was.task.product.Wrote)
	for _, p := range []*Program{was, now} {
		t := p.task
		observed, err := p.watch.uses()
		if err != nil {
			terms.Unseen = err.Error()
		}
		terms.Unseen = cmp.Or(terms.Unseen, t.product.Unseen)
		running, _ := t.sortUses(observed)
		if err := t.checkWritten(running, written); err != nil {
			return terms, err
		}
		for _, step := range []struct {
			name string
			uses map[string]observe.Use
		}{{"build", t.product.Record.Uses()}, {"worker", running}} {
			shared, err := t.checkReach(step.name, step.uses)
			if err == nil {
				err = t.checkCopies(step.name, step.uses, differing, now.task.tree, was.task.tree)
			}
			if err != nil {
				return terms, err
			}
			terms.Shared = append(terms.Shared, shared...)
		}
	}
	slices.Sort(terms.Shared)
	terms.Shared = slices.Compact(terms.Shared)
	sides := &[2]*watch{now.watch, was.watch}
	now.watch.checked.Store(sides)
	was.watch.checked.Store(sides)
	return terms, nil
}

func isFile(path string) bool {
	info, err := os.Lstat(path)
	return err == nil && info.Mode().IsRegular()
}

// readOutside returns the files outside the side's tree that were read or run, sorted.
func readOutside(uses map[string]observe.Use) []string {
	return slices.DeleteFunc(slices.Sorted(maps.Keys(uses)), func(path string) bool {
		return !filepath.IsAbs(path) || !uses[path].Has(observe.Read|observe.Ran) || !isFile(path)
	})
}

// checkWritten refuses a worker that reads what a build wrote to a place that both sides' builds write to.
func (t *task) checkWritten(uses map[string]observe.Use, written []string) error {
	for _, path := range readOutside(uses) {
		if slices.Contains(written, path) {
			return fmt.Errorf("worker %q reads %s, which each side's build writes, so both would get the later one's.\n"+
				`Have the build put it in "$ATTRIB_OUT_DIR" or in the project`, t.name, path)
		}
	}
	return nil
}

// checkReach looks at the working tree's files that a side used in spite of
// turning. It returns those that both sides may share, and refuses the others.
func (t *task) checkReach(step string, uses map[string]observe.Use) (shared []string, err error) {
	for _, path := range readOutside(uses) {
		path = pythonSource(path)
		name, inProject := side.Within(t.builder.Root, path)
		switch {
		case !inProject || t.isFixed(path) || t.tree.State(name) == inputs.State(path):
		case !t.builder.working.isIgnored(name):
			return nil, fmt.Errorf("the %s of %q reaches %s in the working tree, and not its own side's.\n"+
				"Name it by a relative path or through $ATTRIB_SOURCE; for an installed package, put its folder in the backend's env, as PYTHONPATH", step, t.name, name)
		case t.isInstalled(path, uses):
		case inputs.IsCompiled(path):
			return nil, fmt.Errorf("the %s of %q uses %s from the working tree. Git ignores that file, so both sides would run today's code in it.\n"+
				"Have the backend's build make it or, if it is not built from this project, name it under data", step, t.name, name)
		default:
			shared = append(shared, name)
		}
	}
	return shared, nil
}

// isInstallation reports whether a folder holds an interpreter's or a package manager's installed files.
func isInstallation(dir string) bool {
	if slices.Contains([]string{"node_modules", "site-packages", "lua_modules", ".pixi", ".tox", ".nox"}, filepath.Base(dir)) {
		return true
	}
	interpreters, _ := filepath.Glob(filepath.Join(dir, "lib", "*", "site-packages"))
	return len(interpreters) > 0 || hasAny(dir, "pyvenv.cfg", "conda-meta") || hasAny(dir, "bin") && hasAny(dir, "lib")
}

func hasAny(dir string, names ...string) bool {
	return slices.ContainsFunc(names, func(name string) bool {
		_, err := os.Lstat(filepath.Join(dir, name))
		return err == nil
	})
}

// isInstalled reports whether a file in the working tree belongs to a tool or a package that is installed there.
func (t *task) isInstalled(path string, uses map[string]observe.Use) bool {
	for dir := filepath.Dir(path); dir != t.builder.Root; dir = filepath.Dir(dir) {
		// A prefix with bin and lib may as well be this project's own, unless it supplies a tool.
		onlyPrefix := hasAny(dir, "bin") && !hasAny(dir, "pyvenv.cfg", "conda-meta")
		if isInstallation(dir) && (!onlyPrefix || ranFrom(filepath.Join(dir, "bin"), uses)) {
			return true
		}
	}
	return false
}

func ranFrom(dir string, uses map[string]observe.Use) bool {
	for path, use := range uses {
		if use.Has(observe.Ran) && filepath.Dir(path) == dir && isFile(path) {
			return true
		}
	}
	return false
}

// checkCopies refuses a side that reads, in place of a file that differs between
// the sides, a copy of it from elsewhere, as after `pip install .` or `make install`.
func (t *task) checkCopies(step string, uses map[string]observe.Use, differing []string, now, was *side.Tree) error {
	unread := map[string][]string{}
	for _, name := range differing {
		if !uses[name].Has(observe.Read | observe.Ran) {
			unread[filepath.Base(name)] = append(unread[filepath.Base(name)], name)
		}
	}
	for _, path := range readOutside(uses) {
		source := pythonSource(path)
		for _, name := range unread[filepath.Base(source)] {
			state := inputs.State(source)
			// A file that only one side has may have been copied from there, as when a library is vendored.
			edited := now.State(name) != inputs.Missing && was.State(name) != inputs.Missing
			isCopy := edited && (inputs.SameContent(state, now.State(name)) || inputs.SameContent(state, was.State(name)))
			if isCopy || t.installedFromProject(source, name) {
				return fmt.Errorf("the %s of %q reads %s, a copy of %s, so both sides would get the same version of it.\n"+
					"Remove the copy, or put the project's own folder first on the search path, as with PYTHONPATH in the backend's env", step, t.name, source, name)
			}
		}
	}
	return nil
}

var pythonCache = regexp.MustCompile(`/__pycache__/([^/.]+)\.[^/]*pyc$`)

// pythonSource returns the source for which Python read a compiled file, and any other path as it is.
func pythonSource(path string) string { return pythonCache.ReplaceAllString(path, "/$1.py") }

// installedFromProject reports whether pip's records say that it put a file there from the project, in whatever version.
func (t *task) installedFromProject(path, name string) bool {
	packages, rest, ok := strings.Cut(path, "-packages/")
	if !ok || !strings.HasSuffix("/"+name, "/"+rest) {
		return false
	}
	entries, _ := os.ReadDir(packages + "-packages")
	return slices.ContainsFunc(entries, func(entry os.DirEntry) bool {
		dir := filepath.Join(packages+"-packages", entry.Name())
		origin, _ := os.ReadFile(filepath.Join(dir, "direct_url.json"))
		if !strings.Contains(string(origin), "file://"+t.builder.Root) {
			return false
		}
		record, _ := os.ReadFile(filepath.Join(dir, "RECORD"))
		return strings.Contains(string(record), rest+",")
	})
}

// Join returns the terms of two comparisons as one.
func (terms Terms) Join(other Terms) Terms {
	union := func(a, b []string) []string { return slices.Compact(slices.Sorted(slices.Values(slices.Concat(a, b)))) }
	return Terms{union(terms.Replaced, other.Replaced), union(terms.Shared, other.Shared), cmp.Or(terms.Unseen, other.Unseen)}
}

// maxNames is the number of files that a note names before it counts the rest.
const maxNames = 50

// Notes returns the sentences that tell a user of the terms.
func (terms Terms) Notes() (notes []string) {
	if len(terms.Replaced) > 0 {
		notes = append(notes, "Both sides use today's harness and data, so what changed in these files is not measured: "+list(terms.Replaced, maxNames)+".")
	}
	if len(terms.Shared) > 0 {
		notes = append(notes, "Both sides read these files from the working tree, where git ignores them: "+list(terms.Shared, maxNames)+".")
	}
	if terms.Unseen != "" {
		notes = append(notes, fmt.Sprintf("The files that builds and workers open cannot be observed (%s). So no build is kept for a later run, "+
			"and it is not checked whether both sides use an installed copy of the project's code, or a file that git ignores.", terms.Unseen))
	}
	return notes
}
