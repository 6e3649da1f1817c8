package explain

import (
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/google/pprof/profile"
)

// side makes a profile of one call from samples such as "5 leaf@a.c:3+host@a.c:9 < main",
// in which + joins an inlined frame to its host. Names in /libc are libc's.
func side(called map[string]float64, samples ...string) Side {
	p := &profile.Profile{
		SampleType: []*profile.ValueType{{Type: "Ir", Unit: "count"}},
		PeriodType: &profile.ValueType{Type: "Ir", Unit: "count"},
		Mapping:    []*profile.Mapping{{ID: 1, File: "/build/worker"}, {ID: 2, File: "/lib/libc.so.6"}},
	}
	for _, text := range samples {
		cost, stack, _ := strings.Cut(text, " ")
		value, _ := strconv.ParseInt(cost, 10, 64)
		sample := &profile.Sample{Value: []int64{value}}
		for level := range strings.SplitSeq(stack, " < ") {
			location := &profile.Location{ID: uint64(len(p.Location) + 1), Mapping: p.Mapping[0]}
			for entry := range strings.SplitSeq(level, "+") {
				name, at, _ := strings.Cut(entry, "@")
				file, line, _ := strings.Cut(at, ":")
				if file == "/libc" {
					location.Mapping = p.Mapping[1]
				}
				f := &profile.Function{ID: uint64(len(p.Function) + 1), Name: name, Filename: file}
				number, _ := strconv.ParseInt(line, 10, 64)
				p.Function, location.Line = append(p.Function, f), append(location.Line, profile.Line{Function: f, Line: number})
			}
			p.Location, sample.Location = append(p.Location, location), append(sample.Location, location)
		}
		p.Sample = append(p.Sample, sample)
	}
	return Side{Profile: p, Called: called}
}

// inserted is a LineMap for so many lines put above all others, and line 99 deleted.
type inserted int

func (inserted) Edited(string, int) bool { return false }

func (n inserted) Map(file string, line int) (string, int, bool) {
	return file, line + int(n), line != 99
}

func (inserted) Removed(string, int) string { return "  old();" }

func explained(t *testing.T, in Input) *Result {
	t.Helper()
	r, err := Explain(in)
	if err != nil {
		t.Fatal(err)
	}
	var byLine, byFunction float64
	for _, l := range r.Lines {
		byLine += l.Now - l.Was
	}
	for _, f := range r.Functions {
		byFunction += f.Now - f.Was
	}
	if total := r.Now - r.Was; math.Abs(byFunction-total) > 1e-6 || len(r.Lines) > 0 && math.Abs(byLine-total) > 1e-6 {
		t.Errorf("the difference is %v, but lines add up to %v and functions to %v", total, byLine, byFunction)
	}
	return r
}

func (l Line) String() string {
	return strings.TrimSpace(fmt.Sprintf("%+g %s:%d %s %v %s", l.Now-l.Was, l.File, l.Line, l.Function, l.Through, l.Source))
}

func (f Function) String() string {
	return strings.TrimSpace(fmt.Sprintf("%s %g→%g %s", f.Name, f.Was, f.Now, f.Why))
}

func wantRows[T fmt.Stringer](t *testing.T, rows []T, want ...string) {
	t.Helper()
	var got []string
	for _, row := range rows {
		got = append(got, row.String())
	}
	if !slices.Equal(got, want) {
		t.Errorf("rows:\n%s\nwant:\n%s", strings.Join(got, "\n"), strings.Join(want, "\n"))
	}
}

func TestLibraryCostGoesToTheLineThatCausesIt(t *testing.T) {
	r := explained(t, Input{
		Was: side(nil, "10 add@a.h:1+f@a.c:5", "4 f@a.c:99", "3 loop@/kit.h:1"),
		Now: side(nil, "10 add@a.h:3+f@a.c:7", "2 add@a.h:2+f@a.c:7", "4 loop@/kit.h:1",
			"30 _int_malloc@/libc < malloc@/libc < add@a.h:2+f@a.c:7", "5 size@/usr/vector:8+f@a.c:1"),
		Lines:  inserted(2),
		Source: func(file string) string { return file + " one\r\n\t" + file + " two\r\n" },
	})
	wantRows(t, r.Lines, "+32 a.h:2 add [malloc] a.h two", "+5 a.c:1 f [size] a.c one", "-4 a.c:99 f [] old();", "+1 :0  []")
}

