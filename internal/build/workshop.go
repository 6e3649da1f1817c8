package build

import (
	"encoding/json"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/attrib/attrib/internal/build/cache"
	"github.com/attrib/attrib/internal/build/inputs"
	"github.com/attrib/attrib/internal/build/side"
	"github.com/attrib/attrib/internal/host/observe"
	"github.com/attrib/attrib/internal/host/proc"
)

// A workshop gives a build its working folders, and keeps Cargo's and CMake's
// build folders from one build of a recipe to the next, whichever side that is.
//
// Those tools notice an edit of a source. They can miss a new header that hides
// another, a changed default, a variable, or a file that a script reads. So their
// folders are used again only if all that changed is plain sources, and the
// result stands only if the tool was then seen to read each of them.
type workshop struct {
	task *task
	dir  string // its entry in the cache
	work string // $ATTRIB_WORK_DIR
	temp string // $TMPDIR

	state   shelf
	changed []inputs.Input    // since the build that left the folders
	stamps  map[string]string // of the side's tree before the attempt
	record  inputs.Record     // of the last attempt, and of those on whose folders it built
}

// A shelf describes the build folders that are kept.
type shelf struct {
	Folders []string // where each belongs
	Root    string
	Record  inputs.Record
	Dates   map[string]side.Dated
}

func (t *task) openWorkshop() (*workshop, error) {
	dir, err := cache.Files(t.workshopKey(), func() (map[string][]byte, error) { return nil, nil })
	if err != nil {
		return nil, err
	}
	w := &workshop{task: t, dir: dir, work: filepath.Join(dir, "work")}
	if w.temp, err = proc.Scratch(); err != nil {
		return nil, err
	}
	if w.temp, err = filepath.EvalSymlinks(w.temp); err != nil {
		return nil, err
	}
	switch {
	case !side.Plain.MatchString(dir) && t.recipe.Build != "":
		// Shell commands may rely on a path that needs no quoting.
		w.work = filepath.Join(w.temp, "work")
	case side.Plain.MatchString(dir) && !canExecuteIn(w.temp):
		w.temp = filepath.Join(dir, "temp")
	}
	// The shelf counts only while its description is there, so a build that is killed leaves none.
	if text, err := os.ReadFile(w.shelfFile()); err == nil && json.Unmarshal(text, &w.state) != nil {
		w.state = shelf{}
	}
	if err := os.RemoveAll(w.shelfFile()); err != nil {
		return nil, err
	}
	if !w.fits() {
		return w, w.discard()
	}
	return w, nil
}

func (w *workshop) shelfFile() string { return filepath.Join(w.dir, "shelf.json") }

func (w *workshop) slot(i int) string { return filepath.Join(w.dir, "shelf", strconv.Itoa(i)) }

// flags returns the folder for response files, whose path must need no quoting.
func (w *workshop) flags() string {
	if side.Plain.MatchString(w.dir) {
		return w.dir
	}
	return w.temp
}

// trackedSource matches the files whose edits Cargo and CMake follow by themselves.
var trackedSource = regexp.MustCompile(`\.(c|h|cc|cpp|cxx|hh|hpp|hxx|inc|inl|ipp|s|S|cu|f|f90|rs)$|(^|/)Cargo\.(toml|lock)$`)

// fits reports whether the kept folders may serve the task's tree.
func (w *workshop) fits() bool {
	t := w.task
	if len(w.state.Folders) == 0 || w.state.Root != t.root() || !w.state.Record.SameVariables(t.project(), t.variables(), t.tool.Identity()) {
		return false
	}
	w.changed = slices.DeleteFunc(w.state.Record.Changed(t.project()), func(in inputs.Input) bool { return side.IsGits(in.Path) })
	return !slices.ContainsFunc(w.changed, func(in inputs.Input) bool {
		onlyDated := !in.Use.Has(observe.Read | observe.Ran)
		listing := strings.HasPrefix(in.State, inputs.Folder)
		return in.Outside() && !listing || in.State == inputs.Missing || !listing && !onlyDated && !trackedSource.MatchString(in.Path)
	})
}

// discard empties the shelf, so that the next attempt starts from nothing.
func (w *workshop) discard() error {
	w.state, w.changed = shelf{}, nil
	side.RemoveAll(filepath.Join(w.dir, "shelf"))
	return os.Mkdir(filepath.Join(w.dir, "shelf"), 0o755)
}

