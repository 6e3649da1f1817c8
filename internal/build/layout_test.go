package build

import (
	"debug/elf"
	"errors"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/attrib/attrib/internal/suite/cmake"
	"github.com/attrib/attrib/internal/testenv"
)

const (
	cSources = `echo '__attribute__((noinline)) int hot(int x) { return 3 * x; }' >hot.c
		echo 'int puts(const char *), hot(int); int main(int n, char **v) { puts(hot(n) == 3 ? "ran" : ""); }' >main.c`
	rustSource = `mkdir src; echo '#[inline(never)] fn hot(x: usize) -> usize { 3 * x }
		fn main() { if hot(std::env::args().count()) == 3 { println!("ran") } }' >src/main.rs`
	goSources = `printf 'module m\ngo 1.24\n' >go.mod
		printf 'package main\n//go:noinline\nfunc hot() { println("ran") }\nfunc main() { hot() }' >main.go`
)

// address returns where the function named hot lies.
func address(t *testing.T, p *Program) uint64 {
	t.Helper()
	for _, path := range p.task.binaries() {
		f, err := elf.Open(path)
		if err != nil {
			t.Fatal(err)
		}
		symbols, _ := f.Symbols()
		f.Close()
		for _, s := range symbols {
			if s.Value != 0 && (s.Name == "hot" || s.Name == "main.hot" || strings.Contains(s.Name, "3hot")) {
				return s.Value
			}
		}
	}
	t.Fatal("the function is in no binary")
	return 0
}

func TestRelinkedMovesFunctions(t *testing.T) {
	for _, c := range []struct {
		name, tool, setUp, build, cargo, goPackage string
	}{
		{name: "gcc", tool: "cc", setUp: cSources, build: `cc -O2 $ATTRIB_LINE_TABLES *.c -o "$ATTRIB_OUT"`},
		{name: "static", tool: "cc", setUp: cSources, build: `cc -O2 -static $ATTRIB_LINE_TABLES *.c -o "$ATTRIB_OUT"`},
		{name: "clang in two steps", tool: "clang", setUp: cSources, build: `clang -O2 -Werror $ATTRIB_LINE_TABLES -c *.c; clang *.o -o "$ATTRIB_OUT"`},
		{name: "no flags", tool: "cc", setUp: cSources, build: `cc -O2 *.c -o "$ATTRIB_OUT"`},
		{name: "library", tool: "cc", setUp: cSources, build: `cc -O2 $ATTRIB_LINE_TABLES -shared -fPIC hot.c -o "$ATTRIB_OUT_DIR/libhot.so"
			cc -O2 main.c -L"$ATTRIB_OUT_DIR" -lhot -Wl,-rpath,'$ORIGIN' -o "$ATTRIB_OUT"`},
		{name: "cmake", tool: "cmake", setUp: cSources + "\nprintf 'project(p C)\nadd_executable(w main.c hot.c)\n' >CMakeLists.txt",
			build: cmake.Script("w") + `cp ` + cmake.Folder + `/w "$ATTRIB_OUT"`},
		{name: "rustc", tool: "rustc", setUp: rustSource, build: `rustc -O $ATTRIB_RUST_LINE_TABLES src/main.rs -o "$ATTRIB_OUT"`},
		{name: "cargo", tool: "cargo", setUp: rustSource + "\nprintf '[package]\nname = \"w\"\nversion = \"0.1.0\"\n' >Cargo.toml", cargo: "w"},
		{name: "go", tool: "go", setUp: goSources, goPackage: "."},
		{name: "go by a command", tool: "go", setUp: goSources, build: `go build -buildvcs=false -o "$ATTRIB_OUT" .`},
	} {
		t.Run(c.name, func(t *testing.T) {
			testenv.Need(t, c.tool)
			p := newProject(t, c.setUp, "")
			p.recipe.Build, p.recipe.Cargo, p.recipe.Go = c.build, c.cargo, c.goPackage
			b := p.builder()
			plain, err := b.Snapshot(t.Context(), "w", p.recipe)
			if err != nil {
				t.Fatal(err)
			}
			// Go's linker shuffles. A script moves a function to each quarter of a line.
			layouts, span := 4, uint64(64)
			if c.tool == "go" {
				layouts, span = 2, 1<<32
			}
			last, places := plain, map[uint64]bool{}
			for layout := 1; layout <= layouts; layout++ {
				relinked, err := b.Relinked(t.Context(), plain, layout)
				if err != nil {
					t.Fatal(err)
				}
				if said := output(relinked); said != "ran" || SameCode(last, relinked) {
					t.Errorf("layout %d printed %q, or has not moved", layout, said)
				}
				last, places[address(t, relinked)%span] = relinked, true
			}
			if len(places) != layouts {
				t.Errorf("the function lay only at %v", places)
			}
		})
	}
}

func TestRelinkedIsCachedAndShowsABuildThatIgnoresIt(t *testing.T) {
	p := newProject(t, ":", `cp /bin/true "$ATTRIB_OUT"`)
	for range 2 {
		now, _, err := p.sides()
		if err != nil {
			t.Fatal(err)
		}
		relinked, err := now.task.builder.Relinked(t.Context(), now, 1)
		if err != nil || !SameCode(now, relinked) {
			t.Fatal("a copied binary has moved", err)
		}
	}
	if builds, _ := os.ReadFile(filepath.Join(os.Getenv("T"), "builds")); len(builds) != 2 {
		t.Errorf("%d builds, where the side and its layout need one each", len(builds))
	}
}

func TestAScriptCannotBeRelinked(t *testing.T) {
	now, _, err := newProject(t, ":", "worker true").sides()
	if err != nil {
		t.Fatal(err)
	}
	if _, err := now.task.builder.Relinked(t.Context(), now, 1); !errors.Is(err, ErrNotLinked) {
		t.Error(err)
	}
}
