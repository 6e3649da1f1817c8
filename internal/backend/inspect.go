package backend

import (
	"maps"
	"os"
	"slices"
	"strings"

	"github.com/attrib/attrib/internal/build"
	"github.com/attrib/attrib/internal/host/proc"
)

// inspect looks at the running worker: at the libraries that it has loaded,
// and through a launcher script, which Valgrind would count in its place.
func (b *Backend) inspect(s *Session) error {
	if !s.Alive() && b.Program.Script && len(b.Cases) > 0 {
		// It exited at version, so only another command shows what it has become.
		_, _ = s.Calls(b.Cases[0], 1)
	}
	if !s.Alive() {
		return nil
	}
	image, err := proc.Inspect(s.Pid())
	if err != nil {
		return nil
	}
	if b.Program.Script {
		b.resolved = &build.Launch{Args: image.Args, Env: withoutLauncher(image.Env), Dir: image.Dir}
		b.catalogArg = s.catalog
		if build.IsGo(image.Args[0]) {
			b.Runtime = GoRuntime
		}
	}
	return b.Program.CheckMapped(image.Mapped)
}

// withoutLauncher takes from an environment what only a launcher script needed or left.
func withoutLauncher(entries []string) []string {
	env := build.EnvMap(append(entries, build.SystemPath, "HOME="+os.DevNull))
	maps.DeleteFunc(env, func(name, _ string) bool {
		return slices.Contains([]string{"_", "PWD", "OLDPWD", "SHLVL", paddingName}, name) || strings.HasPrefix(name, "PYENV_") || strings.HasPrefix(name, "_PYENV")
	})
	return build.EnvList(env)
}
