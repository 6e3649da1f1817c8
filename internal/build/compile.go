package build

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"

	"github.com/attrib/attrib/internal/build/cache"
	"github.com/attrib/attrib/internal/build/checkout"
	"github.com/attrib/attrib/internal/host/proc"
)

func (t *task) worker() string { return filepath.Join(t.out, "worker") }

// compile runs the recipe's build, and inspects what it made.
func (t *task) compile(ctx context.Context) error {
	var err error
	if t.work, err = proc.Scratch(); err != nil {
		return err
	}
	defer os.RemoveAll(t.work)
	if err := os.Mkdir(t.out, 0o755); err != nil {
		return err
	}
	t.product.Prefixes = []prefix{{mappedRoot, "."}, {t.root, "."}}
	env, err := t.buildEnv()
	if err != nil {
		return err
	}
	switch {
	case t.recipe.Build != "":
		t.product.Command = t.recipe.Build
		// With -e, a step that fails cannot be hidden by a later one that succeeds.
		err = t.run(ctx, env, nil, "sh", "-ec", t.recipe.Build)
	case t.recipe.Cargo != "":
		err = t.buildCargo(ctx, env)
	case t.recipe.Tool != nil:
		err = t.buildByTool(ctx, env)
	default:
		err = t.buildGo(ctx, env)
	}
	if err != nil {
		return err
	}
	if err := t.ownLinks(); err != nil {
		return err
	}
	if _, err := os.Stat(t.worker()); err != nil && len(t.recipe.Run) == 0 {
		return fmt.Errorf("the build of %q succeeded, but wrote no worker.\nIt must write one to \"$ATTRIB_OUT\"", t.name)
	}
	return t.inspect(ctx)
}

