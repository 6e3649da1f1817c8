package build

import (
	"errors"
	"maps"
	"path/filepath"
	"slices"
	"sync/atomic"

	"github.com/attrib/attrib/internal/build/cache"
	"github.com/attrib/attrib/internal/build/inputs"
	"github.com/attrib/attrib/internal/build/side"
	"github.com/attrib/attrib/internal/host/observe"
)

// A watch collects the files that a program's processes use. A side's program has one from the start.
type watch struct {
	observer  *observe.Watch         // nil where observing is forbidden
	unseen    error                  // why it is nil
	tripped   map[string]observe.Use // what Rehearse noticed without an observer
	rehearsed map[string]observe.Use // what the observer had seen by the end of Rehearse
	// checked holds the watches of both sides, once Check has passed them.
	checked atomic.Pointer[[2]*watch]
}

// newWatch returns nil for a program that is not a side's.
func (t *task) newWatch() *watch {
	if t.tree == nil {
		return nil
	}
	rules := t.rules()
	rules.Links = true
	if built := t.product.Top; built != "" {
		rules.Moves = slices.Insert(rules.Moves, 0, observe.Move{From: built, To: t.tree.Top})
	}
	w := &watch{}
	w.observer, w.unseen = observe.New(rules)
	return w
}

// copyVerdict lets a variant run as the program does of which it is one.
func (w *watch) copyVerdict(original *watch) {
	if w != nil && original != nil {
		w.checked.Store(original.checked.Load())
	}
}

func (w *watch) uses() (map[string]observe.Use, error) {
	if w == nil {
		return nil, errors.New("it was not watched")
	}
	if w.observer == nil {
		return w.tripped, w.unseen
	}
	return w.observer.Uses()
}

func (w *watch) turned() bool {
	uses, _ := w.uses()
	return slices.ContainsFunc(slices.Collect(maps.Values(uses)), func(use observe.Use) bool { return use.Has(observe.Turned) })
}

// Watch makes Observed take effect for a program that is not a side's, such as one that is already built.
func (p *Program) Watch() {
	if p.watch == nil && p.task != nil {
		p.watch = &watch{}
		p.watch.observer, p.watch.unseen = observe.New(observe.Rules{})
	}
}

// Rehearse calls run, which should start the program and have it do its work, so that
// Check learns what it reads. It does not if nothing could be learnt.
func (p *Program) Rehearse(run func()) {
	switch {
	case p.watch == nil:
	case p.watch.observer != nil:
		run()
		p.watch.rehearsed, _ = p.watch.uses()
	case p.task.tree != nil:
		opened := p.task.tripwire()
		run()
		p.watch.tripped = opened()
	}
}

// Advice explains a side's failure to start or to run, if it looked for a file that git ignores. It starts with a line break, or is "".
func (p *Program) Advice() string {
	if p.task == nil {
		return ""
	}
	observed, _ := p.watch.uses()
	uses, _ := p.task.sortUses(observed)
	return p.task.ignoredAdvice(uses)
}

// Observed returns a command line that runs args while the files that it uses
// are noted, if the program is watched. That adds no instruction, but slows each
// call that names a file, and no debugger can attach.
func (p *Program) Observed(args []string) []string {
	if p.watch == nil || p.watch.observer == nil {
		return args
	}
	return p.watch.observer.Command(args)
}

// Confined reports whether the program must always run under observation, so that
// its paths into the working tree are turned to its own side. That is so until
// Check has passed it, and for good if either side was seen to use such a path.
func (p *Program) Confined() bool {
	if p.watch == nil || p.watch.observer == nil || p.task.tree == nil {
		return false
	}
	sides := p.watch.checked.Load()
	return sides == nil || sides[0].turned() || sides[1].turned()
}

// Confine returns the command line to start for args, which is observed only if it must be.
func (p *Program) Confine(args []string) []string {
	if p.Confined() {
		return p.Observed(args)
	}
	return args
}

// CheckMapped refuses a side's running program that has loaded code from the
// working tree. It matters only where the program cannot be observed.
func (p *Program) CheckMapped(paths []string) error {
	if p.watch == nil || p.watch.observer != nil || p.task.tree == nil {
		return nil
	}
	uses := map[string]observe.Use{}
	for _, path := range paths {
		uses[path] = observe.Read
	}
	uses, _ = p.task.sortUses(uses)
	_, err := p.task.checkReach("worker", uses)
	return err
}

// Fingerprint hashes all that a program runs, and all that it has been seen to
// read so far. Where it could not be observed, all of its tree stands for
// the latter. It is "" if not even that is known.
func (p *Program) Fingerprint() string {
	t := p.task
	if t == nil {
		return p.Hash
	}
	observed, err := p.watch.uses()
	if err != nil || len(observed) == 0 {
		if t.tree == nil {
			return ""
		}
		parts := []string{t.product.Hash, t.tree.Hash()}
		for _, path := range t.keptLeftovers() {
			parts = append(parts, loadedHash(path))
		}
		return cache.Key(parts...)
	}
	uses, _ := t.sortUses(observed)
	if rehearsed := p.watch.rehearsed; rehearsed != nil {
		// What is new outside the project since then is Valgrind's own.
		maps.DeleteFunc(uses, func(name string, _ observe.Use) bool {
			return filepath.IsAbs(name) && rehearsed[name] == 0 && !under(t.builder.Root, name)
		})
	}
	var parts []string
	for name, use := range uses {
		parts = append(parts, t.describeUse(name, use))
	}
	slices.Sort(parts)
	return cache.Key(append(slices.Compact(parts), t.product.Hash)...)
}

// describeUse returns what a worker learnt from a path, in words that are the same on both sides if that was. It may be "".
func (t *task) describeUse(name string, use observe.Use) string {
	switch {
	case use.Has(observe.Fresh):
		return ""
	case filepath.IsAbs(name) || t.tree == nil:
		// Two prebuilt workers may find the same files in different places.
		path := name
		if !filepath.IsAbs(name) {
			path = filepath.Join(t.root(), name)
		}
		if !use.Has(observe.Read|observe.Ran) || !isFile(path) {
			return ""
		}
		if path == realPath(t.recipe.Prebuilt) {
			return t.product.Hash
		}
		return inputs.Take(map[string]observe.Use{path: use}, nil, nil).Inputs[0].State
	}
	state := t.tree.State(name)
	if left := filepath.Join(t.leftoverDir(), t.builder.Root, name); t.entry != "" && isFile(left) {
		state = loadedHash(left)
	}
	if state == inputs.Folder && use.Has(observe.Listed) {
		state = cache.Key(t.tree.List(name)...)
	}
	return name + "\x00" + state
}

// Identical reports whether two programs are the same in all that they run, and in all that they have been seen to read so far.
func Identical(a, b *Program) bool {
	// Most sides differ in what was built, which spares hashing the files that they read.
	if a.task != nil && b.task != nil && a.task.product.Hash != b.task.product.Hash {
		return false
	}
	fingerprint := a.Fingerprint()
	return fingerprint != "" && fingerprint == b.Fingerprint()
}

// Edited returns the project's files that differ between two sides, by their paths from the root.
func Edited(a, b *Program) []string {
	if a.task == nil || b.task == nil || a.task.tree == nil || b.task.tree == nil {
		return nil
	}
	return side.Differing(a.task.tree, b.task.tree)
}
