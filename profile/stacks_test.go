package profile_test

import (
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	pprof "github.com/google/pprof/profile"

	"github.com/attrib/attrib/internal/trace/annotate"
	"github.com/attrib/attrib/internal/trace/profiles"
	"github.com/attrib/attrib/profile"
)

// convert takes a file whose lines may be set off by |.
func convert(t *testing.T, file string) *pprof.Profile {
	t.Helper()
	p, err := profile.FromCallgrind(strings.NewReader(strings.ReplaceAll(file, "|", "\n")))
	if err == nil {
		err = p.CheckValid()
	}
	if err != nil {
		t.Fatal(err)
	}
	return p
}

func names(s *pprof.Sample) (stack []string) {
	for _, location := range slices.Backward(s.Location) {
		stack = append(stack, location.Line[0].Function.Name)
	}
	return stack
}

func stacks(p *pprof.Profile) map[string]int64 {
	sums := map[string]int64{}
	for _, s := range p.Sample {
		sums[strings.Join(names(s), ";")] += s.Value[0]
	}
	return sums
}

func TestStacks(t *testing.T) {
	const valgrind = "creator: callgrind-3.19|events: A|"
	for _, c := range []struct {
		name, file string
		want       map[string]int64
		estimated  bool
	}{
		{
			"contexts are exact",
			valgrind + "fn=a|cfn=f'a|calls=1 1|1 10|fn=b|cfn=f'b|calls=1 1|1 90|fn=f'a|1 10|fn=f'b|1 1|cfn=g'f'b|calls=1 1|1 89|fn=g'f'b|1 89",
			map[string]int64{"a;f": 10, "b;f": 1, "b;f;g": 89}, false,
		},
		{
			"edges share",
			"events: A|fn=a|cfn=f|calls=9 1|1 20|fn=b|cfn=f|calls=1 1|1 80|fn=f|1 50|cfn=g|calls=1 1|1 50|fn=g|1 50",
			map[string]int64{"a;f": 10, "b;f": 40, "a;f;g": 10, "b;f;g": 40}, true,
		},
		{
			"edges continue contexts that are cut",
			valgrind + "fn=main|cfn=a'main|calls=1 1|1 7|fn=a'main|cfn=b'a|calls=1 1|1 7|fn=b'a|1 7",
			map[string]int64{"main;a;b": 7}, true,
		},
		{
			"recursion folds",
			valgrind + "fn=main|cfn=f|calls=1 1|1 12|fn=f|1 5|cfn=f'2|calls=1 1|1 7|fn=f'2|1 7|cfn=f'2|calls=5 1|1 30",
			map[string]int64{"main;f": 12}, true,
		},
		{"a depth in the middle", valgrind + "fn=fib(int)'2'work'main|1 3", map[string]int64{"main;work;fib(int)": 3}, false},
		{
			"names keep their own quotes",
			valgrind + "fn=f::<for<'a> fn(&'a str)>'2'g::<'x'>'main|1 1|fn=operator<'main|1 2",
			map[string]int64{"main;g::<'x'>;f::<for<'a> fn(&'a str)>": 1, "main;operator<": 2}, false,
		},
		{
			"other writers have no contexts",
			"events: A|fn=<method 'read' of 'file' objects>|1 1|fn=require::/o'neil.php|1 2|fn=go'|1 3",
			map[string]int64{"<method 'read' of 'file' objects>": 1, "require::/o'neil.php": 2, "go'": 3}, false,
		},
		{"mangled names", "events: A|fn=_ZN2ns1fEi|1 1|fn=_RNvCs1234_3app4main|1 2", map[string]int64{"ns::f(int)": 1, "app::main": 2}, false},
		{
			"a callee in a file that is not given",
			"events: A|fl=a|fn=main|cfn=f|calls=1 0 0|1 4|fl=b|fn=f|1 4",
			map[string]int64{"main;f": 4}, true,
		},
		{"a callee with no block", "events: A|fn=main|1 1|cfn=gone|calls=1 1|1 50", map[string]int64{"main": 1}, false},
		{"an edge above the total", "events: A|fn=main|1 1|cfn=f|calls=1 1|1 5000|fn=f|1 2", map[string]int64{"main": 1, "main;f": 2}, true},
		{"cost that no call explains", "events: A|fn=a|cfn=f|calls=1 1|1 15|fn=f|1 40", map[string]int64{"a;f": 15, "f": 25}, true},
		{
			"a cycle with no root",
			"events: A|fn=ping|1 30|cfn=pong|calls=2 1|1 55|fn=pong|1 20|cfn=ping|calls=1 1|1 20",
			map[string]int64{"ping": 30, "ping;pong": 20}, true,
		},
	} {
		p := convert(t, c.file)
		if got := stacks(p); !maps.Equal(got, c.want) {
			t.Errorf("%s: got %v, want %v", c.name, got, c.want)
		}
		if got := slices.Contains(p.Comments, profiles.EstimatedNote); got != c.estimated {
			t.Errorf("%s: estimated is %v", c.name, got)
		}
	}
}

