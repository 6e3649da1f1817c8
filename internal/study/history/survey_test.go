package history

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/attrib/attrib/internal/backend"
	"github.com/attrib/attrib/internal/build/checkout"
	"github.com/attrib/attrib/internal/judge/gate"
	"github.com/attrib/attrib/internal/pipeline"
	"github.com/attrib/attrib/store"
)

const broken = -1

// A fake has one case, and commits whose hashes are their positions.
type fake struct {
	code   []float64       // the instructions that each commit's code costs, or broken
	layout map[int]float64 // what data layout adds to them
	// From the commit at upgrade on, figures are a tenth higher. compiler says whether the headers tell why.
	upgrade  int
	compiler bool
	spread   float64
	failAt   int // Measuring this commit ends the history, unless it is 0.
	measured int
}

var only = backend.Name{Key: "case"}

func (f *fake) caseAt(at int) store.Case {
	if f.code[at] == broken {
		return store.Case{ID: only.Key, Error: pipeline.NoBuild}
	}
	return store.Case{ID: only.Key, Counts: map[string]float64{"Ir": f.code[at] + f.layout[at]}, Spreads: map[string]float64{"Ir": f.spread}}
}

func position(c checkout.Commit) int {
	at, _ := strconv.Atoi(c.Hash)
	return at
}

func (f *fake) figures(_ context.Context, commit checkout.Commit) (answers, error) {
	at := position(commit)
	if at == f.failAt && at > 0 {
		return nil, errors.New("the disk is full")
	}
	f.measured++
	c, compiler := f.caseAt(at), "old"
	if f.upgrade > 0 && at >= f.upgrade && c.Error == "" {
		c.Counts["Ir"] *= 1.1
		if f.compiler {
			compiler = "new"
		}
	}
	return answers{only: {Cases: []store.Case{c}, Header: map[string]any{"compiler": map[string]any{"": compiler}}}}, nil
}

func (f *fake) compare(_ context.Context, was, now checkout.Commit, _ []backend.Name) (answers, error) {
	a, b := position(was), position(now)
	count := store.CountChange{Was: f.caseAt(a).Counts["Ir"], Now: f.caseAt(b).Counts["Ir"], Spread: f.spread}
	count.Moved = count.Was != count.Now
	c := store.Comparison{ID: only.Key, Key: only.Key, Counts: map[string]store.CountChange{"Ir": count}}
	c.Layout, c.LayoutOnly = f.layout[b]-f.layout[a], count.Moved && f.code[a] == f.code[b]
	return answers{only: {Comparisons: []store.Comparison{c}}}, nil
}

func (f *fake) history(stride Stride) (*store.Run, error) {
	s := newSurvey(line{}, f, limits{new(gate.Gate)}, []backend.Name{only})
	for at := range f.code {
		s.line.commits = append(s.line.commits, checkout.Commit{Hash: strconv.Itoa(at)})
	}
	err := s.find(context.Background(), s.line.chosen(stride))
	return s.document(), err
}

// findings words a history, as in "step 1-3 [2], creep 4-7, gap 2".
func findings(run *store.Run) string {
	var parts []string
	for _, step := range run.Steps {
		m := step.Moves[0]
		parts = append(parts, strings.TrimSuffix(fmt.Sprintf("step %s-%s %v", m.From, m.To, m.Suspects), " []"))
	}
	for _, m := range run.Creep {
		parts = append(parts, fmt.Sprintf("creep %s-%s", m.From, m.To))
	}
	for _, c := range run.Commits {
		if c.Gap != "" {
			parts = append(parts, "gap "+c.Hash)
		}
		if len(c.Changed) > 0 {
			parts = append(parts, "changed "+c.Hash)
		}
	}
	return strings.Join(parts, ", ")
}

