package job

import (
	"context"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/kballard/go-shellquote"

	"github.com/attrib/attrib/internal/build"
	"github.com/attrib/attrib/internal/measure"
	"github.com/attrib/attrib/internal/suite"
)

// ByHand returns a shell line that runs a target's worker under Valgrind after
// attrib has ended. catalog is an absolute path, and holds rows.
func (j *Job) ByHand(ctx context.Context, t measure.Target, catalog string, rows []*suite.Row) string {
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
	if env := j.lastingEnv(b); len(env) > 0 {
		args = append([]string{"env"}, env...)
	}
	args = append(args, "valgrind", "--tool=callgrind")
	if b.Script {
		args = append(args, "--trace-children=yes")
	}
	if args = append(args, b.Args...); j.Suite.HasCatalog() {
		args = append(args, catalog)
	}
	line := fmt.Sprintf("echo '%s' | %s", command, shellquote.Join(args...))
	if here, _ := os.Getwd(); here != b.Dir && (!j.Suite.Embedded || len(b.Args) > 1) {
		line = fmt.Sprintf("(cd %s && %s)", shellquote.Join(b.Dir), line)
	}
	return line
}

// lastingEnv returns the variables that a worker cannot do without, with the
// real folders in place of the temporary links to them. Those that are
// passed on are in the user's shell already.
func (j *Job) lastingEnv(b *measure.Backend) []string {
	recipe, all := j.parts[b].Recipe, build.EnvMap(b.Launch(false).Env)
	names := slices.Collect(maps.Keys(recipe.Env))
	if language, _ := b.Version["language"].(string); b.Kit && (language == "python" || language == "lua") {
		names = append(names, map[string]string{"python": "PYTHONPATH", "lua": "LUA_PATH"}[language])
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
	if b.Go {
		// Callgrind aborts on the signals that preempt goroutines.
		env["GODEBUG"] = strings.TrimPrefix(env["GODEBUG"]+",asyncpreemptoff=1", ",")
	}
	return build.EnvList(env)
}
