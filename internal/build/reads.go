package build

import (
	"cmp"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/attrib/attrib/internal/build/cache"
	"github.com/attrib/attrib/internal/build/inputs"
	"github.com/attrib/attrib/internal/host/observe"
	"github.com/attrib/attrib/internal/host/proc"
	"github.com/attrib/attrib/internal/trace/perfmap"
)

// This file says what a running program depended on, in terms that outlast a run of attrib.

// A Read is a path that a program's processes used, and what they found there.
type Read struct {
	Path  string // as Portable gives it
	Use   observe.Use
	State string
	Stamp string // While a file has this stamp, it need not be hashed again.
}

// places returns the folders whose paths differ from run to run, each after the mark that stands for it.
func (p *Program) places() (pairs [][2]string) {
	t := p.task
	if t.entry != "" {
		pairs = append(pairs, [2]string{"\x00product", t.entry})
	}
	if t.tree != nil {
		pairs = append(pairs, [2]string{"\x00tree", t.tree.Top})
	}
	return append(pairs, [2]string{"\x00kit", t.builder.kit})
}

// Portable returns a text with marks in place of the folders whose paths differ from run to run.
func (p *Program) Portable(text string) string {
	for _, place := range p.places() {
		text = strings.ReplaceAll(text, place[1], place[0])
	}
	return text
}

// Local is the reverse of Portable, for this program's own folders.
func (p *Program) Local(text string) string {
	for _, place := range p.places() {
		text = strings.ReplaceAll(text, place[0], place[1])
	}
	return text
}

// Identity hashes what a program is, and how it is started. What it reads is left
// to Reads. It is "" for a program whose processes cannot be observed.
func (p *Program) Identity(l Launch) string {
	if p.watch == nil || p.watch.observer == nil {
		return ""
	}
	t := p.task
	tag, _ := proc.Tag()
	// Temporary folders are numbered in the order of their making, and their paths are all equally long.
	temporary := regexp.MustCompile(`[\w./+-]*/` + regexp.QuoteMeta(filepath.Base(scratchRoot())) + `/\d+`)
	parts := []string{t.product.Hash, t.recipe.Prebuilt, t.product.Top}
	for _, place := range p.places() {
		parts = append(parts, fmt.Sprint(len(place[1])))
	}
	for _, text := range slices.Concat(l.Args, []string{l.Dir}, l.Env) {
		if text != tag {
			parts = append(parts, temporary.ReplaceAllString(p.Portable(text), "\x00temporary"))
		}
	}
	return cache.Key(parts...)
}

// Reads returns the paths that the program's observed processes have used, with their
// present states. It fails if those may not be what a process found that started at since,
// or if the program leaves files behind, which a later run could find or a user could want.
func (p *Program) Reads(since time.Time) (reads []Read, ok bool) {
	uses, err := p.watch.uses()
	if err != nil {
		return nil, false
	}
	temporary := scratchRoot()
	for path, use := range uses {
		portable := p.Portable(path)
		private := portable != path
		if _, isMap := perfmap.Process(path); isMap || !private && under(temporary, path) {
			continue
		}
		if use.Has(observe.Written) {
			if use.Has(observe.Fresh) && inputs.State(path) == inputs.Missing {
				continue
			}
			return nil, false
		}
		read := p.reread(Read{Path: portable, Use: use})
		// Nobody edits attrib's own copies.
		if !private && inputs.ChangedSince(path, use, since) {
			return nil, false
		}
		reads = append(reads, read)
	}
	// The marks sort first, and their files are the likeliest to differ.
	slices.SortFunc(reads, func(a, b Read) int { return cmp.Compare(a.Path, b.Path) })
	return reads, true
}

// reread returns a read with the state that this program would find now.
func (p *Program) reread(r Read) Read {
	path, known := p.Local(r.Path), r.Stamp
	r.Stamp = ""
	info, err := os.Lstat(path)
	switch {
	case err != nil:
		r.State = inputs.Missing
	case info.IsDir() && r.Use.Has(observe.Listed):
		entries, _ := os.ReadDir(path)
		r.State = cache.Key(describeEntries(entries)...)
	case !info.Mode().IsRegular():
		r.State = p.Portable(inputs.State(path))
	case !r.Use.Has(observe.Read | observe.Ran):
		r.State = fmt.Sprint(info.Size(), info.Mode())
	default:
		r.Stamp = path + inputs.Stamp(info)
		if r.Stamp != known {
			r.State = inputs.State(path)
		}
	}
	return r
}

func describeEntries(entries []fs.DirEntry) (parts []string) {
	for _, entry := range entries {
		parts = append(parts, entry.Name(), entry.Type().String())
	}
	return parts
}

// WouldRead reports whether the program would find all that an earlier one read.
func (p *Program) WouldRead(reads []Read) bool {
	return !slices.ContainsFunc(reads, func(r Read) bool { return p.reread(r).State != r.State })
}

// Adopt takes an earlier program's reads for this one's, so that Identical knows
// of a file that only a long run opens, although this one makes none.
func (p *Program) Adopt(reads []Read) error {
	uses := map[string]observe.Use{}
	for _, r := range reads {
		uses[p.Local(r.Path)] = r.Use
	}
	return p.watch.observer.Add(uses)
}