// prepare readies the folders and the tree for an attempt.
func (w *workshop) prepare() error {
	side.RemoveAll(w.work)
	err := errors.Join(os.MkdirAll(w.work, 0o755), os.MkdirAll(w.temp, 0o700))
	if err != nil {
		return err
	}
	if tree := w.task.tree; tree != nil {
		if w.state.Dates, err = tree.Date(w.state.Dates); err != nil {
			return err
		}
		w.stamps = tree.Stamps()
	}
	for i, folder := range w.state.Folders {
		_ = os.Remove(folder) // It is there, and empty, if it is the work folder itself.
		if os.MkdirAll(filepath.Dir(folder), 0o755) != nil || os.Rename(w.slot(i), folder) != nil {
			// The tool finds nothing there, and builds it all again.
			side.RemoveAll(w.slot(i))
		}
	}
	return w.dropLinked()
}

// misled reports whether an attempt that started from kept folders must be made again without them.
func (w *workshop) misled(a attempt) bool {
	switch {
	case len(w.state.Folders) == 0:
		return false
	case a.failure != nil:
		// A command may rely on its folder being new, as mkdir does. Cargo's failures are the code's.
		return w.task.recipe.Build != ""
	case a.unseen != nil:
		return true
	}
	return slices.ContainsFunc(w.changed, func(in inputs.Input) bool {
		if !in.Outside() && w.task.project().State(in.Path) == inputs.Missing {
			return false
		}
		needed := in.Use & (observe.Read | observe.Listed)
		return a.uses[in.Path] == 0 || a.uses[in.Path]&needed != needed
	})
}

// collect records what an attempt read, takes what it left out of the side's tree, and shelves the build folders.
func (w *workshop) collect(a attempt) error {
	t := w.task
	w.record = inputs.Take(t.recorded(a, w.state.Record.Uses()), t.project(), t.variables())
	folders := buildFolders(w.work)
	if t.tree != nil {
		left := t.leftovers(w.stamps)
		inTree := t.ownBuildFolders(left)
		if err := t.keepLeftovers(left, inTree); err != nil {
			return err
		}
		folders = append(folders, inTree...)
	}
	record := w.record
	if a.failure != nil {
		record = withStates(record, w.changed)
	}
	w.state = shelf{Root: t.root(), Record: record, Dates: w.state.Dates}
	for _, folder := range folders {
		// One that cannot be moved is on another file system, and is not kept.
		if a.unseen == nil && os.Rename(folder, w.slot(len(w.state.Folders))) == nil {
			w.state.Folders = append(w.state.Folders, folder)
		}
	}
	if t.tree != nil {
		t.clearLeftovers(w.stamps)
	}
	return nil
}

// withStates returns a record in which some inputs are as they were. A build
// that failed may not have got as far as those that changed, so the next must still be seen to read them.
func withStates(r inputs.Record, old []inputs.Input) inputs.Record {
	r.Inputs = slices.Clone(r.Inputs)
	for _, in := range old {
		if i := slices.IndexFunc(r.Inputs, func(now inputs.Input) bool { return now.Path == in.Path }); i >= 0 {
			r.Inputs[i] = in
		}
	}
	return r
}

// close describes the shelf for the next build, and removes the rest.
func (w *workshop) close() {
	side.RemoveAll(w.work)
	side.RemoveAll(w.temp)
	if text, err := json.Marshal(w.state); err == nil && len(w.state.Folders) > 0 {
		_ = os.WriteFile(w.shelfFile(), text, 0o644)
	}
}

// recorded returns the paths on which an attempt's product depends. earlier
// holds those of the builds on whose folders it built, which it need not have read again.
func (t *task) recorded(a attempt, earlier map[string]observe.Use) map[string]observe.Use {
	uses := earlier
	for path, use := range a.uses {
		switch {
		case !use.Has(observe.Written):
		case filepath.IsAbs(path) && !inputs.IsCompiled(path):
			continue // It is a log, a lock or a download.
		case !filepath.IsAbs(path) && use.Has(observe.Fresh) && t.project().State(path) == inputs.Missing:
			continue // It came and went, or is among the leftovers.
		}
		uses[path] |= use
	}
	for path, use := range a.above {
		// The others were not there for the build, or are in the record by their real paths.
		if side.IsSetting(path) || side.IsSetting(filepath.Dir(path)) {
			uses[path] |= use
		}
	}
	return uses
}

// isBuildFolder reports whether a folder is one that CMake or Cargo builds in, or is marked as a cache.
func isBuildFolder(dir string) bool {
	return slices.ContainsFunc([]string{"CMakeCache.txt", "CACHEDIR.TAG", ".rustc_info.json"}, func(name string) bool {
		_, err := os.Lstat(filepath.Join(dir, name))
		return err == nil
	})
}

// buildFolders returns the outermost build folders under dir.
func buildFolders(dir string) (folders []string) {
	_ = filepath.WalkDir(dir, func(path string, d fs.DirEntry, err error) error {
		if err == nil && d.IsDir() && isBuildFolder(path) {
			folders = append(folders, path)
			return fs.SkipDir
		}
		return nil
	})
	return folders
}
