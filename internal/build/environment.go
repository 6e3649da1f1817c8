package build

import (
	"bytes"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/attrib/attrib/internal/build/cargo"
	"github.com/attrib/attrib/internal/build/checkout"
	"github.com/attrib/attrib/internal/build/gotool"
	"github.com/attrib/attrib/internal/build/inputs"
	"github.com/attrib/attrib/internal/build/linker"
	"github.com/attrib/attrib/internal/build/side"
)

// Where the prefix maps put a build's folders. The root's name is the same
// for every tree, and still leads a debugger started there to the sources.
const (
	mappedRoot = "/proc/self/cwd"
	mappedKit  = "/attrib-kit"
	mappedWork = "/attrib-work"
)

// toolVariables matches the variables that compilers and build systems read without being told to.
var toolVariables = regexp.MustCompile(`^(PATH|HOME|XDG_CONFIG_HOME|CC|CXX|FC|AS|AR|LD|\w*FLAGS|LDLIBS|CPATH|\w+_INCLUDE_PATH|(LD_)?LIBRARY_PATH|LD_RUN_PATH` +
	`|COMPILER_PATH|GCC_\w+|CCC_\w+|MAKEFILES|SOURCE_DATE_EPOCH|PKG_CONFIG\w*|CMAKE_\w+|CGO_\w+|GO[A-Z0-9]+|RUST\w+|CARGO_\w+|PYTHON\w+|PYENV_\w+|NODE_\w+)$`)

// variables returns the build's environment without the places that attrib gives it.
func (t *task) variables() map[string]string {
	env := EnvMap(checkout.Environ())
	env["ATTRIB_COMMIT"], env["ATTRIB_BASELINE"] = t.builder.head, ""
	if t.commit != nil {
		env["ATTRIB_COMMIT"], env["ATTRIB_BASELINE"] = t.commit.Hash, "1"
	}
	return env
}

// keyVariables returns the caller's variables that decide a build even if nothing names them.
func (t *task) keyVariables() map[string]string {
	env := t.variables()
	maps.DeleteFunc(env, func(name, _ string) bool {
		return !toolVariables.MatchString(name) && !slices.Contains(t.recipe.PassEnv, name)
	})
	return env
}

// buildEnv returns the environment of the build's commands, and the files that attrib read to make it.
func (t *task) buildEnv(w *workshop) (entries, read []string, err error) {
	env := t.variables()
	for name, value := range env {
		env[name] = t.ownPaths(value)
	}
	c, rust, err := t.lineTables(w)
	if err != nil {
		return nil, nil, err
	}
	maps.Copy(env, map[string]string{
		"PWD": t.dir(), "ATTRIB_SOURCE": t.dir(), "ATTRIB_OUT": t.worker(), "ATTRIB_OUT_DIR": t.out(),
		"ATTRIB_WORK_DIR": w.work, "ATTRIB_KIT": t.builder.kit, "ATTRIB_LINE_TABLES": c, "ATTRIB_RUST_LINE_TABLES": rust,
		// Compilers that are killed leave their temporary files behind.
		"TMPDIR": w.temp,
	})
	own := maps.Clone(env)
	for name, value := range t.recipe.Env {
		env[name] = expandOwn(t.ownPaths(value), own)
	}
	if t.tree != nil {
		if read, err = t.carrySettings(env, w.temp); err != nil {
			return nil, nil, err
		}
	}
	plain := maps.Clone(env)
	for name, value := range t.variant {
		env[name] = strings.TrimSpace(os.Expand(value, func(name string) string { return plain[name] }))
	}
	env, err = t.withLayout(env, w)
	return EnvList(env), read, err
}

// carrySettings makes the settings that tools tie to the working tree's place
// apply in the side's tree too. It returns the files that decide them.
func (t *task) carrySettings(env map[string]string, temp string) (read []string, err error) {
	toolchain, settings := cargo.Override(t.recipe.Dir, env)
	if toolchain != "" {
		env["RUSTUP_TOOLCHAIN"] = toolchain
	}
	named, set := t.recipe.Env["GOWORK"]
	if !set {
		named = os.Getenv("GOWORK")
	}
	file, read := gotool.FindWorkspace(t.recipe.Dir, named)
	if name, ok := side.Within(t.builder.Root, file); file == "" || ok && !t.builder.working.isIgnored(name) {
		// A workspace that is part of the project is each side's own.
		file = ""
	}
	read = slices.DeleteFunc(append(read, settings), func(path string) bool {
		name, ok := side.Within(t.builder.Root, path)
		return ok && t.tree.State(name) != inputs.Missing
	})
	if file == "" {
		return read, nil
	}
	env["GOWORK"] = filepath.Join(temp, "go.work")
	return read, gotool.MoveWorkspace(file, env["GOWORK"], t.place)
}

