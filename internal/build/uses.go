package build

import (
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/attrib/attrib/internal/build/inputs"
	"github.com/attrib/attrib/internal/build/side"
	"github.com/attrib/attrib/internal/host/observe"
	"github.com/attrib/attrib/internal/host/proc"
)

// rules returns how the task's commands are kept out of the working tree.
func (t *task) rules() observe.Rules {
	if t.tree == nil {
		return observe.Rules{}
	}
	root := t.builder.Root
	rules := observe.Rules{Moves: []observe.Move{{From: root, To: t.tree.Root}}, Fixed: t.builder.fixed}
	for _, name := range t.builder.working.ignored {
		// Python's compiled files hold today's code.
		if !strings.Contains(name, "__pycache__") {
			rules.Spare = append(rules.Spare, filepath.Join(root, name))
		}
	}
	return rules
}

// tripwire is for where commands cannot be observed. It starts to notice when the working tree's
// files that differ from the side's are opened. The function that it returns ends that, and returns their uses.
func (t *task) tripwire() func() map[string]observe.Use {
	var paths []string
	if t.tree != nil {
		for _, name := range t.builder.working.files {
			path := filepath.Join(t.builder.Root, name)
			if inputs.State(path) == t.tree.State(name) {
				continue
			}
			stem := strings.TrimSuffix(filepath.Base(path), ".py")
			compiled, _ := filepath.Glob(filepath.Join(filepath.Dir(path), "__pycache__", stem+".*pyc"))
			paths = append(append(paths, path), compiled...)
		}
	}
	opened := observe.Tripwire(paths)
	return func() map[string]observe.Use {
		uses := map[string]observe.Use{}
		for _, path := range opened() {
			uses[path] = observe.Read
		}
		return uses
	}
}

// toolHomes are the variables that say where tools keep what they download or cache.
var toolHomes = []string{
	"HOME", "XDG_CACHE_HOME", "CARGO_HOME", "RUSTUP_HOME", "GOPATH", "GOMODCACHE", "GOCACHE", "GOROOT",
	"CCACHE_DIR", "CONAN_HOME", "VCPKG_ROOT", "PIP_CACHE_DIR", "PYENV_ROOT", "npm_config_cache",
}

// fixedFolders returns the folders in the working tree that belong to no side.
// CI jobs often keep caches there, and do not have git ignore them.
func (b *Builder) fixedFolders() []string {
	dirs := append(slices.Clone(b.own), filepath.Join(b.Root, ".git"), filepath.Dir(b.own[0]))
	for _, name := range toolHomes {
		if dir := os.Getenv(name); filepath.IsAbs(dir) {
			dirs = append(dirs, realPath(filepath.Clean(dir)))
		}
	}
	return slices.DeleteFunc(dirs, func(dir string) bool { return dir == b.Root || !under(b.Root, dir) })
}

func (t *task) isFixed(path string) bool { return underAny(t.builder.fixed, path) }

func underAny(dirs []string, path string) bool {
	return slices.ContainsFunc(dirs, func(dir string) bool {
		return dir != "" && strings.HasPrefix(path, dir) && (len(path) == len(dir) || path[len(dir)] == filepath.Separator)
	})
}

// ownFolders returns where attrib keeps its own files: the cache's entries and trees, and the temporary folders.
func (b *Builder) ownFolders() []string {
	entries := filepath.Dir(b.kit)
	return []string{entries, filepath.Join(filepath.Dir(entries), "trees"), scratchRoot()}
}

func scratchRoot() string {
	dir, err := proc.Scratch()
	if err != nil {
		return ""
	}
	_ = os.Remove(dir)
	root, _ := filepath.EvalSymlinks(filepath.Dir(dir))
	return root
}

// toolState matches the files in which tools keep results or books of their
// own, which follow from what else they read: Go's and ccache's caches, Go's telemetry, and git's objects and index.
var toolState = regexp.MustCompile(`/[0-9a-f]{2}/[0-9a-f]{64}-[ad](/|$)|/go/telemetry(/|$)|/\.?ccache(-tmp)?/|/\.git/(.*/)?(objects/|index)`)

// sortUses turns observed paths into those of a record: from the root for the
// project's files, and whole for others. It leaves out what attrib and the tools
// keep for themselves. above gets the uses of the stand-ins for the folders above a side's root, by their real paths.
func (t *task) sortUses(observed map[string]observe.Use) (uses, above map[string]observe.Use) {
	uses, above = map[string]observe.Use{}, map[string]observe.Use{}
	own := slices.Clone(t.builder.own)
	// The project itself may lie in one of them.
	ownInProject := slices.DeleteFunc(slices.Clone(own), func(dir string) bool { return !under(t.root(), dir) })
	if dir := os.Getenv("CCACHE_DIR"); dir != "" {
		own = append(own, dir)
	}
	for path, use := range observed {
		name, inProject := side.Within(t.root(), path)
		switch {
		case toolState.MatchString(path):
		case inProject && !underAny(ownInProject, path):
			uses[name] |= use
		case t.tree != nil && underAny([]string{t.tree.Top}, path):
			above[filepath.Join("/", strings.TrimPrefix(path, t.tree.Top))] |= use
		case !underAny(own, path):
			uses[path] |= use
		}
	}
	return uses, above
}
