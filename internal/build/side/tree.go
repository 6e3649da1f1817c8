package side

import (
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/gofrs/flock"

	"github.com/attrib/attrib/internal/build/cache"
	"github.com/attrib/attrib/internal/build/checkout"
	"github.com/attrib/attrib/internal/build/inputs"
)

// A Tree is one side's files. As an inputs.Project it answers for them as they were before any build.
type Tree struct {
	Top, Root string   // where it stands at present
	Replaced  []string // the files that are as in the working tree, and not as in the commit
	Absent    []string // the submodules that stayed empty

	project     string // the working tree's root
	home, stage string // its own top, and the one at which it is built
	checkout    *checkout.Tree
	lock        *flock.Flock

	files   map[string]string   // the states of its files and links
	folders map[string][]string // the sorted names in each folder
	commit  map[string]string   // the states of the commit's files
	lent    []string            // links to what only the working tree and its surroundings have
	changed bool                // a build has left something in it
}

func (t *Tree) moveTo(top string) { t.Top, t.Root = top, filepath.Join(top, t.project) }

func (t *Tree) setFiles(files, commit map[string]string, replaced []string) {
	t.files, t.commit, t.Replaced = files, commit, replaced
	t.folders = map[string][]string{".": nil}
	for name := range files {
		for known := false; !known; name = filepath.Dir(name) {
			dir := filepath.Dir(name)
			_, known = t.folders[dir]
			t.folders[dir] = append(t.folders[dir], filepath.Base(name))
		}
	}
	for _, names := range t.folders {
		slices.Sort(names)
	}
}

// Path returns where a file of the project is.
func (t *Tree) Path(name string) string { return filepath.Join(t.Root, name) }

// List returns the names in a folder.
func (t *Tree) List(name string) []string { return t.folders[name] }

// State returns the state of a path from the root.
func (t *Tree) State(name string) string {
	if state, ok := t.files[name]; ok {
		return state
	}
	if _, ok := t.folders[name]; ok {
		return inputs.Folder
	}
	if IsGits(name) {
		return inputs.State(t.Path(name))
	}
	return inputs.Missing
}

// IsGits reports whether a path lies in a repository's own folder.
func IsGits(path string) bool { return strings.Contains("/"+filepath.ToSlash(path)+"/", "/.git/") }

// Hash is equal for trees with the same files.
func (t *Tree) Hash() string {
	var parts []string
	for _, name := range slices.Sorted(maps.Keys(t.files)) {
		parts = append(parts, name, t.files[name])
	}
	return cache.Key(parts...)
}

// Differing returns the sorted names of the files that two trees do not have alike.
func Differing(a, b *Tree) (names []string) {
	for _, files := range []map[string]string{a.files, b.files} {
		for name := range files {
			if a.files[name] != b.files[name] {
				names = append(names, name)
			}
		}
	}
	slices.Sort(names)
	return slices.Compact(names)
}

// Stage moves the tree to the place where all the project's trees are built,
// so that no path in a product can tell the sides apart. The caller must hold
// the project's lock until it has called Unstage.
func (t *Tree) Stage() error {
	RemoveAll(t.stage)
	if err := os.Rename(t.home, t.stage); err != nil {
		return fmt.Errorf("cannot move a checkout into place: %w", err)
	}
	t.moveTo(t.stage)
	return nil
}

// Unstage moves the tree back to its own place, if it is not there.
func (t *Tree) Unstage() error {
	if t.Top == t.home {
		return nil
	}
	if err := os.Rename(t.stage, t.home); err != nil {
		return fmt.Errorf("cannot move a checkout back: %w", err)
	}
	t.moveTo(t.home)
	return nil
}

// A Dated is a file's state, and the time that a build tool was shown for it.
type Dated struct {
	State string
	Time  time.Time
}

// Date sets the files' times for a build, and returns them. A file that is as
// it was at an earlier build keeps its time, so that an incremental tool passes over it.
// The rest are new: edits are the newest, so that make renews what is generated
// from them, and files that git does not know are the oldest, since they may be stale products.
func (t *Tree) Date(earlier map[string]Dated) (map[string]Dated, error) {
	// The kernel's clock for files lags by a tick, and tools complain of files from the future.
	now := time.Now().Add(-10 * time.Millisecond)
	dates := map[string]Dated{}
	for name, state := range t.files {
		date := Dated{state, now}
		switch committed, tracked := t.commit[name]; {
		case earlier[name].State == state:
			date = earlier[name]
		case !tracked:
			date.Time = now.Add(-2 * time.Millisecond)
		case committed == state:
			date.Time = now.Add(-time.Millisecond)
		}
		dates[name] = date
		if strings.HasPrefix(state, "link ") {
			continue
		}
		if err := os.Chtimes(t.Path(name), date.Time, date.Time); err != nil && !os.IsNotExist(err) {
			return nil, err
		}
	}
	return dates, nil
}

// Stamps returns a stamp of each file under the top, by its path from there. Two calls show what a build did between them.
func (t *Tree) Stamps() map[string]string {
	stamps := map[string]string{}
	walk(t.Top, func(path string, d fs.DirEntry) {
		if info, err := d.Info(); err == nil && !slices.Contains(t.lent, t.fromTop(path)) {
			stamps[t.fromTop(path)] = inputs.Stamp(info)
		}
	})
	return stamps
}

func (t *Tree) fromTop(path string) string { return strings.TrimPrefix(path, t.Top) }

// Spoil notes that the tree holds something of one build, and must not be used for another.
func (t *Tree) Spoil() { t.changed = true }