func TestCalledMoreOftenOrCostsMore(t *testing.T) {
	was := side(map[string]float64{"often": 4, "dearer": 4, "both": 4}, "40 often", "40 dearer", "40 both", "2 dropped")
	now := side(map[string]float64{"often": 6, "dearer": 2, "both": 1}, "60 often", "50 dearer", "30 both")
	was.Calls = 2
	wantRows(t, explained(t, Input{Was: was, Now: now}).Functions,
		"often 20→60 called more often", "dearer 20→50 costs more per call",
		"both 20→30 called less often, costs more per call", "dropped 1→0 gone")
}

func TestNamesThatDifferBetweenBuilds(t *testing.T) {
	for name, want := range map[string]string{
		"f.isra.0": "f", "f.constprop.3.isra.0.cold": "f", "f.llvm.123456": "f", "f.part.0": "f", "f.cold.1": "f",
		"n::f(int) [clone .isra.0] [clone .cold]": "n::f(int)", "n::f(int) (.llvm.12)": "n::f(int)",
		"a::f::h0123456789abcdef.llvm.7": "a::f", "a[0123456789abcdef]::f": "a::f", "memcpy@@GLIBC_2.14": "memcpy",
		"0x0000000000012ab0": "[libz.so]", "f.coldest": "f.coldest", "main.main.func1": "main.main.func1", ".cold": ".cold",
	} {
		if got := sourceName(&profile.Function{Name: name}, "libz.so"); got != want {
			t.Errorf("%s is %s, want %s", name, got, want)
		}
	}
	if got := sourceName(&profile.Function{Name: "main.cold", Filename: "a.go"}, ""); got != "main.cold" {
		t.Errorf("a Go function is cut to %s", got)
	}
}

func TestMovedCostIsNotNew(t *testing.T) {
	for name, c := range map[string]struct {
		was, now  []string
		lines     LineMap
		functions []string
		move      string
	}{
		"renamed and slower": {
			[]string{"50 old@a.c:1", "9 old@a.c:2"}, []string{"50 new@a.c:2", "16 new@a.c:3"}, inserted(1),
			[]string{"new 59→66"}, "old was renamed new",
		},
		"renamed, without git": {
			[]string{"50 old@/x/a.c:1"}, []string{"50 new@/y/a.c:7"}, nil, nil, "old was probably renamed new",
		},
		"extracted": {
			[]string{"5 f@a.c:1", "50 f@a.c:2"}, []string{"8 f@a.c:1", "50 helper@a.c:2 < f@a.c:1"}, inserted(0),
			[]string{"f 5→8"}, "lines of f are now in helper",
		},
		"inlined": {
			[]string{"50 g@a.c:1 < f@a.c:5", "5 f@a.c:5"}, []string{"48 g@a.c:1+f@a.c:5", "5 f@a.c:5"}, inserted(0),
			[]string{"g 50→48"}, "g is now inlined into f",
		},
		"inlined, without debug information": {
			[]string{"50 g < f", "5 f"}, []string{"53 f"}, nil, []string{"g 2→0"}, "g is probably now inlined into f",
		},
		"no longer inlined": {
			[]string{"53 f"}, []string{"50 g < f", "5 f"}, nil, []string{"g 48→50"}, "g is probably no longer inlined into f",
		},
	} {
		t.Run(name, func(t *testing.T) {
			r := explained(t, Input{Was: side(nil, c.was...), Now: side(nil, c.now...), Lines: c.lines})
			wantRows(t, r.Functions, c.functions...)
			wantRows(t, r.Moves, c.move)
		})
	}
}

func TestOwnLoopInPlaceOfALibraryCallIsNoMove(t *testing.T) {
	r := explained(t, Input{Was: side(nil, "50 strlen@/libc < f", "5 f"), Now: side(nil, "90 f")})
	wantRows(t, r.Moves)
}

// Taking off the harness's cost can leave a function of the runtime below zero.
func TestAFunctionThatCostLessThanNothingIsNoMove(t *testing.T) {
	r := explained(t, Input{Was: side(nil, "-1 g < f", "5 f"), Now: side(nil, "9 f"), Lines: inserted(0)})
	wantRows(t, r.Moves)
}

