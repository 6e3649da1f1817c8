package symbols

import (
	"debug/elf"
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"testing"

	"github.com/attrib/attrib/internal/testenv"
)

func command(t *testing.T, stdin string, args ...string) string {
	t.Helper()
	testenv.Need(t, args[0])
	var complaints strings.Builder
	cmd := exec.Command(args[0], args[1:]...)
	cmd.Stdin, cmd.Stderr = strings.NewReader(stdin), &complaints
	out, err := cmd.Output()
	if err != nil {
		t.Fatalf("%v: %v\n%s", args, err, &complaints)
	}
	return string(out)
}

func build(t *testing.T, line string) string {
	t.Helper()
	if runtime.GOOS != "linux" {
		t.Skip("needs a compiler that writes ELF")
	}
	path := filepath.Join(t.TempDir(), "program")
	command(t, "", append(strings.Fields(line), "-o", path)...)
	return path
}

// addresses returns every address in the functions whose symbols hold "subject".
func addresses(t *testing.T, path string) (all []uint64) {
	f, err := elf.Open(path)
	if err != nil {
		t.Fatal(err)
	}
	defer f.Close()
	symbols, _ := f.Symbols()
	for _, s := range symbols {
		for i := uint64(0); i < s.Size && elf.ST_TYPE(s.Info) == elf.STT_FUNC && strings.Contains(s.Name, "subject"); i++ {
			all = append(all, s.Value+i)
		}
	}
	return all
}

func TestFramesAgreeWithLLVM(t *testing.T) {
	for _, line := range []string{
		"gcc -O2 -g1 testdata/inline.c",
		"gcc -O2 -gdwarf-4 -gz -no-pie testdata/inline.c",
		"gcc -O2 -g -ffunction-sections -Wl,--gc-sections testdata/inline.c",
		"gcc -O2 -g -flto testdata/inline.c",
		"clang -O2 -gdwarf-5 -shared -fPIC testdata/inline.c",
		"g++ -O2 -g testdata/inline.cc",
		"clang++ -O2 -gline-tables-only testdata/inline.cc",
		"rustc -O -g testdata/inline.rs",
	} {
		t.Run(line, func(t *testing.T) {
			path := build(t, line)
			all := addresses(t, path)
			var input strings.Builder
			for _, address := range all {
				fmt.Fprintf(&input, "%#x\n", address)
			}
			answers := json.NewDecoder(strings.NewReader(command(t, input.String(), "llvm-symbolizer", "--output-style=JSON", "--no-demangle", "--obj", path)))
			object, deepest := new(Cache).Open(path), 0
			for _, address := range all {
				var answer struct {
					Symbol []struct {
						FunctionName, FileName string
						Line                   int
					}
				}
				if err := answers.Decode(&answer); err != nil {
					t.Fatal(err)
				}
				var want []Frame
				for _, s := range answer.Symbol {
					want = append(want, Frame{Function: Demangle(s.FunctionName), File: filepath.Clean(s.FileName), Line: s.Line})
				}
				if got := object.Resolve(address); !slices.EqualFunc(got, want, samePlace) {
					t.Fatalf("at %#x:\ngot  %v\nwant %v", address, got, want)
				}
				deepest = max(deepest, len(want))
			}
			if deepest < 3 {
				t.Errorf("of %d addresses the deepest has %d frames", len(all), deepest)
			}
		})
	}
}

func TestWithoutDWARF(t *testing.T) {
	path := build(t, "gcc -O2 -g testdata/inline.c")
	var cache Cache
	all := addresses(t, path)
	address := all[slices.IndexFunc(all, func(a uint64) bool { return len(cache.Open(path).Frames(a)) == 3 })]
	want := cache.Open(path).Resolve(address)

	strip := func(name string, args ...string) *Object {
		command(t, "", append(append([]string{"objcopy"}, args...), path, path+name)...)
		return cache.Open(path + name)
	}
	strip(".debug", "--only-keep-debug")
	if got := strip(".linked", "--strip-all", "--add-gnu-debuglink="+path+".debug").Resolve(address); !slices.Equal(got, want) {
		t.Errorf("with a debug link: got %v, want %v", got, want)
	}
	if got := strip(".symbols", "--strip-debug").Resolve(address); !slices.Equal(got, []Frame{{Function: "subject"}}) {
		t.Errorf("with symbols alone: %v", got)
	}
	if got := strip(".bare", "--strip-all").Resolve(address); got != nil {
		t.Errorf("stripped: %v", got)
	}
	for _, other := range []string{"testdata", "testdata/inline.c", "absent"} {
		if got := cache.Open(other).Resolve(address); got != nil {
			t.Errorf("%s: %v", other, got)
		}
	}
}

func TestDamagedObjectsGiveAtMostTheirFrames(t *testing.T) {
	path := build(t, "gcc -O2 -g testdata/inline.c")
	all := addresses(t, path)
	whole, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	for at := 0; at < len(whole); at += 61 {
		damaged, data := fmt.Sprint(path, at), slices.Clone(whole)
		copy(data[at:], "\xff\xff\xff\x7f")
		if err := os.WriteFile(damaged, data, 0o666); err != nil {
			t.Fatal(err)
		}
		object := new(Cache).Open(damaged)
		for _, address := range all {
			if frames := object.Resolve(address); len(frames) > 3 {
				t.Fatalf("damage at %d gives %v", at, frames)
			}
		}
	}
}

func TestDemangle(t *testing.T) {
	for symbol, want := range map[string]string{
		"_ZNSt6vectorIiSaIiEE5clearEv@@GLIBCXX_3.4": "std::vector<int, std::allocator<int> >::clear()",
		"_ZN4core3fmt5write17h0123456789abcdefE":    "core::fmt::write",
		"_RNvCs1234_3app4main":                      "app::main",
		"memcpy@GLIBC_2.2.5":                        "memcpy",
		"example.com/m@v1/p.F":                      "example.com/m@v1/p.F",
		"_Zebra":                                    "_Zebra",
	} {
		if got := Demangle(symbol); got != want {
			t.Errorf("%s: got %s, want %s", symbol, got, want)
		}
	}
}

func samePlace(a, b Frame) bool {
	return a.Function == b.Function && a.File == b.File && a.Line == b.Line
}
