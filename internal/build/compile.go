package build

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/attrib/attrib/internal/build/inputs"
	"github.com/attrib/attrib/internal/build/side"
	"github.com/attrib/attrib/internal/host/observe"
	"github.com/attrib/attrib/internal/suite"
)

// An attempt is one run of the tool.
type attempt struct {
	made    suite.Product
	failure error // the tool's own
	env     []string
	started time.Time

	uses   map[string]observe.Use // as in a record
	above  map[string]observe.Use // of the stand-ins for the folders above the project
	unseen error                  // why uses is not whole, if it is not
}

// compile builds the task's product, and reports whether later runs may use it.
func (t *task) compile(ctx context.Context) (reusable bool, err error) {
	if t.tree != nil {
		// Links that were lent to another backend's worker would bring ignored files into the build.
		lent := t.tree.TakeBack()
		defer func() {
			t.tree.TakeBack()
			err = errors.Join(err, t.tree.Unstage())
			for _, path := range lent {
				t.tree.Lend(path)
			}
		}()
		// A product that names the stage can run only if its paths are turned.
		if observe.CanTurn && observe.Available() == nil {
			if err := t.tree.Stage(); err != nil {
				return false, err
			}
		}
	}
	w, err := t.openWorkshop()
	if err != nil {
		return false, err
	}
	defer w.close()
	a, err := t.attemptUntilSound(ctx, w)
	if err != nil {
		return false, err
	}
	if a.failure != nil {
		return false, t.failed(a, w)
	}
	return t.accept(ctx, a, w)
}

// maxAttempts bounds the builds that it takes to find a project's neighbours one by one.
const maxAttempts = 12

// attemptUntilSound runs the tool. It does so again if the tool missed a
// neighbour of the project, or if its old build folders may have misled it.
func (t *task) attemptUntilSound(ctx context.Context, w *workshop) (a attempt, err error) {
	for range maxAttempts {
		if err := w.prepare(); err != nil {
			return a, err
		}
		if a, err = t.attempt(ctx, w); err != nil {
			return a, errors.Join(err, w.discard())
		}
		misled := w.misled(a)
		// The build folders are about to move, and links in the product may lead into them.
		if err := errors.Join(t.ownLinks(w.work), w.collect(a)); err != nil {
			return a, err
		}
		if !misled && !t.lendNeighbours(a) {
			break
		}
		if err := errors.Join(w.discard(), t.dropLeftovers()); err != nil {
			return a, err
		}
	}
	return a, nil
}

// lendNeighbours gives the side's tree what a failed build looked for above the
// project, such as ../library, and reports whether there was any. Nothing is
// lent before it is missed, since a build could also write there.
func (t *task) lendNeighbours(a attempt) (lent bool) {
	if t.tree == nil || a.failure == nil {
		return false
	}
	for path, use := range a.above {
		for !under(filepath.Dir(path), t.builder.Root) {
			path = filepath.Dir(path)
		}
		if !use.Has(observe.Written) && !isBuildFolder(path) && !side.IsSetting(path) && !side.IsGits(path) && t.tree.Lend(path) {
			lent = true
		}
	}
	return lent
}

// attempt runs the tool once, under observation if that is allowed.
func (t *task) attempt(ctx context.Context, w *workshop) (attempt, error) {
	side.RemoveAll(t.out())
	if err := os.Mkdir(t.out(), 0o755); err != nil {
		return attempt{}, err
	}
	env, read, err := t.buildEnv(w)
	if err != nil {
		return attempt{}, err
	}
	a := attempt{env: env, started: time.Now()}
	observed, unseen := t.observed(ctx, func(ctx context.Context) {
		a.made, a.failure = t.tool.Build(ctx, suite.Site{Root: t.root(), Out: t.out(), Work: w.work, Env: env, Place: t.place})
	})
	if ctx.Err() != nil {
		return attempt{}, context.Cause(ctx)
	}
	if observed == nil {
		return attempt{}, unseen
	}
	for _, path := range slices.Concat(read, a.made.Read) {
		observed[path] |= observe.Read
		if resolved, err := filepath.EvalSymlinks(path); err == nil {
			observed[resolved] |= observe.Read
		}
	}
	a.uses, a.above = t.sortUses(observed)
	a.unseen = errors.Join(unseen, delegated(a.uses))
	return a, nil
}

