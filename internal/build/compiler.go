package build

import (
	"bytes"
	"context"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/attrib/attrib/internal/host/proc"
)

var (
	compilerNames = regexp.MustCompile(`(^|[-/])(cc|c\+\+|gcc|g\+\+|clang|clang\+\+|gfortran|rustc|cargo|go|zig|mojo|swiftc|ghc|ocamlopt|nim|javac|nasm)(-\d+)?$`)
	word          = regexp.MustCompile(`[\w./+-]+`)
)

// compilerVersion returns the version of the compiler that the build most likely ran, for a run's header.
func (t *task) compilerVersion(ctx context.Context, env []string) string {
	variables := EnvMap(env)
	command := os.Expand(t.tool.Compiler()+" "+t.recipe.Build+" $CC $CXX cc c++", func(name string) string {
		name, fallback, _ := strings.Cut(name, ":-")
		return variables[name] + " " + fallback
	})
	names := slices.DeleteFunc(word.FindAllString(command, -1), func(name string) bool {
		return name != t.tool.Compiler() && !compilerNames.MatchString(name)
	})
	for _, name := range names {
		cmd := exec.Command(name, "--version")
		if base := filepath.Base(name); base == "go" || base == "zig" {
			cmd = exec.Command(name, "version")
		}
		var out bytes.Buffer
		cmd.Dir, cmd.Stdout, cmd.Env = t.dir(), &out, append(slices.Clip(env), "LC_ALL=C")
		if proc.Run(ctx, cmd) == nil && out.Len() > 0 {
			line, _, _ := strings.Cut(strings.TrimSpace(out.String()), "\n")
			return line
		}
	}
	return ""
}
