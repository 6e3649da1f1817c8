package gobench

import (
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"testing"

	"github.com/attrib/attrib/internal/build/gotool"
)

func benchmarksOf(t *testing.T, source string) []benchmark {
	t.Helper()
	p := gotool.Package{Dir: t.TempDir(), TestGoFiles: []string{"p_test.go"}}
	if err := os.WriteFile(filepath.Join(p.Dir, "p_test.go"), []byte("\ufeffpackage p\r\n"+source), 0o666); err != nil {
		t.Fatal(err)
	}
	found, err := benchmarksIn(p)
	if err != nil {
		t.Fatal(err)
	}
	return found
}

func TestBenchmarkNames(t *testing.T) {
	var got []string
	for _, b := range benchmarksOf(t, `
		func Benchmark(b *B) {}
		func Benchmark_a(b *B) {}
		func BenchmarkÉ(*B) {}
		func Benchmarking(b *B) {}
		func BenchmarkHelper(b *B, n int) {}
		func (T) BenchmarkMethod(b *B) {}`) {
		got = append(got, b.name)
	}
	if want := []string{"Benchmark", "Benchmark_a", "BenchmarkÉ"}; !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}

// A depth that is too small would hide sub-benchmarks; one too large only costs time.
func TestDepth(t *testing.T) {
	const helpers = `
		func flat(n int, x *B) { x.ResetTimer() }
		func nests(n int, x *B) { x.Run("", leaf) }
		func leaf(x *B) {}
		func again(x *B) { x.Run("", again) }`
	for body, want := range map[string]int{
		`for b.Loop() {}`: 0,
		`flat(1, b)`:      0,
		`nests(1, b)`:     1,
		`b.Run("", func(b *B) { b.Run("", leaf) })`:    2,
		`b.Run("", func(c *B) { nests(1, c) })`:        2,
		`f := func() { b.Run("", leaf) }; f()`:         1,
		`b.Run("", other.F)`:                           anyDepth,
		`other.F(b)`:                                   anyDepth,
		`run := b.Run; run("", leaf)`:                  anyDepth,
		`T{b}.start()`:                                 anyDepth,
		`again(b)`:                                     anyDepth,
		`flat := other.F; flat(1, b)`:                  anyDepth,
		`for _, leaf := range all { b.Run("", leaf) }`: anyDepth,
	} {
		if got := benchmarksOf(t, "func BenchmarkX(b *B) {"+body+"}"+helpers)[0].depth; got != want {
			t.Errorf("%s: depth %d, want %d", body, got, want)
		}
	}
}

func TestReadFound(t *testing.T) {
	leaves := map[string][]string{}
	done := readFound("noise\nfound 0 A\ndone A\nfound 0 B\nfound 1 B/x\nfound 2 B/x/y\nfound 1 B/p/q\ndone B\nfound 0 C\nfound 1 C/dies\n", leaves)
	want := map[string][]string{"A": {"A"}, "B": {"B/x/y", "B/p/q"}, "C": {"C/dies"}}
	if done != 2 || !reflect.DeepEqual(leaves, want) {
		t.Errorf("got %d, %v; want 2, %v", done, leaves, want)
	}
}

func FuzzReadFound(f *testing.F) {
	f.Add("found 0 A\nfound 1 A/x\ndone A\n")
	f.Fuzz(func(t *testing.T, output string) {
		leaves := map[string][]string{}
		readFound(output, leaves)
		for top, found := range leaves {
			if len(found) == 0 {
				t.Errorf("%q has no leaf", top)
			}
		}
	})
}
