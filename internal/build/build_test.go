package build

import (
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/attrib/attrib/internal/host/observe"
	"github.com/attrib/attrib/internal/host/proc"
	"github.com/attrib/attrib/internal/suite"
	"github.com/attrib/attrib/internal/testenv"
)

// These tests build shell scripts with the shell, so they need no compiler.

func TestMain(m *testing.M) {
	code := m.Run()
	proc.Cleanup()
	os.Exit(code)
}

type quiet struct{}

func (quiet) Note(string, ...any) {}
func (quiet) Warn(string, ...any) {}
func (quiet) Begin(string, int)   {}
func (quiet) Step()               {}

// A project is a repository at $T/p with one recipe. Each of its builds adds a line to $T/builds.
type project struct {
	t      *testing.T
	root   string
	recipe suite.Recipe
}

func newProject(t *testing.T, setUp, build string) *project {
	t.Helper()
	testenv.Need(t, "git", "sh")
	if err := observe.Available(); err != nil || !observe.CanTurn {
		t.Skipf("paths cannot be turned here: %v", err)
	}
	dir := realPath(t.TempDir())
	t.Setenv("T", dir)
	t.Setenv("ATTRIB_CACHE", t.TempDir())
	p := &project{t: t, root: dir}
	p.sh("git init -q p; : >builds")
	p.root = filepath.Join(dir, "p")
	p.sh(setUp + "\nsave")
	p.recipe = suite.Recipe{Dir: p.root, Build: `echo >>"$T/builds"; worker() { printf '#!/bin/sh\n%s\n' "$*" >"$ATTRIB_OUT"; chmod +x "$ATTRIB_OUT"; }` + "\n" + build}
	return p
}

func (p *project) sh(script string) string {
	p.t.Helper()
	cmd := exec.Command("sh", "-ec", "save() { git add -A; git -c user.name=t -c user.email=t@example.com commit -q --allow-empty -m edit; }\n"+script)
	cmd.Dir = p.root
	out, err := cmd.CombinedOutput()
	if err != nil {
		p.t.Fatalf("%s: %v\n%s", script, err, out)
	}
	return strings.TrimSpace(string(out))
}

func (p *project) builder() *Builder {
	p.t.Helper()
	b, err := New(p.t.Context(), &suite.Suite{Dir: p.root}, quiet{})
	if err != nil {
		p.t.Fatal(err)
	}
	p.t.Cleanup(b.Close)
	return b
}

// sides builds today's side and HEAD's, as one run would.
func (p *project) sides() (now, was *Program, err error) {
	b, ctx := p.builder(), p.t.Context()
	head, err := b.Repo.Head(ctx)
	if err == nil {
		now, err = b.Snapshot(ctx, "w", p.recipe)
	}
	if err == nil {
		was, err = b.BuildAt(ctx, "w", p.recipe, head)
	}
	return now, was, err
}

func output(program *Program) (text string) {
	program.Rehearse(func() {
		l := program.Launch(false)
		args := program.Observed(l.Args)
		cmd := exec.Command(args[0], args[1:]...)
		cmd.Dir, cmd.Env = l.Dir, l.Env
		out, _ := cmd.CombinedOutput()
		text = strings.Join(strings.Fields(string(out)), " ")
	})
	return text
}

// want checks what the sides print, and how many builds there have been in all.
func (p *project) want(nowSays, wasSays string, builds int) (now, was *Program) {
	p.t.Helper()
	now, was, err := p.sides()
	if err != nil {
		p.t.Fatal(err)
	}
	if got := output(now); got != nowSays {
		p.t.Errorf("today's side says %q, want %q", got, nowSays)
	}
	if got := output(was); got != wasSays {
		p.t.Errorf("the baseline says %q, want %q", got, wasSays)
	}
	if log, _ := os.ReadFile(filepath.Join(p.root, "..", "builds")); len(log) != builds {
		p.t.Errorf("there were %d builds, want %d", len(log), builds)
	}
	return now, was
}

func TestBuildsAreKeyedByWhatTheyRead(t *testing.T) {
	p := newProject(t, "echo a >in; echo x >../outside", `worker echo $(cat in "$T/outside"; cat optional 2>/dev/null || true)`)
	p.want("a x", "a x", 1)
	p.sh("echo >unread; save")
	p.want("a x", "a x", 1)
	p.sh("echo b >in")
	p.want("b x", "a x", 2)
	p.sh("save; echo a >in")
	p.want("a x", "b x", 2)
	p.sh("echo new >optional")
	p.want("a x new", "b x", 3)
	p.sh("rm optional; echo yy >../outside")
	p.want("a yy", "b yy", 5)
}

func TestSourcesOnlyAddToTheKey(t *testing.T) {
	p := newProject(t, "echo a >in; echo >named", "worker echo $(cat in)")
	p.recipe.Sources = []string{"named"}
	p.sh("echo b >in")
	p.want("b", "a", 2)
	p.sh("echo more >named")
	p.want("b", "a", 3)
}

func TestEveryPathLeadsToTheOwnSide(t *testing.T) {
	p := newProject(t, `echo old >in; ln -s "$PWD" ../link`, `cp "$T/link/in" left; worker cat left "$T/p/in" "$PWD/in" ../link/in`)
	p.sh("echo new >in")
	p.want("new new new new", "old old old old", 2)
	now, was := p.want("new new new new", "old old old old", 2)
	if _, err := Check(now, was); err != nil || !now.Confined() || !was.Confined() {
		t.Errorf("sides that reach out must stay confined: %v", err)
	}
	if status := p.sh("git status --short"); status != "M in" {
		t.Errorf("the working tree has %q", status)
	}
}