// observed returns the paths that the commands of run use, and the reason if those are not all.
func (t *task) observed(ctx context.Context, run func(context.Context)) (uses map[string]observe.Use, unseen error) {
	watch, unseen := observe.New(t.rules())
	if unseen != nil {
		opened := t.tripwire()
		run(ctx)
		return opened(), unseen
	}
	run(watch.Context(ctx))
	return watch.Uses()
}

// servers are programs that have another process do their work, which cannot be observed.
var servers = []string{"sccache", "distcc", "icecc", "docker", "podman", "bazel", "buck2", "gradle", "gradlew", "nix", "ssh"}

func delegated(uses map[string]observe.Use) error {
	for path, use := range uses {
		if name := filepath.Base(path); use.Has(observe.Ran) && slices.Contains(servers, name) && inputs.State(path) != inputs.Missing {
			return fmt.Errorf("%s hands its work to another process", name)
		}
	}
	return nil
}

// accept makes the task's product of a successful attempt, and reports whether later runs may use it.
func (t *task) accept(ctx context.Context, a attempt, w *workshop) (reusable bool, err error) {
	if _, err := os.Stat(t.worker()); err != nil && len(t.recipe.Run) == 0 {
		return false, fmt.Errorf("the build of %q succeeded, but wrote no worker.\nIt must write one to \"$ATTRIB_OUT\"", t.name)
	}
	p := &t.product
	p.Command, p.Notes, p.Warnings = a.made.Command, a.made.Notes, a.made.Warnings
	p.Compiler = t.compilerVersion(ctx, a.env)
	if run := t.recipe.Run; len(run) == 0 || strings.Trim(run[0], "${}") == "ATTRIB_OUT" {
		p.Counting = a.made.Counting
	}
	p.Prefixes = []prefix{{mappedRoot, "."}, {t.root(), "."}}
	// A folder comes before the one that holds it.
	for _, from := range slices.Backward(slices.Sorted(maps.Keys(a.made.Folders))) {
		p.Prefixes = append(p.Prefixes, prefix{from, a.made.Folders[from]})
	}
	p.Record = w.record
	for path, use := range a.uses {
		if filepath.IsAbs(path) && use.Has(observe.Written) {
			p.Wrote = append(p.Wrote, path)
		}
	}
	if err := t.inspect(); err != nil {
		return false, err
	}
	if a.unseen != nil {
		p.Unseen = a.unseen.Error()
		return false, nil
	}
	// Without turning, a product that names its tree is of no use once that is gone.
	tied := t.tree != nil && !observe.CanTurn && t.productHolds(t.tree.Top)
	return !tied && !t.savedDuring(a), nil
}

// savedDuring reports whether an input was changed by someone else while the build ran. It may or may not be in the product.
func (t *task) savedDuring(a attempt) bool {
	written := func(path string) bool {
		for ; path != filepath.Dir(path); path = filepath.Dir(path) {
			if a.uses[path].Has(observe.Written) {
				return true
			}
		}
		return false
	}
	for name := range a.uses {
		path := name
		if !filepath.IsAbs(name) {
			if t.tree != nil {
				continue
			}
			path = filepath.Join(t.root(), name)
		}
		info, err := os.Lstat(path)
		if err == nil && info.Mode().IsRegular() && info.ModTime().After(a.started) && info.ModTime().Before(time.Now()) && !written(name) {
			return true
		}
	}
	return false
}

// ownLinks replaces links that lead out of the product with copies, so that a
// later build cannot change it.
func (t *task) ownLinks(work string) error {
	return filepath.WalkDir(t.out(), func(path string, d os.DirEntry, err error) error {
		if err != nil || d.Type()&os.ModeSymlink == 0 {
			return err
		}
		target, _ := filepath.EvalSymlinks(path)
		info, err := os.Stat(target)
		if err != nil || !info.Mode().IsRegular() || under(t.out(), target) || !under(t.root(), target) && !under(work, target) {
			return nil
		}
		return copyEntry(target, path, nil)
	})
}