// randomGraph writes calls that need not add up, among functions that need not
// have a root, and returns each function's self costs.
func randomGraph(r *rand.Rand) (string, map[string][2]int64) {
	var file strings.Builder
	file.WriteString("creator: callgrind-3.19\nevents: A B\n")
	n, scale, callers := 1+r.IntN(25), int64(1)<<r.IntN(50), r.IntN(3)
	name := func() (leaf, written string) {
		leaf = fmt.Sprint("f", r.IntN(n))
		if written = leaf; r.IntN(5) == 0 {
			written += "'2"
		}
		for range r.IntN(callers + 1) {
			written += fmt.Sprint("'f", r.IntN(n))
		}
		return leaf, written
	}
	self := map[string][2]int64{}
	for range 2 * n {
		leaf, written := name()
		a, b := r.Int64N(scale+1), r.Int64N(2*scale)-scale
		self[leaf] = [2]int64{self[leaf][0] + a, self[leaf][1] + b}
		fmt.Fprintf(&file, "fn=%s\n%d %d %d\n", written, r.IntN(3), a, b)
		for range r.IntN(5) {
			_, callee := name()
			fmt.Fprintf(&file, "cfn=%s\ncalls=%d 1\n%d %d %d\n", callee, r.IntN(3), r.IntN(3), r.Int64N(4*scale), r.Int64N(2*scale)-scale)
		}
	}
	return file.String(), self
}

func TestSelfCostsAreConservedInAnyGraph(t *testing.T) {
	for seed := range uint64(200) {
		file, want := randomGraph(rand.New(rand.NewPCG(seed, 1)))
		got := map[string][2]int64{}
		for _, s := range convert(t, file).Sample {
			leaf := s.Location[0].Line[0].Function.Name
			got[leaf] = [2]int64{got[leaf][0] + s.Value[0], got[leaf][1] + s.Value[1]}
			if s.Value[0] < 0 {
				t.Fatalf("seed %d: a negative share of a positive cost", seed)
			}
		}
		for _, sums := range []map[string][2]int64{got, want} {
			maps.DeleteFunc(sums, func(_ string, v [2]int64) bool { return v == [2]int64{} })
		}
		if !maps.Equal(got, want) {
			t.Fatalf("seed %d: got %v, want %v", seed, got, want)
		}
	}
}

// In 30 layers of 10 functions, each calling all of the next, there are 10^29 paths.
func TestDenseGraphHasFewStacks(t *testing.T) {
	const layers, width, self = 30, 10, 1_000_000
	var file strings.Builder
	file.WriteString("events: A\n")
	for layer := range layers {
		for i := range width {
			fmt.Fprintf(&file, "fn=f%d.%d\n1 %d\n", layer, i, self)
			for j := 0; j < width && layer+1 < layers; j++ {
				fmt.Fprintf(&file, "cfn=f%d.%d\ncalls=1 1\n1 %d\n", layer+1, j, (layers-layer-1)*self/width)
			}
		}
	}
	p := convert(t, file.String())
	if len(p.Sample) > 20_000 {
		t.Errorf("%d samples", len(p.Sample))
	}
	for _, f := range profiles.Summarize(p).Functions {
		var layer int64
		_, _ = fmt.Sscanf(f.Name, "f%d.", &layer)
		if want := (layers - layer) * self; f.Self != self || f.Inclusive < want*95/100 || f.Inclusive > want*105/100 {
			t.Errorf("%s has %d, and includes %d, want %d", f.Name, f.Self, f.Inclusive, want)
		}
	}
}

func chain(depth int) string {
	var file strings.Builder
	file.WriteString("events: A\n")
	for i := range depth {
		fmt.Fprintf(&file, "fn=f%d\ncfn=f%d\ncalls=1 1\n1 7\n", i, i+1)
	}
	fmt.Fprintf(&file, "fn=f%d\n1 7\n", depth)
	return file.String()
}

func TestDeepStacks(t *testing.T) {
	if stack := names(convert(t, chain(1000)).Sample[0]); len(stack) != 1001 || stack[0] != "f0" {
		t.Errorf("a chain of 1,000 calls has %d frames under %s", len(stack), stack[0])
	}
	if stack := names(convert(t, chain(5000)).Sample[0]); len(stack) > 2100 || stack[0] != "[truncated]" {
		t.Errorf("a chain of 5,000 calls has %d frames under %s", len(stack), stack[0])
	}
	context := func(depth int) string {
		return "creator: callgrind-3.19\nevents: A\nfn=f" + strings.Repeat("'a'b", depth/2) + "\n1 1\n"
	}
	if stack := names(convert(t, context(1000)).Sample[0]); len(stack) != 1001 {
		t.Errorf("a context of 1,000 callers has %d frames", len(stack))
	}
	if _, err := profile.FromCallgrind(strings.NewReader(context(10_002))); err == nil || !strings.Contains(err.Error(), "line 3: the name") {
		t.Errorf("a context past the limit: %v", err)
	}
}

// FuzzConvert holds the two ways of summing a file to each other.
func FuzzConvert(f *testing.F) {
	for seed := range uint64(8) {
		file, _ := randomGraph(rand.New(rand.NewPCG(seed, 2)))
		f.Add(file)
	}
	f.Add(chain(3))
	f.Add("event: S = A + 2 B\nevents: A B\nfn=f\n1 1 2\npart: 2\nevents: B A\nfn=f\n1 1 2\n")
	f.Fuzz(func(t *testing.T, file string) {
		p, err := profile.FromCallgrind(strings.NewReader(file))
		if err != nil {
			return
		}
		in, _ := profiles.Open("-", strings.NewReader(file))
		costs, err := annotate.Read(in)
		if err != nil {
			t.Fatalf("convert takes what annotate does not: %v", err)
		}
		totals := make([]int64, len(p.SampleType))
		for _, s := range p.Sample {
			for e, v := range s.Value {
				totals[e] += v
			}
		}
		if !slices.Equal(totals, costs.Totals) {
			t.Fatalf("convert has %v, annotate %v", totals, costs.Totals)
		}
	})
}