func TestFindings(t *testing.T) {
	for name, c := range map[string]struct {
		fake
		want, says string
	}{
		"one commit":              {fake: fake{code: []float64{1000}}},
		"just the limit":          {fake: fake{code: []float64{1000, 1010, 1000}}},
		"a rise and its revert":   {fake{code: []float64{1000, 1100, 1000}}, "step 0-1, step 1-2", ""},
		"a rise from nothing":     {fake{code: []float64{0, 0, 1}}, "step 1-2", ""},
		"gaps at the ends":        {fake{code: []float64{broken, 1000, 1000, broken}}, "gap 0, gap 3", ""},
		"a step behind gaps":      {fake{code: []float64{1000, broken, broken, 900}}, "step 0-3 [1 2], gap 1, gap 2", ""},
		"creep between plateaus":  {fake{code: []float64{1000, 1000, 1006, 1012, 1018, 1018}}, "creep 1-4", ""},
		"creep with a small turn": {fake{code: []float64{1000, 1008, 1016, 1012, 1020}}, "creep 0-4", ""},
		"creep up and down":       {fake{code: []float64{1000, 1008, 1016, 1016, 1008, 1000}}, "creep 0-2, creep 3-5", ""},
		"creep from a dip":        {fake{code: []float64{1000, 995, 1001, 1007}}, "creep 1-3", ""},
		"creep around a step":     {fake{code: []float64{1000, 1006, 1012, 2000, 2015, 2030}}, "step 2-3, creep 0-2, creep 3-5", ""},
		"wobble":                  {fake: fake{code: []float64{1000, 1008, 1000, 1008, 1000}}},
		"layout":                  {fake{code: []float64{1000, 1000, 1000}, layout: map[int]float64{1: 50}}, "", "only through data layout"},
		"creep of layout":         {fake{code: []float64{1000, 1000, 1000}, layout: map[int]float64{1: 8, 2: 16}}, "", "only through data layout"},
		"creep across layout":     {fake{code: []float64{1000, 1006, 1006, 1012}, layout: map[int]float64{2: -50, 3: -50}}, "creep 0-3", ""},
		"a compiler":              {fake{code: []float64{1000, 1000, 1000}, upgrade: 1, compiler: true}, "changed 1", ""},
		"a step with a compiler":  {fake{code: []float64{1100, 1000, 1000}, upgrade: 1, compiler: true}, "step 0-1, changed 1", ""},
		"creep across a compiler": {fake{code: []float64{1000, 1004, 1008, 1012}, upgrade: 2, compiler: true}, "creep 0-3, changed 2", ""},
		"an unrecorded upgrade":   {fake{code: []float64{1000, 1000, 1000}, upgrade: 2}, "changed 2", ""},
		"noise":                   {fake{code: []float64{1000, 1030, 990, 1200}, spread: 50}, "step 2-3", "a step may hide"},
	} {
		run, err := c.history(Stride{})
		said := strings.Join(slices.Concat(run.Notes, run.Warnings), "\n")
		if got := findings(run); got != c.want || err != nil || !strings.Contains(said, c.says) {
			t.Errorf("%s: found %q with error %v, want %q. It says %q, want %q", name, got, err, c.want, said, c.says)
		}
	}
}

func TestThinningFindsTheSameSteps(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for range 100 {
		// The steps only rise, since a rise that is taken back between two chosen commits cannot be seen.
		code, level := make([]float64, 2+random.IntN(80)), 1000.0
		for at := range code {
			if random.IntN(20) == 0 {
				level *= 1.05
			}
			code[at] = level
			if at > 0 && at < len(code)-1 && random.IntN(6) == 0 {
				code[at] = broken
			}
		}
		whole, _ := (&fake{code: code}).history(Stride{})
		thinned, _ := (&fake{code: code}).history(Stride{every: 1 + random.IntN(100)})
		whole.Commits, thinned.Commits = nil, nil
		if got, want := findings(thinned), findings(whole); got != want {
			t.Fatalf("%v: found %q, and with every commit %q", code, got, want)
		}
	}
}

func TestThinningMeasuresFewCommits(t *testing.T) {
	f := &fake{code: slices.Concat(slices.Repeat([]float64{1000}, 700), slices.Repeat([]float64{1100}, 325))}
	run, _ := f.history(Stride{every: 256})
	// Five commits are chosen, and eight halve the 256 around the step.
	if findings(run) != "step 699-700" || f.measured != 5+8 {
		t.Errorf("found %q in %d commits", findings(run), f.measured)
	}
}

func TestAnErrorKeepsWhatWasMeasured(t *testing.T) {
	run, err := (&fake{code: []float64{1000, 1000, 1000, 1000}, failAt: 2}).history(Stride{})
	if err == nil || len(run.Commits) != 2 {
		t.Errorf("kept %d commits, with error %v", len(run.Commits), err)
	}
}
