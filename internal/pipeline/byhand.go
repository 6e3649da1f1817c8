package pipeline

import (
	"context"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/kballard/go-shellquote"

	"github.com/attrib/attrib/internal/backend"
	"github.com/attrib/attrib/internal/build"
	"github.com/attrib/attrib/internal/suite"
)

// A Worker is where a backend's program lies, and how to run it under Valgrind.
type Worker struct {
	Name   string
	Args   []string
	ByHand string
}

// checkCatalogCopy refuses a copy that would take the place of the suite's own catalog.
func (p *Project) checkCatalogCopy(path string) error {
	own := p.Suite.Catalog.File
	if own != "" && !filepath.IsAbs(own) {
		own = filepath.Join(p.Suite.Dir, own)
	}
	a, errA := os.Stat(own)
	b, errB := os.Stat(path)
	if errA == nil && errB == nil && os.SameFile(a, b) {
		return fmt.Errorf("the report would replace the suite's own catalog, %s.\nChoose another folder with --out", path)
	}
	return nil
}

// byHand returns the targets' rows as a catalog, and how to run each worker on that once it is at path.
func (p *Project) byHand(ctx context.Context, targets []backend.Target, path string) (workers []Worker, catalog []byte) {
	selected := map[*suite.Row]bool{}
	for _, t := range targets {
		selected[t.Row] = true
	}
	rows := slices.DeleteFunc(slices.Clone(p.rows), func(row *suite.Row) bool { return !selected[row] })
	if absolute, err := filepath.Abs(path); err == nil {
		path = absolute
	}
	for _, b := range backend.Distinct(targets) {
		if b.Adapted {
			continue
		}
		first := targets[slices.IndexFunc(targets, func(t backend.Target) bool { return t.Backend == b })]
		workers = append(workers, Worker{Name: b.Name, Args: b.Program.Args, ByHand: p.shellLine(ctx, first, path, rows)})
	}
	if p.Suite.HasCatalog() {
		catalog = append([]byte{}, suite.CatalogText(rows)...)
	}
	return workers, catalog
}

// libraryPaths names the variable through which a language finds its kit.
var libraryPaths = map[string]string{"python": "PYTHONPATH", "lua": "LUA_PATH"}

// shellLine returns a shell line that runs a target's worker under Valgrind after
// attrib has ended. catalog is an absolute path, and holds rows.
func (p *Project) shellLine(ctx context.Context, t backend.Target, catalog string, rows []*suite.Row) string {
	b := t.Backend
	index := slices.Index(rows, t.Row)
	if t.Row == nil {
		index = len(rows) + t.Named
	}
	command := fmt.Sprintf("calls %d 20", index)
	if b.CallsErr(ctx) != nil {
		command = fmt.Sprint("check ", index)
	}
	var args []string
	if env := p.lastingEnv(b); len(env) > 0 {
		args = append([]string{"env"}, env...)
	}
	args = append(args, "valgrind", "--tool=callgrind")
	args = append(args, p.valgrindOptions()...)
	if b.Program.Script {
		args = append(args, "--trace-children=yes")
	}
	args = append(args, b.Program.Args...)
	if p.Suite.HasCatalog() {
		args = append(args, catalog)
	}
	line := fmt.Sprintf("echo '%s' | %s", command, shellquote.Join(args...))
	if here, _ := os.Getwd(); here != b.Program.Dir && (!p.Suite.Embedded || len(b.Program.Args) > 1) {
		line = fmt.Sprintf("(cd %s && %s)", shellquote.Join(b.Program.Dir), line)
	}
	return line
}

// lastingEnv returns the variables that a worker cannot do without, with the
// real folders in place of the temporary links to them. Those that are
// passed on are in the user's shell already.
func (p *Project) lastingEnv(b *backend.Backend) []string {
	recipe, all := p.parts[b].entry.Recipe, build.EnvMap(b.Program.Launch(false).Env)
	names := slices.Collect(maps.Keys(recipe.Env))
	if name := libraryPaths[b.Can.Language]; name != "" {
		names = append(names, name)
	}
	if libraries, _ := filepath.Glob(filepath.Join(all["ATTRIB_OUT_DIR"], "*.so*")); all["ATTRIB_OUT_DIR"] != "" && len(libraries) > 0 {
		names = append(names, "LD_LIBRARY_PATH")
	}
	env := map[string]string{}
	for _, name := range names {
		value := all[name]
		for _, link := range []string{all["ATTRIB_KIT"], all["ATTRIB_OUT_DIR"]} {
			if target, err := os.Readlink(link); err == nil {
				value = strings.ReplaceAll(value, link, target)
			}
		}
		env[name] = value
	}
	if b.Runtime == backend.GoRuntime {
		// Callgrind aborts on the signals that preempt goroutines.
		env["GODEBUG"] = strings.TrimPrefix(env["GODEBUG"]+",asyncpreemptoff=1", ",")
	}
	return build.EnvList(env)
}
