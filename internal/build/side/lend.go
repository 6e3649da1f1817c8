package side

import (
	"cmp"
	"os"
	"path/filepath"
	"slices"
)

// settings are what tools look for in every folder above a project, to learn their version or flags.
var settings = []string{".cargo", "rust-toolchain", "rust-toolchain.toml", ".python-version", ".tool-versions", ".nvmrc", ".mise.toml", "mise.toml"}

// IsSetting reports whether a path is one that a tree gets from the folders above the project.
func IsSetting(path string) bool { return slices.Contains(settings, filepath.Base(path)) }

// above returns the folders that hold the project, the nearest first.
func (t *Tree) above() (dirs []string) {
	for dir := t.project; dir != filepath.Dir(dir); dir = filepath.Dir(dir) {
		dirs = append(dirs, filepath.Dir(dir))
	}
	return dirs
}

// linkSettings links the settings in the folders above the project into the tree's stand-ins for those.
func (t *Tree) linkSettings() error {
	home, _ := os.UserHomeDir()
	cargoHome := cmp.Or(os.Getenv("CARGO_HOME"), filepath.Join(home, ".cargo"))
	for _, dir := range t.above() {
		// What is found anyway must not be found twice, since Cargo joins lists of flags.
		if _, aboveTree := Within(dir, t.Top); aboveTree {
			continue
		}
		for _, name := range settings {
			path := filepath.Join(dir, name)
			if _, err := os.Stat(path); err != nil || path == filepath.Clean(cargoHome) || path == t.project {
				continue
			}
			if err := os.Symlink(path, t.Top+path); err != nil && !os.IsExist(err) {
				return err
			}
		}
	}
	return nil
}

// Lend puts a link to a real path at that path's place under the top, and
// reports whether it did. It does not if the tree has something there, or lacks the folder.
func (t *Tree) Lend(path string) bool {
	place := t.Top + path
	// A link on the way would lead out of the tree.
	if dir, err := filepath.EvalSymlinks(filepath.Dir(place)); err != nil || dir != filepath.Dir(place) {
		return false
	}
	if _, err := os.Lstat(path); err != nil || os.Symlink(path, place) != nil {
		return false
	}
	t.lent = append(t.lent, path)
	return true
}

// crowded is the number of entries above which a folder, such as /tmp, is not taken for the project's neighbourhood.
const crowded = 300

// LendNeighbours lends all that lies in the folders above the project.
func (t *Tree) LendNeighbours() {
	for _, dir := range t.above() {
		entries, _ := os.ReadDir(dir)
		if len(entries) > crowded {
			continue
		}
		for _, entry := range entries {
			t.Lend(filepath.Join(dir, entry.Name()))
		}
	}
}

// TakeBack removes the links that were lent, and returns their paths.
func (t *Tree) TakeBack() []string {
	lent := t.lent
	t.lent = nil
	for _, path := range lent {
		if target, _ := os.Readlink(t.Top + path); target == path {
			_ = os.Remove(t.Top + path)
		}
	}
	return lent
}
