package gobench

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"testing"

	"github.com/attrib/attrib/internal/build/gotool"
)

const stateLibrary = `package p
	type Store struct{ m map[int]int }
	func (s *Store) Put(k int) { s.m[k] = k }
	func (s *Store) Get(k int) int { return s.m[k] }
	func (s *Store) Len() int { return len(s.m) }
	var registry []int
	func Register() { registry = append(registry, 1) }
	func Registered() int { return len(registry) }`

const stateHelpers = `package p
	import ("os"; "sort"; "sync"; "testing")
	var (sink int; data []int; store Store; shared sync.Map; text = "abc")
	func fixture() *Store { if store.m == nil { store.m = map[int]int{} }; return &store }
	func fill(into []int) { for i := range into { into[i] = i } }
	func sum(of []int) (s int) { for _, x := range of { s += x }; return s }
	func again(s *Store) *Store { t := again(s); return t }
	func write(b *testing.B) { data = make([]int, 9) }
	func read(b *testing.B) { sink = len(data) }
`

func stateOf(t *testing.T, source string) []benchmark {
	t.Helper()
	p := gotool.Package{ImportPath: "p", Dir: t.TempDir(), GoFiles: []string{"p.go"}, TestGoFiles: []string{"p_test.go"}}
	for name, text := range map[string]string{"p.go": stateLibrary, "p_test.go": stateHelpers + source} {
		if err := os.WriteFile(filepath.Join(p.Dir, name), []byte(text), 0o666); err != nil {
			t.Fatal(err)
		}
	}
	found, err := benchmarksIn(p)
	if err != nil {
		t.Fatal(err)
	}
	return withState(p, found)
}

// Each pair is tried as two benchmarks, and as two subs of one.
func TestWhoLeavesState(t *testing.T) {
	for _, c := range []struct {
		first, second string
		want          bool
	}{
		{`data = make([]int, 9)`, `sink = len(data)`, true},
		{`store.Put(1)`, `sink = store.Get(1)`, true},
		{`shared.Store(1, 1)`, `shared.Load(1)`, true},
		{`Register()`, `sink = Registered()`, true},
		{`fill(data)`, `sink = sum(data)`, true},
		{`sort.Ints(data)`, `sink = sum(data)`, true},
		{`s := fixture(); s.Put(1)`, `sink = fixture().Get(1)`, true},
		{`os.WriteFile("f", nil, 0)`, `os.ReadFile("f")`, true},

		{`sink = len(data)`, `data = make([]int, 9)`, false},
		{`sink += sum(data)`, `sink += data[0]`, false},
		{`sink = store.Len()`, `sink = store.Get(1)`, false},
		{`sink = fixture().Len()`, `sink = fixture().Get(1)`, false},
		{`Register()`, `Register()`, false},
		{`os.Stdout.WriteString(text)`, `sink = len(text)`, false},
		{`own := make([]int, 9); fill(own)`, `own := make([]int, 9); sink = sum(own)`, false},
		{`again(nil).Put(1); b.ResetTimer()`, `again(nil).Get(1); b.StopTimer()`, false},
	} {
		found := stateOf(t, fmt.Sprintf(`
			func BenchmarkA(b *testing.B) { %s }
			func BenchmarkB(b *testing.B) { %s }
			func BenchmarkSubs(b *testing.B) {
				b.Run("A", func(b *testing.B) { %[1]s })
				b.Run("B", func(b *testing.B) { %[2]s })
			}`, c.first, c.second))
		if after := slices.Equal(found[1].after, []string{"BenchmarkA"}); after != c.want || found[2].shares != c.want {
			t.Errorf("%s, then %s: as benchmarks %v, as subs %v; want %v", c.first, c.second, after, found[2].shares, c.want)
		}
	}
}

func TestSubsThatShare(t *testing.T) {
	for body, want := range map[string]bool{
		`var s Store; b.Run("", func(*testing.B) { s.Put(1) }); b.Run("", func(*testing.B) { s.Get(1) })`: true,
		`b.Run("", write); b.Run("", read)`: true,
		`n := 0; b.Run("", func(*testing.B) { n = 9 }); m := n; b.Run("", func(*testing.B) { sink = m })`:                   true,
		`n := 0; for _, f := range []func(){func() { n = 9 }, func() { sink = n }} { b.Run("", func(*testing.B) { f() }) }`: true,
		`buf := make([]int, 9); for n := range 9 { b.Run("", func(*testing.B) { fill(buf[:n]) }) }`:                         false,
		`n := 0; b.Run("", read); b.Run("", func(*testing.B) { n = 9 }); sink = n`:                                          false,
	} {
		if got := stateOf(t, "func BenchmarkX(b *testing.B) {"+body+"}")[0].shares; got != want {
			t.Errorf("%s: got %v", body, got)
		}
	}
}
