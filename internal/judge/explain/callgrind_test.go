package explain

import (
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/attrib/attrib/internal/build/checkout"
	"github.com/attrib/attrib/internal/host/proc"
	"github.com/attrib/attrib/internal/testenv"
	"github.com/attrib/attrib/internal/trace/calltree"
	"github.com/attrib/attrib/internal/trace/symbols"
)

func TestMain(m *testing.M) {
	defer proc.Cleanup()
	m.Run()
}

const program = `#include <stdlib.h>
#include <string.h>
#define KEEP(p) __asm__ volatile("" : : "r"(p) : "memory")
_Alignas(4096) char page[8192];
char *volatile text = page;
static inline __attribute__((always_inline)) void push(void) {
    __asm__ volatile("nop; nop");
}
static __attribute__((noinline)) void mix(void) {
    __asm__ volatile(".rept 50; nop; .endr");
}
__attribute__((noinline)) void call(void) {
    push();
    mix();
    KEEP(strlen(text));
}
int main(void) {
    memset(text, 'x', 100);
    free(malloc(8));
    for (int i = 0; i < 10; i++) call();
}
`

// counted builds a program in a folder of its own, and profiles its function call.
func counted(t *testing.T, source string) (side Side, dir string) {
	t.Helper()
	dir = t.TempDir()
	if err := os.WriteFile(filepath.Join(dir, "a.c"), []byte(source), 0o666); err != nil {
		t.Fatal(err)
	}
	run(t, dir, "gcc", "-O2", "-g1", "-fno-builtin", "-Wl,-z,now", "a.c", "-o", "worker")
	run(t, dir, "valgrind", "--tool=callgrind", "--callgrind-out-file=out", "--toggle-collect=call*",
		"--separate-callers=8", "--dump-instr=yes", "--demangle=no", "./worker")
	dump, err := os.Open(filepath.Join(dir, "out"))
	if err != nil {
		t.Fatal(err)
	}
	defer dump.Close()
	tree, err := calltree.Read(dump)
	if err != nil {
		t.Fatal(err)
	}
	side = Side{Calls: 10, Called: map[string]float64{}}
	side.Profile = tree.Profile(calltree.Options{
		Symbols: new(symbols.Cache),
		Path:    func(path string) string { return strings.TrimPrefix(path, dir+"/") },
	})
	for _, f := range tree.Functions(calltree.Options{Symbols: &symbols.Cache{}}) {
		side.Called[f.Name] = float64(f.Calls)
	}
	return side, dir
}

func run(t *testing.T, dir string, args ...string) {
	t.Helper()
	cmd := exec.Command(args[0], args[1:]...)
	cmd.Dir, cmd.Env = dir, append(checkout.Environ(), "GIT_CONFIG_GLOBAL="+os.DevNull)
	if out, err := cmd.CombinedOutput(); err != nil {
		t.Fatalf("%s: %v\n%s", args, err, out)
	}
}

func TestRealBuilds(t *testing.T) {
	testenv.Need(t, "gcc", "valgrind", "git")
	was, dir := counted(t, program)
	run(t, dir, "sh", "-ec", "git init -q; git add a.c; git -c user.name=test -c user.email=test@example.com commit -qm one")
	edited := func(t *testing.T, oldNew ...string) *Result {
		source := "/* two lines\n   above the rest */\n" + strings.NewReplacer(oldNew...).Replace(program)
		if err := os.WriteFile(filepath.Join(dir, "a.c"), []byte(source), 0o666); err != nil {
			t.Fatal(err)
		}
		lines, err := (&checkout.Repo{Root: dir}).Diff(t.Context(), "HEAD", "", nil)
		if err != nil {
			t.Fatal(err)
		}
		now, _ := counted(t, source)
		return explained(t, Input{Was: was, Now: now, Lines: lines, Source: func(string) string { return source }})
	}

	t.Run("three more instructions, inlined", func(t *testing.T) {
		r := edited(t, `"nop; nop"`, `"nop; nop; nop; nop; nop"`)
		wantRows(t, r.Lines, `+3 a.c:9 push [] __asm__ volatile("nop; nop; nop; nop; nop");`)
		wantRows(t, r.Functions, "push 2→5")
	})
	t.Run("an allocation in an inlined function", func(t *testing.T) {
		r := edited(t, `"nop; nop");`, "\"nop; nop\");\n    free(malloc(8));")
		top := r.Lines[0]
		slices.Sort(top.Through)
		if top.Line != 10 || top.Function != "push" || !slices.Equal(top.Through, []string{"free", "malloc"}) || top.Now < 0.95*(r.Now-r.Was) {
			t.Errorf("lines: %v", r.Lines)
		}
	})
	t.Run("renamed and called twice", func(t *testing.T) {
		r := edited(t, "    mix();", "    stir(); stir();", "mix", "stir")
		wantRows(t, r.Functions[:1], "stir 51→102 called more often")
		wantRows(t, r.Moves, "mix was renamed stir")
	})
	t.Run("inlined", func(t *testing.T) {
		r := edited(t, "static __attribute__((noinline))", "static inline __attribute__((always_inline))")
		wantRows(t, r.Moves, "mix is now inlined into call")
		if slices.ContainsFunc(r.Functions, func(f Function) bool { return max(f.Now-f.Was, f.Was-f.Now) > 5 }) {
			t.Errorf("functions: %v", r.Functions)
		}
	})
	t.Run("a string at the end of a page", func(t *testing.T) {
		if r := edited(t, "text = page", "text = page + 4091"); r.Now == r.Was {
			t.Skip("this libc's strlen costs the same there")
		} else if !r.Layout {
			t.Errorf("not put down to layout: %v", r.Functions)
		}
	})
}
