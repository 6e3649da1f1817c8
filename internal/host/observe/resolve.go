package observe

import (
	"os"
	"path"
	"strings"
)

// A resolver follows paths as the kernel would if the rules' folders were mounted over each other.
type resolver struct {
	moves   []Move
	fixed   []string
	spare   map[string]bool
	folders map[string]place // by the path as it was written
}

// A place is where a path leads.
type place struct {
	seen   string   // the path as the command sees it, without links
	links  []string // the links on the way, where they really are
	detour bool     // one of those links lay in a turned folder
}

func newResolver(rules Rules) *resolver {
	r := &resolver{moves: rules.Moves, fixed: rules.Fixed, spare: map[string]bool{}, folders: map[string]place{}}
	for _, name := range rules.Spare {
		r.spare[name] = true
	}
	return r
}

func under(dir, name string) bool {
	return strings.HasPrefix(name, dir) && (len(name) == len(dir) || name[len(dir)] == '/')
}

// turn returns where a path without links really is.
func (r *resolver) turn(name string) string {
	for _, move := range r.moves {
		if !under(move.From, name) || under(move.To, name) {
			continue
		}
		for _, dir := range r.fixed {
			if under(move.From, dir) && under(dir, name) {
				return name
			}
		}
		for dir := name; len(dir) > len(move.From); dir = path.Dir(dir) {
			if r.spare[dir] && !ownCopy(move.To+dir[len(move.From):], dir) {
				return name
			}
		}
		return move.To + name[len(move.From):]
	}
	return name
}

// ownCopy reports whether twin exists, and is more than a link to the original.
func ownCopy(twin, original string) bool {
	if target, err := os.Readlink(twin); err == nil {
		return target != original
	}
	_, err := os.Lstat(twin)
	return err == nil
}

// forget must be called when a link or a folder may have changed.
func (r *resolver) forget() { clear(r.folders) }

// maxLinks is the kernel's limit on the links in one path.
const maxLinks = 40

// resolve follows an absolute path, which need not exist. With follow, it follows a link at the end too.
func (r *resolver) resolve(name string, follow bool) place {
	return r.walk(name, follow, maxLinks)
}

func (r *resolver) walk(name string, follow bool, budget int) place {
	cut := strings.LastIndexByte(name, '/')
	if cut < 0 || name == "/" {
		return place{seen: "/"}
	}
	dir, last := name[:cut], name[cut+1:]
	at, known := r.folders[dir]
	if !known {
		at = r.walk(dir, true, budget)
		r.folders[dir] = at
	}
	parent := at.seen
	at.seen = path.Join(parent, last)
	// The links in /proc mean something else to the tracer than to the command.
	if !follow || budget == 0 || last == "" || last == "." || last == ".." || isVirtual(at.seen) {
		return at
	}
	link := r.turn(at.seen)
	target, err := os.Readlink(link)
	if err != nil {
		return at
	}
	if !path.IsAbs(target) {
		target = parent + "/" + target
	}
	end := r.walk(target, true, budget-1)
	links := append(append([]string{link}, at.links...), end.links...)
	return place{seen: end.seen, links: links, detour: at.detour || end.detour || link != at.seen}
}

// isVirtual reports whether a path belongs to the kernel, and holds nobody's code or data.
func isVirtual(name string) bool {
	return under("/proc", name) || under("/sys", name) || under("/dev", name) && !under("/dev/shm", name)
}