func TestSnapshotHasEditsAndNoProducts(t *testing.T) {
	p := newProject(t, "mkdir dir; touch gone dir/inner kept; echo ignored >.gitignore", "worker echo $(find . -name .git -prune -o -type f -print | sort)")
	p.sh("rm -r gone dir; mkdir out; touch dir new ignored old.o out/CMakeCache.txt out/lib")
	p.want("./.gitignore ./dir ./kept ./new", "./.gitignore ./dir/inner ./gone ./kept", 2)
}

func TestIdenticalCoversWhatIsRead(t *testing.T) {
	p := newProject(t, "echo a >read; echo a >unread; echo a >laid", "worker cat read laid")
	p.recipe.Data = []string{"laid"}
	p.sh("echo b >unread; echo b >laid")
	now, was := p.want("a b", "a b", 1)
	terms, err := Check(now, was)
	if err != nil || !Identical(now, was) || now.Confined() || !slices.Equal(terms.Replaced, []string{"laid"}) || !slices.Equal(Edited(now, was), []string{"unread"}) {
		t.Errorf("identical %t, confined %t, terms %v, edited %v, error %v", Identical(now, was), now.Confined(), terms, Edited(now, was), err)
	}
	p.sh("echo b >read")
	if Identical(p.want("b b", "a b", 1)) {
		t.Error("sides that read different files are identical")
	}
}

func TestVariant(t *testing.T) {
	p := newProject(t, "", "worker echo $EXTRA_FLAGS")
	t.Setenv("EXTRA_FLAGS", "one")
	for range 2 {
		_, was, err := p.sides()
		if err != nil {
			t.Fatal(err)
		}
		variant, err := was.task.builder.Variant(t.Context(), was, map[string]string{"EXTRA_FLAGS": "$EXTRA_FLAGS two"})
		if err != nil || output(variant) != "one two" || variant.Commit != was.Commit {
			t.Fatal(variant, err)
		}
	}
	p.want("one", "one", 2)
}

func TestBuildFoldersAreKeptOnlyAcrossPlainEdits(t *testing.T) {
	// As CMake would, this copies a source only if it is newer, and takes a setting only once.
	p := newProject(t, "echo a >a.c; echo x >setting.txt; echo h >hidden.h", `B=$ATTRIB_WORK_DIR/b
		[ -d "$B" ] || { mkdir "$B"; cp setting.txt "$B/CMakeCache.txt"; cp hidden.h "$B"; echo 0 >"$B/uses"; }
		[ "$B/a.o" -nt a.c ] || cp a.c "$B/a.o"
		echo $(($(cat "$B/uses") + 1)) >"$B/uses"
		worker echo $(cat "$B/a.o" "$B/CMakeCache.txt" "$B/hidden.h" "$B/uses")`)
	p.want("a x h 1", "a x h 1", 1)
	p.sh("echo b >a.c")
	p.want("b x h 2", "a x h 1", 2)
	p.sh("echo y >setting.txt")
	p.want("b y h 1", "a x h 1", 3)
	p.sh("echo i >hidden.h")
	p.want("b y i 1", "a x h 1", 5)
}

func TestAMissedIgnoredFileIsNamed(t *testing.T) {
	p := newProject(t, "echo config.h >.gitignore; echo >config.h", "cat config.h")
	if _, _, err := p.sides(); !errors.Is(err, ErrFailed) || !strings.Contains(err.Error(), "looked for config.h, which git ignores") {
		t.Error(err)
	}
}

func TestWithoutObserving(t *testing.T) {
	p := newProject(t, `echo old >in; ln -s "$PWD" ../link`, `worker echo $(cat "$DIR/in")`)
	t.Setenv("ATTRIB_OBSERVE", "off")
	t.Setenv("DIR", p.root)
	p.sh("echo new >in")
	p.want("new", "old", 2)
	if terms, err := Check(p.want("new", "old", 4)); err != nil || terms.Unseen == "" {
		t.Error(terms, err)
	}
	t.Setenv("DIR", filepath.Join(p.root, "..", "link"))
	if _, err := Check(p.want("new", "new", 6)); err == nil || !strings.Contains(err.Error(), "reaches in in the working tree") {
		t.Error(err)
	}
}

func TestOnlyKitsAndTheirUsersAreLaid(t *testing.T) {
	p := newProject(t, `mkdir src bench; echo 'int attrib(void);' >src/attrib.h; echo '#include "attrib.h"' >src/attrib.c
		cp `+filepath.Join(testenv.Root(), "worker/kit/c/attrib.h")+` bench; printf '#include "attrib.h"\nint main() { attrib_serve(); }' >bench/w.c`, "")
	if laid, err := p.builder().Laid(t.Context(), p.recipe); err != nil || !slices.Equal(laid, []string{"bench/attrib.h", "bench/w.c"}) {
		t.Error(laid, err)
	}
}

func TestAToolsCacheInTheProjectBelongsToNoSide(t *testing.T) {
	p := newProject(t, "", `worker echo $(cat "$CARGO_HOME/download")`)
	p.sh("mkdir home; echo shared >home/download")
	t.Setenv("CARGO_HOME", filepath.Join(p.root, "home"))
	now, was := p.want("shared", "shared", 1)
	if _, err := Check(now, was); err != nil || Edited(now, was) != nil {
		t.Error(Edited(now, was), err)
	}
}