// ownPaths points the paths into the project that a text holds at the task's
// tree. Those to what git ignores stay, unless the tree has its own.
func (t *task) ownPaths(text string) string {
	root := t.builder.Root
	if t.tree == nil || !strings.Contains(text, root) {
		return text
	}
	path := regexp.MustCompile(`(^|[^\w./-]|-[A-Za-z]+)` + regexp.QuoteMeta(root) + `(/[^:;,\s"']*|[:;,\s"']|$)`)
	var out strings.Builder
	for {
		m := path.FindStringSubmatchIndex(text)
		if m == nil {
			return out.String() + text
		}
		name := "."
		if rest := text[m[4]:m[5]]; strings.HasPrefix(rest, "/") {
			name = filepath.Clean("." + rest)
		}
		to := t.tree.Root
		if !filepath.IsLocal(name) || t.isFixed(filepath.Join(root, name)) || t.builder.working.isIgnored(name) && t.tree.State(name) == inputs.Missing {
			to = root
		}
		out.WriteString(text[:m[3]] + to)
		text = text[m[4]:]
	}
}

var ownVariable = regexp.MustCompile(`\$ATTRIB_\w+|\$\{ATTRIB_\w+\}`)

// expandOwn fills in those of attrib's variables that have a value.
func expandOwn(text string, values map[string]string) string {
	return ownVariable.ReplaceAllStringFunc(text, func(use string) string {
		if value, known := values[strings.Trim(use, "${}")]; known {
			return value
		}
		return use
	})
}

// lineTables returns the flags for C and for Rust that give line tables, and keep the build's folders out of the product.
// They are the same from one build to the next, since a change of flags makes an incremental tool start again.
func (t *task) lineTables(w *workshop) (c, rust string, err error) {
	// Valgrind 3.19 misreads clang's DWARF 5. The level comes second, since -gdwarf-4 alone means 2.
	cFlags := []string{"-gdwarf-4", "-g1", "-grecord-gcc-switches"}
	// With line-tables-only, an inlined function has only its last name, such as next.
	rustFlags := []string{"-Cdebuginfo=limited"}
	mappings := []string{t.root() + "=" + mappedRoot, t.builder.kit + "=" + mappedKit, w.work + "=" + mappedWork}
	if !strings.Contains(t.recipe.Build, "cmake") {
		mappings = append(mappings, t.out()+"="+mappedWork, w.temp+"="+mappedWork)
	}
	for _, mapping := range mappings {
		cFlags = append(cFlags, "-ffile-prefix-map="+mapping)
		rustFlags = append(rustFlags, "--remap-path-prefix="+mapping)
	}
	if t.scripted() {
		cFlags = append(cFlags, linker.CFlags...)
		rustFlags = append(rustFlags, linker.RustFlags(w.linkerDir())...)
	}
	escape := strings.NewReplacer(`\`, `\\`, ` `, `\ `, `"`, `\"`, `'`, `\'`, "\t", "\\\t").Replace
	if c, err = flagsVariable(filepath.Join(w.flags(), "c.flags"), cFlags, escape); err != nil {
		return "", "", err
	}
	rust, err = flagsVariable(filepath.Join(w.flags(), "rust.flags"), rustFlags, func(flag string) string { return flag })
	return c, rust, err
}

// flagsVariable joins flags for use without quotes. Flags that a shell would
// split or expand go into a response file.
func flagsVariable(file string, flags []string, quote func(string) string) (string, error) {
	if !strings.ContainsAny(strings.Join(flags, ""), " \t\"'\\*?[$;&()<>|#`") {
		return strings.Join(flags, " "), nil
	}
	var text bytes.Buffer
	for _, flag := range flags {
		text.WriteString(quote(flag) + "\n")
	}
	return "@" + file, os.WriteFile(file, text.Bytes(), 0o644)
}

// EnvMap splits NAME=value entries; the last of a name wins.
func EnvMap(entries []string) map[string]string {
	env := map[string]string{}
	for _, entry := range entries {
		name, value, _ := strings.Cut(entry, "=")
		env[name] = value
	}
	return env
}

// EnvList is the reverse of EnvMap, sorted by name.
func EnvList(env map[string]string) []string {
	var entries []string
	for _, name := range slices.Sorted(maps.Keys(env)) {
		entries = append(entries, name+"="+env[name])
	}
	return entries
}
