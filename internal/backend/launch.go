package backend

import (
	"path/filepath"
	"slices"
	"strings"

	"github.com/attrib/attrib/internal/build"
)

const paddingName = "ATTRIB_PADDING"

// waitPolicy says how OpenMP's threads wait. By default they spin, which would drown a count.
const waitPolicy = "OMP_WAIT_POLICY"

// A Placement is where a worker's process lies on the machine.
type Placement struct {
	CPUs           []int // empty means all that are allowed
	Padding        int   // bytes added to the environment, which move the stack
	PathPadding    int   // bytes added to the catalog's path and the program's
	FixedAddresses bool  // no address randomisation
	Counting       bool  // start the program that is built for counting, without any launcher
	Observed       bool  // note the files that it opens, if its program is watched
	// Wrap, if set, changes the command line before it is started. scratch is
	// a folder that lasts as long as the session.
	Wrap func(l build.Launch, scratch string) build.Launch
}

// Pinned places the nth of a series of processes on a CPU. Where the stack lies
// can favour one build or variant, so each process has it elsewhere.
func Pinned(cpu, nth int) Placement {
	return Placement{CPUs: []int{cpu}, Padding: nth * 1543 % 4096}
}

// toPage returns the bytes that round a launch's share of the stack up to whole
// pages, so that the stack starts alike whatever its variables and arguments.
func toPage(l build.Launch) int {
	const page, pointer = 4096, 8
	size := len(l.Args[0]) // the kernel copies the program's path once more
	for _, text := range slices.Concat(l.Args, l.Env) {
		size += len(text) + 1 + pointer
	}
	return page - size%page
}

func (b *Backend) launch(catalog string, counting bool) build.Launch {
	// Natively the launcher does no harm, and may set limits that no environment shows.
	if b.resolved == nil || !counting {
		l := b.Program.Launch(counting)
		if b.catalog {
			l.Args = append(l.Args, catalog)
		}
		return l
	}
	l := build.Launch{Args: slices.Clone(b.resolved.Args), Env: slices.Clone(b.resolved.Env), Dir: b.resolved.Dir}
	for _, list := range [][]string{l.Args, l.Env} {
		for i := 0; b.catalog && i < len(list); i++ {
			list[i] = strings.ReplaceAll(list[i], b.catalogArg, catalog)
		}
	}
	return l
}

// CountingLaunch returns how a worker is started for a count, before it is placed.
func (b *Backend) CountingLaunch() build.Launch { return b.launch("CATALOG", true) }

// placed returns the command line and environment of a session's worker.
func (b *Backend) placed(at Placement, catalog, scratch string) build.Launch {
	l := b.launch(catalog, at.Counting)
	if at.Counting && build.EnvMap(l.Env)[waitPolicy] == "" {
		l.Env = append(l.Env, waitPolicy+"=PASSIVE")
	}
	if len(l.Args) > 0 {
		l.Args[0] = padded(filepath.Dir(l.Args[0]), filepath.Base(l.Args[0]), at.PathPadding)
		l.Env = append(l.Env, paddingName+"="+strings.Repeat("x", toPage(l)+at.Padding))
	}
	if at.Wrap != nil {
		l = at.Wrap(l, scratch)
	}
	// A file may first be read after the rehearsal. Other workers may need vgdb, which cannot attach to one that is observed.
	if at.Observed || at.Counting && b.Can.Kit && !b.Can.Interpreted {
		l.Args = b.Program.Observed(l.Args)
	} else {
		l.Args = b.Program.Confine(l.Args)
	}
	return l
}

// padded joins a path that is longer by so many bytes than it needs to be.
func padded(dir, name string, bytes int) string { return dir + strings.Repeat("/", 1+bytes) + name }
