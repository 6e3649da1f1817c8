package build

import (
	"bytes"
	"context"
	"encoding/json"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/attrib/attrib/internal/build/cache"
	"github.com/attrib/attrib/internal/host/proc"
)

// layout changes whenever attrib builds the same recipe differently.
const layout = "1"

var (
	// Variables that compilers and build systems read without being told to.
	compilerVariables = regexp.MustCompile(`^(CC|CXX|AS|AR|LD|(C|CXX|CPP|LD|AS|MAKE)FLAGS|LDLIBS|CPATH|C(PLUS)?_INCLUDE_PATH|(LD_)?LIBRARY_PATH` +
		`|PKG_CONFIG_PATH|CMAKE_\w+|CGO_\w+|GO(FLAGS|AMD64|ARM64|ARCH|EXPERIMENT|TOOLCHAIN|ROOT|WORK|FIPS140)|RUST(FLAGS|C|UP_TOOLCHAIN)|CARGO_(BUILD|PROFILE|ENCODED|TARGET)_\w+)$`)
	shellVariables = []string{"_", "PWD", "OLDPWD", "SHLVL", "TERM", "TMPDIR", "PATH"}
	variableUse    = regexp.MustCompile(`\$(?:ENV)?[({]?(\w+)`)
	buildScripts   = regexp.MustCompile(`(?i)(makefile|cmakelists\.txt|meson\.build|justfile|\.(mk|sh|cmake))$`)
	compilerNames  = regexp.MustCompile(`(^|[-/])(cc|c\+\+|gcc|g\+\+|clang|clang\+\+|gfortran|rustc|cargo|go|zig|mojo|swiftc|ghc|ocamlopt|nim|javac|nasm|cmake)(-\d+)?$`)
	word           = regexp.MustCompile(`[\w./+-]+`)
)

// key hashes all that decides a build's product, besides its sources, which
// come in as tree.
func (t *task) key(ctx context.Context, sources []string, tree ...string) string {
	// The command often hands over to a script or a makefile.
	scripts := t.recipe.Build
	for _, path := range sources {
		if rel, _ := within(t.recipe.Dir, path); t.recipe.Build != "" && (buildScripts.MatchString(path) || strings.Contains(t.recipe.Build, rel)) {
			if text, err := os.ReadFile(path); err == nil && (buildScripts.MatchString(path) || bytes.HasPrefix(text, []byte("#!"))) {
				scripts += "\n" + string(text)
			}
		}
	}
	used := map[string]bool{}
	for _, use := range variableUse.FindAllStringSubmatch(scripts, -1) {
		used[use[1]] = !slices.Contains(shellVariables, use[1])
	}
	variables := map[string]string{}
	for _, entry := range os.Environ() {
		name, value, _ := strings.Cut(entry, "=")
		if used[name] || compilerVariables.MatchString(name) || slices.Contains(t.recipe.PassEnv, name) {
			variables[name] = value
		}
	}
	maps.Copy(variables, t.recipe.Env)

	versions := t.compilerVersions(ctx, scripts, variables)
	if len(versions) > 0 {
		t.product.Compiler, _, _ = strings.Cut(versions[0], "\n")
	}
	dir, _ := within(t.Root, t.recipe.Dir)
	r := t.recipe
	identity := ""
	if r.Tool != nil {
		identity = r.Tool.Identity()
	}
	recipe, _ := json.Marshal([]any{r.Build, r.Go, r.Cargo, identity, r.Run, r.Harness, dir, variables, versions, tree})
	return cache.Key(layout, t.kitKey, goKey(), string(recipe))
}

// compilerVersions returns the version of each compiler that the build may run, the likeliest first.
func (t *task) compilerVersions(ctx context.Context, scripts string, variables map[string]string) []string {
	expand := func(text string) []string {
		return word.FindAllString(os.Expand(text, func(name string) string {
			name, fallback, _ := strings.Cut(name, ":-")
			return variables[name] + " " + fallback
		}), -1)
	}
	words := expand(t.recipe.Build)
	switch {
	case t.recipe.Cargo != "":
		words = []string{"rustc"}
	case t.recipe.Tool != nil:
		words = []string{t.recipe.Tool.Compiler()}
	case t.recipe.Build == "":
		words = []string{"go"}
	case !slices.ContainsFunc(words, func(w string) bool { return compilerNames.MatchString(w) && w != "cmake" }):
		words = slices.Concat(expand("$CC $CXX"), []string{"cc", "c++"}, words, expand(scripts))
	}
	var versions []string
	for _, name := range words {
		if compilerNames.MatchString(name) {
			if version := t.toolVersion(ctx, name); version != "" && !slices.Contains(versions, version) {
				versions = append(versions, version)
			}
		}
	}
	return versions
}

func (t *task) toolVersion(ctx context.Context, name string) string {
	memo := t.recipe.Dir + "\x00" + name
	if version, known := t.versions[memo]; known {
		return version
	}
	cmd := exec.Command(name, "--version")
	if base := filepath.Base(name); base == "go" || base == "zig" {
		cmd = exec.Command(name, "version")
	}
	var out bytes.Buffer
	cmd.Dir, cmd.Stdout = t.recipe.Dir, &out
	cmd.Env = append(os.Environ(), "LC_ALL=C")
	if proc.Run(ctx, cmd) != nil {
		out.Reset()
	}
	t.versions[memo] = strings.TrimSpace(out.String())
	return t.versions[memo]
}
