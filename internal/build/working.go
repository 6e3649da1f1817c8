package build

import (
	"context"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"

	"github.com/attrib/attrib/internal/build/cache"
	"github.com/attrib/attrib/internal/build/checkout"
	"github.com/attrib/attrib/internal/build/inputs"
	"github.com/attrib/attrib/internal/build/side"
	"github.com/attrib/attrib/internal/suite"
	"github.com/attrib/attrib/worker/kit"
)

// A workingTree lists the user's files, by their paths from the root.
type workingTree struct {
	root    string
	files   []string // those that git tracks or would track
	ignored []string // a folder stands for all in it
	sparse  map[string]bool
}

func (b *Builder) workingTree(ctx context.Context) (*workingTree, error) {
	if b.working != nil {
		return b.working, nil
	}
	w := &workingTree{root: b.Root, sparse: map[string]bool{}}
	if b.Repo == nil {
		w.files = visibleFiles(b.Root)
		b.working = w
		return w, nil
	}
	var err error
	if w.files, err = checkout.Files(ctx, b.Root); err != nil {
		return nil, err
	}
	w.files = slices.DeleteFunc(w.files, func(name string) bool { return underAny(b.fixed, filepath.Join(b.Root, name)) })
	if w.ignored, err = b.Repo.Ignored(ctx); err != nil {
		return nil, err
	}
	sparse, err := b.Repo.Sparse(ctx)
	if err != nil {
		return nil, err
	}
	for _, name := range sparse {
		w.sparse[name] = inputs.State(filepath.Join(b.Root, name)) == inputs.Missing
	}
	b.working = w
	return w, nil
}

func under(dir, path string) bool {
	_, ok := side.Within(dir, path)
	return ok
}

// visibleFiles lists a project without git, leaving out hidden files and caches.
func visibleFiles(root string) (names []string) {
	_ = filepath.WalkDir(root, func(path string, d fs.DirEntry, err error) error {
		switch {
		case err != nil || path == root:
		case d.IsDir() && (d.Name()[0] == '.' || d.Name() == "__pycache__" || isBuildFolder(path)):
			return fs.SkipDir
		case !d.IsDir() && d.Name()[0] != '.':
			name, _ := side.Within(root, path)
			names = append(names, name)
		}
		return nil
	})
	return names
}

// objectFile matches what compilers leave beside the sources.
var objectFile = regexp.MustCompile(`\.(o|lo|gch|pch|pyc)$`)

// everything is the side.Choice that makes a commit into a copy of the working
// tree. What earlier builds left there stays behind, even if git does not ignore it.
func (w *workingTree) everything(commit map[string]string) (names []string) {
	for name := range commit {
		if !w.sparse[name] {
			names = append(names, name)
		}
	}
	committed := map[string]bool{".": true}
	for name := range commit {
		for dir := filepath.Dir(name); !committed[dir]; dir = filepath.Dir(dir) {
			committed[dir] = true
		}
	}
	built := map[string]bool{}
	var inBuildFolder func(name string) bool
	inBuildFolder = func(name string) bool {
		dir := filepath.Dir(name)
		if _, known := built[dir]; !known {
			built[dir] = !committed[dir] && (isBuildFolder(filepath.Join(w.root, dir)) || inBuildFolder(dir))
		}
		return built[dir]
	}
	for _, name := range w.files {
		if !objectFile.MatchString(name) && filepath.Base(name) != "CMakeCache.txt" && !inBuildFolder(name) {
			names = append(names, name)
		}
	}
	return names
}

// isIgnored reports whether git ignores a file, or a folder that holds it.
func (w *workingTree) isIgnored(name string) bool {
	return slices.ContainsFunc(w.ignored, func(ignored string) bool {
		return name == ignored || strings.HasPrefix(name, ignored+"/")
	})
}

// ignoredSettings returns the ignored files that choose the versions of tools
// and dependencies. Both sides get them, since otherwise neither would be built as the user builds.
func (w *workingTree) ignoredSettings() (names []string) {
	for _, name := range w.ignored {
		switch base := filepath.Base(name); {
		case base == ".cargo":
			names = append(names, filepath.Join(name, "config.toml"), filepath.Join(name, "config"))
		case base == "Cargo.lock" || side.IsSetting(name) || side.IsSetting(filepath.Dir(name)) && strings.HasPrefix(base, "config"):
			names = append(names, name)
		}
	}
	return names
}

// matching returns the files that patterns name, from dir. A folder stands for all that it holds.
func matching(dir string, patterns []string) []string {
	var paths []string
	for _, pattern := range patterns {
		base, rest := doublestar.SplitPattern(filepath.ToSlash(filepath.Clean(pattern)))
		if !filepath.IsAbs(base) {
			base = filepath.Join(dir, base)
		}
		if info, err := os.Stat(filepath.Join(base, rest)); err == nil && info.IsDir() {
			base, rest = filepath.Join(base, rest), "**"
		}
		names, _ := doublestar.Glob(os.DirFS(base), rest, doublestar.WithFilesOnly(), doublestar.WithNoFollow())
		for _, name := range names {
			if !slices.ContainsFunc(strings.Split(name, "/"), func(part string) bool { return part == ".git" || part == ".attrib" }) {
				paths = append(paths, filepath.Join(base, name))
			}
		}
	}
	slices.Sort(paths)
	return slices.Compact(paths)
}