func (t *task) buildEnv() ([]string, error) {
	prefixes := []string{t.root + "=" + mappedRoot, t.kit + "=" + mappedKit, t.out + "=" + mappedWork, t.work + "=" + mappedWork}
	// Valgrind 3.19 misreads clang's DWARF 5. The level comes second, since -gdwarf-4 alone means 2.
	cFlags := []string{"-gdwarf-4", "-g1", "-grecord-gcc-switches"}
	// With line-tables-only, an inlined function has only its last name, such as next.
	rustFlags := []string{"-Cdebuginfo=limited"}
	for _, mapping := range prefixes {
		cFlags = append(cFlags, "-ffile-prefix-map="+mapping)
		rustFlags = append(rustFlags, "--remap-path-prefix="+mapping)
	}
	c, err := t.flagsVariable("c.flags", cFlags, strings.NewReplacer(`\`, `\\`, ` `, `\ `, `"`, `\"`, `'`, `\'`, "\t", "\\\t").Replace)
	if err != nil {
		return nil, err
	}
	rust, err := t.flagsVariable("rust.flags", rustFlags, func(flag string) string { return flag })
	if err != nil {
		return nil, err
	}
	commit, baseline := t.head, ""
	if t.commit != nil {
		commit, baseline = t.commit.Hash, "1"
	}
	env := append(checkout.Environ(),
		"PWD="+t.dir(), "ATTRIB_OUT="+t.worker(), "ATTRIB_OUT_DIR="+t.out, "ATTRIB_WORK_DIR="+t.work, "ATTRIB_KIT="+t.kit,
		"ATTRIB_LINE_TABLES="+c, "ATTRIB_RUST_LINE_TABLES="+rust,
		"ATTRIB_SOURCE="+t.dir(), "ATTRIB_COMMIT="+commit, "ATTRIB_BASELINE="+baseline,
		// Compilers that are killed leave their temporary files behind.
		"TMPDIR="+t.work)
	for _, name := range slices.Sorted(maps.Keys(t.recipe.Env)) {
		env = append(env, name+"="+t.expand(t.recipe.Env[name], t.out, t.kit))
	}
	return env, nil
}

// flagsVariable joins flags for use without quotes. Flags that a shell would
// split or expand go into a response file.
func (t *task) flagsVariable(name string, flags []string, quote func(string) string) (string, error) {
	if !strings.ContainsAny(strings.Join(flags, ""), " \t\"'\\*?[$;&()<>|#`") {
		return strings.Join(flags, " "), nil
	}
	var text bytes.Buffer
	for _, flag := range flags {
		text.WriteString(quote(flag) + "\n")
	}
	path := filepath.Join(t.work, name)
	return "@" + path, os.WriteFile(path, text.Bytes(), 0o644)
}

// run runs one step of the build. Without stdout, that is kept for the error too.
func (t *task) run(ctx context.Context, env []string, stdout io.Writer, args ...string) error {
	var output proc.Tail
	cmd := exec.Command(args[0], args[1:]...)
	cmd.Dir, cmd.Env, cmd.Stdout, cmd.Stderr = t.dir(), env, stdout, &output
	if stdout == nil {
		cmd.Stdout = &output
	}
	if err := proc.Run(ctx, cmd); err != nil {
		if ctx.Err() != nil {
			return err
		}
		return t.failed(fmt.Errorf("%w\n  $ %s\n%s", err, strings.TrimSpace(t.product.Command), output.Lines(30)))
	}
	return nil
}

// failed wraps what a build tool said.
func (t *task) failed(cause error) error {
	// That is no fault of the code, for bisect to skip or the harness to be blamed for.
	if strings.Contains(strings.ToLower(cause.Error()), "no space left on device") {
		return fmt.Errorf("the disk is full, so backend %q cannot be built: %w\nFree some space, or move TMPDIR or ATTRIB_CACHE", t.name, cause)
	}
	if t.commit != nil {
		return fmt.Errorf("backend %q %w at %s: %w", t.name, ErrFailed, t.commit.Short(), cause)
	}
	return fmt.Errorf("backend %q %w: %w\nMend that, or the backend's entry in attrib.toml; it builds in %s", t.name, ErrFailed, cause, t.dir())
}

func (t *task) buildCargo(ctx context.Context, env []string) error {
	// The working tree keeps its target folder, so that dependencies build once.
	target := t.work
	if t.commit == nil {
		var err error
		if target, err = cache.Files(cache.Key("cargo", t.dir()), func() (map[string][]byte, error) { return nil, nil }); err != nil {
			return err
		}
	}
	t.product.Command = "cargo build --release --bin " + t.recipe.Cargo
	args := []string{"cargo", "build", "--release", "--bin", t.recipe.Cargo}
	if _, err := os.Stat(filepath.Join(t.dir(), t.recipe.Cargo, "Cargo.toml")); err == nil {
		args = []string{"cargo", "build", "--release", "--bins", "--manifest-path", filepath.Join(t.recipe.Cargo, "Cargo.toml")}
	}
	args = append(args, "--target-dir", target, "--message-format=json-render-diagnostics")
	env = append(env, "CARGO_PROFILE_RELEASE_DEBUG=limited", "CARGO_PROFILE_RELEASE_STRIP=none")
	var messages bytes.Buffer
	if err := t.run(ctx, env, &messages, args...); err != nil {
		return err
	}
	var built []string
	for line := range bytes.Lines(messages.Bytes()) {
		var message struct{ Executable string }
		if json.Unmarshal(line, &message) == nil && message.Executable != "" {
			built = append(built, message.Executable)
		}
	}
	if len(built) != 1 {
		return fmt.Errorf("cargo built %d programs for %q; set cargo to the name of one binary", len(built), t.name)
	}
	return copyFile(built[0], t.worker())
}

// ownLinks replaces links that lead out of the product with copies, so that a
// later build cannot change it.
func (t *task) ownLinks() error {
	return filepath.WalkDir(t.out, func(path string, d os.DirEntry, err error) error {
		if err != nil || d.Type()&os.ModeSymlink == 0 {
			return err
		}
		target, _ := filepath.EvalSymlinks(path)
		_, inTree := within(t.root, target)
		_, inWork := within(t.work, target)
		_, inOut := within(t.out, target)
		if info, err := os.Stat(target); err != nil || !info.Mode().IsRegular() || inOut || !inTree && !inWork {
			return nil
		}
		if err := os.Remove(path); err != nil {
			return err
		}
		return copyFile(target, path)
	})
}

func copyFile(from, to string) error {
	data, err := os.ReadFile(from)
	if err != nil {
		return err
	}
	return os.WriteFile(to, data, 0o755)
}