func TestLayout(t *testing.T) {
	for _, c := range []struct {
		stack  string
		calls  float64
		layout bool
	}{
		{"__strcmp_avx2@/libc < f@a.c:1", 1, true},
		{"__memmove_avx_unaligned_erms < f@a.c:1", 1, true},
		{"0x16b2c0@/libc < f@a.c:1", 1, true},
		{"0x16b2c0@/libc < strdup@/libc < f@a.c:1", 1, true},
		{"__strcmp_avx2@/libc < f@a.c:1", 2, false},
		{"0x16b2c0@/libc < f@a.c:1", 2, false},
		{"0x97a10@/libc < malloc@/libc < f@a.c:1", 1, false},
		{"strtod@/libc < f@a.c:1", 1, false},
		{"strlen@a.c:9 < f@a.c:1", 1, false},
		{"0x1040 < f@a.c:1", 1, false},
	} {
		leaf := strings.FieldsFunc(c.stack, func(r rune) bool { return r == '@' || r == ' ' })[0]
		r := explained(t, Input{
			Was: side(map[string]float64{leaf: 1}, "20 "+c.stack, "5 f@a.c:1"),
			Now: side(map[string]float64{leaf: c.calls}, "31 "+c.stack, "5 f@a.c:1"),
		})
		if r.Layout != c.layout {
			t.Errorf("%s, called %v times: layout is %v", c.stack, c.calls, r.Layout)
		}
	}
	r := explained(t, Input{Was: side(nil, "20 strlen@/libc"), Now: side(nil, "31 strlen@/libc")})
	if r.Layout || !r.InStringRoutines {
		t.Errorf("without call counts: %+v", r)
	}
}

func TestAlignedProfilesCancel(t *testing.T) {
	in := Input{
		Was:   side(nil, "100 old.isra.0@a.c:1 < f@a.c:5", "14 lib@/tmp/1/l.c:3 < f@a.c:6", "8 f@a.c:99"),
		Now:   side(nil, "53 new@a.c:3 < f.cold@a.c:7", "7 lib@/tmp/2/l.c:3 < f@a.c:8"),
		Lines: inserted(2),
	}
	in.Was.Calls, in.Was.Profile.Mapping[0].File = 2, "/cache/old/worker"
	before := in.Was.Profile.String()
	r, err := Explain(in)
	if err != nil {
		t.Fatal(err)
	}
	was, now := r.Align(in)
	was.Scale(-1)
	diff, err := profile.Merge([]*profile.Profile{now, was})
	if err != nil || diff.CheckValid() != nil {
		t.Fatal(err, diff.CheckValid())
	}
	var got []string
	for _, s := range diff.Sample {
		leaf := s.Location[0].Line[0]
		got = append(got, fmt.Sprint(s.Value[0], " ", leaf.Function.Name, ":", leaf.Line))
	}
	if want := []string{"3 new:3", "-4 f:0"}; !slices.Equal(got, want) {
		t.Errorf("samples %q, want %q", got, want)
	}
	if in.Was.Profile.String() != before {
		t.Error("the baseline's profile was changed")
	}
}

func TestRowsAlwaysAddUp(t *testing.T) {
	random := rand.New(rand.NewPCG(3, 4))
	draw := func() Side {
		samples := make([]string, 1+random.IntN(6))
		for i := range samples {
			samples[i] = fmt.Sprint(1+random.IntN(5), " ")
			for depth := range 1 + random.IntN(3) {
				if depth > 0 {
					samples[i] += []string{" < ", " < ", "+"}[random.IntN(3)]
				}
				samples[i] += fmt.Sprintf("f%d@%s", random.IntN(8), []string{"a.c:1", "a.c:2", "a.c:99", "/libc", ""}[random.IntN(5)])
			}
		}
		s := side(map[string]float64{"f1": 2}, samples...)
		s.Calls = random.IntN(4)
		return s
	}
	for i := range 2000 {
		in := Input{Was: draw(), Now: draw()}
		if i%2 == 0 {
			in.Lines = inserted(random.IntN(2))
		}
		for _, f := range explained(t, in).Functions {
			if f.Was < 0 {
				t.Fatalf("more cost left a function than it had: %v", f)
			}
		}
		if same := explained(t, Input{Was: in.Now, Now: in.Now}); len(same.Lines)+len(same.Functions)+len(same.Moves) > 0 {
			t.Fatalf("a profile differs from itself: %+v", same)
		}
	}
}

func TestUnknownEvent(t *testing.T) {
	_, err := Explain(Input{Was: side(nil), Now: side(nil), Event: "Dr"})
	if err == nil || !strings.Contains(err.Error(), "has no Dr, only: Ir") {
		t.Error(err)
	}
}
