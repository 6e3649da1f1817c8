package build

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"

	"github.com/attrib/attrib/internal/build/inputs"
	"github.com/attrib/attrib/internal/build/side"
	"github.com/attrib/attrib/internal/host/observe"
)

// A toolError is a tool's error, told with the project's paths in place of those of a tree that will be gone.
type toolError struct {
	cause error
	top   string
}

func (e toolError) Error() string {
	if e.top == "" {
		return e.cause.Error()
	}
	return strings.ReplaceAll(e.cause.Error(), e.top, "")
}

func (e toolError) Unwrap() error { return e.cause }

// failed returns the error for an attempt that failed. It wraps ErrFailed only
// if the code may be at fault, since bisect skips such a commit.
func (t *task) failed(a attempt, w *workshop) error {
	cause := toolError{cause: a.failure}
	if t.tree != nil {
		cause.top = t.tree.Top
	}
	subject, said := t.tool.Subject(), strings.ToLower(cause.Error())
	if strings.Contains(said, "no space left on device") {
		return fmt.Errorf("the disk is full, so %s cannot be built: %w\nFree some space, or move TMPDIR or ATTRIB_CACHE", subject, cause)
	}
	for _, dir := range t.ownPlaces(w) {
		if !canExecuteIn(dir) && (strings.Contains(said, "permission denied") || strings.Contains(said, "failed to map segment")) {
			return fmt.Errorf("%s cannot be built, since %w\nThe build said: %w", subject, noexec(dir), cause)
		}
	}
	switch {
	case t.commit != nil && t.recipe.Tool != nil:
		return fmt.Errorf("%s %w at %s: %w", subject, ErrFailed, t.commit.Short(), cause)
	case t.commit != nil:
		return fmt.Errorf("%s %w at %s: %w%s\n%s", subject, ErrFailed, t.commit.Short(), cause, t.ignoredAdvice(a.uses), t.harnessAdvice())
	case t.recipe.Tool != nil:
		return fmt.Errorf("%s %w: %w%s", subject, ErrFailed, cause, t.ignoredAdvice(a.uses))
	case t.tree != nil:
		return fmt.Errorf("%s %w: %w%s\nBeside a baseline, it builds in a copy of the working tree without the files that git ignores", subject, ErrFailed, cause, t.ignoredAdvice(a.uses))
	}
	return fmt.Errorf("%s %w: %w\nMend that, or the backend's entry in attrib.toml; it builds in %s", subject, ErrFailed, cause, t.dir())
}

// ownPlaces returns the folders of attrib's choosing in which a build may run programs.
func (t *task) ownPlaces(w *workshop) []string {
	places := []string{w.work, w.temp, t.entry}
	if t.tree != nil {
		places = append(places, t.tree.Top)
	}
	return places
}

// canExecuteIn reports whether programs in a folder may run, which a noexec mount forbids.
func canExecuteIn(dir string) bool {
	f, err := os.CreateTemp(dir, ".attrib-probe")
	if err != nil {
		return true
	}
	defer os.Remove(f.Name())
	defer f.Close()
	if f.Chmod(0o755) != nil {
		return true
	}
	_, err = exec.LookPath(f.Name())
	return err == nil
}

func noexec(dir string) error {
	if root := scratchRoot(); under(root, dir) {
		return fmt.Errorf("the temporary folder %s is mounted noexec, so no program can run there.\nSet TMPDIR to another folder", filepath.Dir(root))
	}
	return fmt.Errorf("the cache is mounted noexec, so no program can run in %s.\nSet ATTRIB_CACHE to another folder", filepath.Dir(dir))
}

// ignoredAdvice names the files that the side looked for in vain, and that only the working tree has.
func (t *task) ignoredAdvice(uses map[string]observe.Use) string {
	if t.tree == nil {
		return ""
	}
	var names []string
	for name, use := range uses {
		if filepath.IsAbs(name) || use.Has(observe.Written) || strings.Contains(name, "__pycache__") || !t.builder.working.isIgnored(name) {
			continue
		}
		there := inputs.State(filepath.Join(t.builder.Root, name))
		if there != inputs.Missing && there != inputs.Folder && inputs.State(t.tree.Path(name)) == inputs.Missing && !side.IsGits(name) {
			names = append(names, name)
		}
	}
	if names == nil {
		return ""
	}
	slices.Sort(names)
	return fmt.Sprintf("\nIt looked for %s, which git ignores, so neither side has it. Have build make it, or name it under data", list(names, 4))
}

func (t *task) harnessAdvice() string {
	advice := "The harness may be newer than that commit: it comes from the working tree"
	if laid := t.builder.working.harness(t.recipe); len(laid) > 0 {
		advice += " (" + list(laid, 4) + ")"
	}
	advice += ".\nChoose a later commit, or leave the newer cases out when $ATTRIB_BASELINE is set"
	if len(t.tree.Absent) > 0 {
		advice += ".\nThese submodules are not checked out here, and stayed empty: " + strings.Join(t.tree.Absent, ", ")
	}
	return advice
}

// list joins names, and counts those past a limit.
func list(names []string, limit int) string {
	if len(names) <= limit {
		return strings.Join(names, ", ")
	}
	return fmt.Sprintf("%s and %d more", strings.Join(names[:limit], ", "), len(names)-limit)
}
