package remember

import (
	"encoding/json"
	"os"
	"os/exec"
	"path/filepath"
	"sync"

	"github.com/attrib/attrib/internal/build/cache"
	"github.com/attrib/attrib/internal/build/inputs"
	"github.com/attrib/attrib/internal/engine/count"
	"github.com/attrib/attrib/internal/host/machine"
	"github.com/attrib/attrib/internal/host/proc"
)

// key hashes all that decides the counts of one backend's requests, but for the files that
// their processes read. Valgrind's own are among those. It is "" if they cannot be observed.
func (e Counts) key(requests []count.Request, opts count.Options) string {
	b := requests[0].Target.Backend
	launch := b.CountingLaunch()
	if opts.Launch != nil {
		launch = opts.Launch(b, launch)
	}
	identity := b.Program.Identity(launch)
	if identity == "" {
		return ""
	}
	if len(requests) == 1 {
		// Jobs only decides which cases share a process.
		opts.Jobs = 0
	}
	parts := []any{surroundings(), e.Tool.Version, e.Tool.Args(opts.Valgrind, ""), e.Tool.Env(), opts, b.Harness, b.Can, b.Loop, b.Runtime, b.Given}
	for _, r := range requests {
		parts = append(parts, r.Target.Case, r.Target.Row, r.Target.Named, r.Window, r.Look)
	}
	text, err := json.Marshal(parts)
	if err != nil {
		return ""
	}
	return cache.Key(identity, b.Program.Portable(string(text)))
}

// surroundings describes attrib and the machine. Runtimes size their pools by the
// allowed CPUs, and cc builds the libraries that attrib preloads.
var surroundings = sync.OnceValue(func() []any {
	self, _ := os.Executable()
	compiler, _ := exec.LookPath("cc")
	_, facts := machine.Describe()
	return []any{content(self), content(compiler), facts["cpu"], facts["features"], facts["kernel"], facts["cores"], len(proc.AllowedCPUs())}
})

func content(path string) string {
	real, _ := filepath.EvalSymlinks(path)
	return inputs.State(real)
}
