package build

import (
	"bytes"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/attrib/attrib/internal/build/inputs"
	"github.com/attrib/attrib/internal/build/side"
)

// Leftovers are the files that a build makes or changes in a side's tree, such
// as a plugin that the worker loads from there. They are kept with the product,
// and a tree gets them from there, so a build from the cache runs just as a fresh one does.

func (t *task) leftoverDir() string { return filepath.Join(t.entry, "left") }

// leftovers returns the paths, from the tree's top, of the files that differ from their stamps.
func (t *task) leftovers(before map[string]string) []string {
	after := t.tree.Stamps()
	maps.DeleteFunc(after, func(name, stamp string) bool { return before[name] == stamp })
	return slices.Sorted(maps.Keys(after))
}

// ownBuildFolders returns the outermost build folders among leftovers that hold nothing of the side's own.
func (t *task) ownBuildFolders(left []string) (folders []string) {
	for _, name := range left {
		dir := t.tree.Top + filepath.Dir(name)
		rel, _ := filepath.Rel(t.tree.Root, dir)
		marker := slices.Contains([]string{"CMakeCache.txt", ".rustc_info.json"}, filepath.Base(name))
		if marker && t.tree.State(rel) == inputs.Missing && !under(dir, t.tree.Root) {
			folders = append(folders, dir)
		}
	}
	slices.Sort(folders)
	return slices.CompactFunc(folders, func(a, b string) bool { return under(a, b) || under(b, a) })
}

// intermediate matches the files in a build folder that no worker needs.
var intermediate = regexp.MustCompile(`\.(o|d|a|rlib|rmeta)$|/(CMakeFiles|incremental|\.fingerprint)/`)

// keepLeftovers copies the leftovers to the product.
func (t *task) keepLeftovers(left, buildFolders []string) error {
	t.product.Top = t.tree.Top
	for _, name := range left {
		path := t.tree.Top + name
		// Python's own cache would be stale at once, since it goes by the sources' times.
		if strings.Contains(name, "/__pycache__/") || underAny(buildFolders, path) && intermediate.MatchString(name) {
			continue
		}
		if err := copyEntry(path, t.leftoverDir()+name, nil); err != nil {
			return err
		}
	}
	return nil
}

// clearLeftovers removes the files that a build added to the tree. If it changed or removed any, the tree serves no other build.
func (t *task) clearLeftovers(before map[string]string) {
	after := t.tree.Stamps()
	for name, stamp := range before {
		if after[name] != stamp {
			t.tree.Spoil()
		}
	}
	for name := range after {
		if before[name] != "" {
			continue
		}
		if err := os.Remove(t.tree.Top + name); err != nil {
			t.tree.Spoil()
		}
		for dir := filepath.Dir(t.tree.Top + name); !under(dir, t.dir()) && os.Remove(dir) == nil; {
			dir = filepath.Dir(dir)
		}
	}
}

// dropLeftovers forgets the leftovers of an attempt that does not count.
func (t *task) dropLeftovers() error { return os.RemoveAll(t.leftoverDir()) }

// furnish readies a side's tree for its worker: with the build's leftovers, and links to what both sides may share.
func (t *task) furnish() error {
	lent := t.tree.TakeBack()
	if err := t.restoreLeftovers(); err != nil {
		return err
	}
	for _, path := range lent {
		t.tree.Lend(path)
	}
	t.tree.LendNeighbours()
	for _, name := range t.builder.working.ignored {
		if path := filepath.Join(t.builder.Root, name); t.mayShare(path) {
			t.tree.Lend(path)
		}
	}
	return nil
}

// mayShare reports whether both sides' workers get something that git ignores.
// To a compiled worker it can only be data, or compiled code, which Check refuses.
// To an interpreter it could be today's code in a generated form, so that gets only installed tools and packages.
func (t *task) mayShare(path string) bool {
	if filepath.Base(path) == "__pycache__" || t.isFixed(path) {
		return false
	}
	return !t.needsTree() || isInstallation(path)
}

func (t *task) restoreLeftovers() error {
	if t.entry == "" || inputs.State(t.leftoverDir()) == inputs.Missing {
		return nil
	}
	t.tree.Spoil()
	// Tops are equally long, so even a binary can be told its new place.
	relocate := func(data []byte) []byte {
		if len(t.product.Top) != len(t.tree.Top) {
			return data
		}
		return bytes.ReplaceAll(data, []byte(t.product.Top), []byte(t.tree.Top))
	}
	return filepath.WalkDir(t.leftoverDir(), func(path string, d fs.DirEntry, err error) error {
		if err != nil || d.IsDir() {
			return err
		}
		name, _ := side.Within(t.leftoverDir(), path)
		return copyEntry(path, filepath.Join(t.tree.Top, name), relocate)
	})
}

// copyEntry copies a file or a link in place of whatever is there. edit, if not nil, changes its content or target.
func copyEntry(from, to string, edit func([]byte) []byte) error {
	if edit == nil {
		edit = func(data []byte) []byte { return data }
	}
	info, err := os.Lstat(from)
	if err != nil {
		return err
	}
	if err := os.MkdirAll(filepath.Dir(to), 0o755); err != nil {
		return err
	}
	if err := os.RemoveAll(to); err != nil {
		return err
	}
	if target, err := os.Readlink(from); err == nil {
		return os.Symlink(string(edit([]byte(target))), to)
	}
	if !info.Mode().IsRegular() {
		return nil
	}
	data, err := os.ReadFile(from)
	if err != nil {
		return err
	}
	return os.WriteFile(to, edit(data), info.Mode().Perm())
}

// keptLeftovers returns the paths of the leftovers in the cache.
func (t *task) keptLeftovers() []string {
	if t.entry == "" {
		return nil
	}
	return matching(t.leftoverDir(), []string{"**"})
}
