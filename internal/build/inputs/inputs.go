// Package inputs records what a build read, and tells later whether any of it has changed.
//
// A Record holds every path that the build used, with what was there: a file's
// hash, a link's target, the names in a folder that was listed, or nothing at
// all, since a header that appears earlier on the search path changes a build too.
// The project's paths are relative, so a Record made in one tree can be held against another.
package inputs

import (
	"cmp"
	"crypto/sha256"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/attrib/attrib/internal/host/observe"
)

// A Project is one version of the project's files.
type Project interface {
	// State is as the function State, for a path from the project's root.
	State(name string) string
	// List returns the sorted names in a folder.
	List(name string) []string
	// Path returns where a file can be read.
	Path(name string) string
}

// Disk is the Project in a folder, as it is at each moment.
type Disk string

// State returns the state of a file.
func (d Disk) State(name string) string { return State(d.Path(name)) }

// Path returns a file's whole path.
func (d Disk) Path(name string) string { return filepath.Join(string(d), name) }

// List returns the names in a folder, but for that of attrib's own results.
func (d Disk) List(name string) (names []string) {
	entries, _ := os.ReadDir(d.Path(name))
	for _, entry := range entries {
		if entry.Name() != ".attrib" {
			names = append(names, entry.Name())
		}
	}
	return names
}

// An Input is a path that was used. A relative one is the project's.
type Input struct {
	Path  string
	Use   observe.Use
	State string
	Stamp string `json:",omitempty"` // of a file outside the project, so that it need not be hashed again
}

// A Record is all that a build depended on, besides its recipe.
type Record struct {
	Inputs []Input // the project's come first, since they are the likeliest to have changed
	// Variables holds a short hash of each variable's value, which may be a secret.
	Variables map[string]string
}

// Take records the present state of the paths that were used, and of the environment.
func Take(uses map[string]observe.Use, project Project, env map[string]string) Record {
	r := Record{Variables: hashValues(env)}
	for path, use := range uses {
		r.Inputs = append(r.Inputs, Input{Path: path, Use: use}.now(project))
	}
	slices.SortFunc(r.Inputs, func(a, b Input) int { return cmp.Or(a.rank()-b.rank(), strings.Compare(a.Path, b.Path)) })
	return r
}

// Outside reports whether the input is not the project's.
func (in Input) Outside() bool { return filepath.IsAbs(in.Path) }

func (in Input) rank() int {
	if in.Outside() {
		return 1
	}
	return 0
}

// largeProgram is the size from which a program outside the project is known by its size and time.
// Hashing a compiler would take longer than many a build.
const largeProgram = 4 << 20

// now returns the input with the state that it has at present.
func (in Input) now(project Project) Input {
	if in.Outside() {
		project = Disk("")
		info, err := os.Lstat(in.Path)
		switch {
		case err != nil || !info.Mode().IsRegular():
			in.Stamp = ""
		case in.Stamp == Stamp(info):
			return in
		case info.Size() >= largeProgram && IsELF(in.Path):
			in.Stamp, in.State = Stamp(info), fmt.Sprint(info.Size(), info.ModTime().Unix())
			return in
		default:
			in.Stamp = Stamp(info)
		}
	}
	in.State = project.State(in.Path)
	if in.State == Folder && in.Use.Has(observe.Listed) {
		in.State += " " + shortHash(strings.Join(project.List(in.Path), "/"), 16)
	}
	return in
}

func shortHash(text string, bytes int) string {
	sum := sha256.Sum256([]byte(text))
	return fmt.Sprintf("%x", sum[:bytes])
}

// Uses returns the record's paths, as Take takes them.
func (r Record) Uses() map[string]observe.Use {
	uses := map[string]observe.Use{}
	for _, in := range r.Inputs {
		uses[in.Path] = in.Use
	}
	return uses
}

// Holds reports whether every input is still as it was.
func (r Record) Holds(project Project) bool {
	return !slices.ContainsFunc(r.Inputs, func(in Input) bool { return in.now(project).State != in.State })
}

// Changed returns the inputs that are no longer as they were, with their old states.
func (r Record) Changed(project Project) []Input {
	return slices.DeleteFunc(slices.Clone(r.Inputs), func(in Input) bool { return in.now(project).State == in.State })
}

// volatile are the variables that differ between shells and runs, and decide nothing.
var volatile = []string{"_", "PWD", "OLDPWD", "SHLVL", "TERM", "TMPDIR", "COLUMNS", "LINES"}

func hashValues(env map[string]string) map[string]string {
	hashed := map[string]string{}
	for name, value := range env {
		if !slices.Contains(volatile, name) {
			hashed[name] = shortHash(name+"="+value, 4)
		}
	}
	return hashed
}

// cFamily matches the sources that cannot read a variable while they are compiled, and are full of capitals.
var cFamily = regexp.MustCompile(`\.(c|h|cc|cpp|cxx|hh|hpp|s|S)$`)

// SameVariables reports whether the variables that the build may have read are
// as they were. Reading one cannot be observed, so they are those whose names
// stand in the recipe, in a file of the project that was read, or in a script that ran.
func (r Record) SameVariables(project Project, env map[string]string, recipe string) bool {
	now := hashValues(env)
	var changed []string
	for _, name := range slices.Concat(slices.Collect(maps.Keys(now)), slices.Collect(maps.Keys(r.Variables))) {
		if now[name] != r.Variables[name] {
			changed = append(changed, name)
		}
	}
	mentions := func(text string) bool {
		return slices.ContainsFunc(changed, func(name string) bool { return hasWord(text, name) })
	}
	if len(changed) == 0 {
		return true
	}
	if mentions(recipe) {
		return false
	}
	for _, in := range r.Inputs {
		path := in.Path
		if !in.Outside() {
			path = project.Path(in.Path)
		}
		script := in.Use.Has(observe.Ran) && StartsWith(path, "#!")
		source := !in.Outside() && in.Use.Has(observe.Read) && !cFamily.MatchString(path) && !IsCompiled(path)
		if !script && !source {
			continue
		}
		if text, err := os.ReadFile(path); err == nil && mentions(string(text)) {
			return false
		}
	}
	return true
}

func hasWord(text, word string) bool {
	inWord := func(i int) bool {
		if i < 0 || i >= len(text) {
			return false
		}
		c := text[i]
		return c == '_' || '0' <= c && c <= '9' || 'a' <= c && c <= 'z' || 'A' <= c && c <= 'Z'
	}
	for from := 0; word != ""; {
		at := strings.Index(text[from:], word)
		if at < 0 {
			break
		}
		at += from
		if !inWord(at-1) && !inWord(at+len(word)) {
			return true
		}
		from = at + 1
	}
	return false
}