// matchingAmong returns those of a commit's files that a recipe's harness and data name.
func (w *workingTree) matchingAmong(r suite.Recipe, commit map[string]string) (names []string) {
	for _, pattern := range slices.Concat(r.Harness, r.Data) {
		base, rest := doublestar.SplitPattern(filepath.ToSlash(filepath.Clean(pattern)))
		if !filepath.IsAbs(base) {
			base = filepath.Join(r.Dir, base)
		}
		for name := range commit {
			rel, ok := strings.CutPrefix(filepath.Join(w.root, name), base+string(filepath.Separator))
			if ok && !w.sparse[name] && (doublestar.MatchUnvalidated(rest, rel) || !strings.ContainsAny(rest, "*?[{") && under(rest, rel)) {
				names = append(names, name)
			}
		}
	}
	return names
}

// dataHash hashes the names and contents of a recipe's data files. It is "" if
// there are none. Saved runs hold it, so it must stay what it has always been.
func dataHash(root string, r suite.Recipe) string {
	var names, states []string
	for _, path := range matching(r.Dir, r.Data) {
		name, _ := side.Within(root, path)
		if target := realPath(path); isFile(target) {
			path = target
		}
		names, states = append(names, filepath.ToSlash(name)), append(states, inputs.State(path))
	}
	if names == nil {
		return ""
	}
	return cache.Key(append(names, states...)...)
}

func warnOfEmptyPatterns(log Log, r suite.Recipe) {
	if r.Tool != nil {
		return
	}
	byKey := map[string][]string{"sources": r.Sources, "harness": r.Harness, "data": r.Data}
	for _, key := range slices.Sorted(maps.Keys(byKey)) {
		for _, pattern := range byKey[key] {
			if len(matching(r.Dir, []string{pattern})) == 0 {
				log.Warn("the %s pattern %q matches no file under %s", key, pattern, r.Dir)
			}
		}
	}
}

var (
	kitLanguages = regexp.MustCompile(`\.(c|h|cc|cpp|cxx|hh|hpp|go|rs|py|lua)$`)
	kitUse       = regexp.MustCompile(`(?m)^\s*#\s*include\s*["<](.*/)?attrib\.h[">]|^\s*(import\s+)?(\S+\s+)?"\S*/attrib"\s*$` +
		`|^\s*(pub\s+)?(mod|use)\s+(crate::)?attrib\b|^\s*(import|from)\s+attrib\b|require\s*\(?\s*["']attrib["']`)
	kitCall = regexp.MustCompile(`\battrib_(serve|add)|\battrib(\.|::)(serve|case|add|Main|Worker)\b`)
	// Every kit says what it is in its first comment.
	kitText = regexp.MustCompile(`attrib kit|attrib worker|worker for the attrib`)
)

// harness returns the files that are laid over a commit: the harness, the data, and any copy of a kit.
func (w *workingTree) harness(r suite.Recipe) (laid []string) {
	for _, path := range matching(r.Dir, slices.Concat(r.Harness, r.Data)) {
		if name, ok := side.Within(w.root, path); ok {
			laid = append(laid, name)
		}
	}
	use := kitUse
	for _, name := range w.files {
		switch {
		case isKit(filepath.Join(w.root, name)):
			laid = append(laid, name)
		case isNamedLikeKit(name):
			// The project has an "attrib" of its own, so importing that name makes nothing a worker.
			use = kitCall
		}
	}
	for _, name := range w.files {
		if len(r.Harness) > 0 || !kitLanguages.MatchString(name) {
			continue
		}
		if text, err := os.ReadFile(filepath.Join(w.root, name)); err == nil && strings.Contains(string(text), "attrib") && use.Match(text) {
			laid = append(laid, name)
		}
	}
	if len(r.Harness) == 0 && r.DefinesBenchmarks != nil {
		for _, name := range w.files {
			if r.DefinesBenchmarks(w.root, name) {
				laid = append(laid, name)
			}
		}
	}
	slices.Sort(laid)
	return slices.Compact(laid)
}

func isNamedLikeKit(path string) bool {
	name := filepath.Base(path)
	return slices.Contains([]string{"attrib.h", "attrib.rs", "attrib.py", "attrib.lua"}, name) || name == "attrib.go" && filepath.Base(filepath.Dir(path)) == "attrib"
}

// isKit reports whether a file belongs to a copy of a kit, of any version.
func isKit(path string) bool {
	if dir := filepath.Dir(path); filepath.Base(dir) == "attrib" && kit.Files("go")[filepath.Base(path)] != nil {
		path = filepath.Join(dir, "attrib.go")
	}
	if !isNamedLikeKit(path) {
		return false
	}
	text, err := os.ReadFile(path)
	return err == nil && kitText.Match(text)
}
