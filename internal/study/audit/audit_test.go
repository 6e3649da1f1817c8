package audit

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"sync"
	"testing"

	"github.com/attrib/attrib/internal/backend"
	"github.com/attrib/attrib/internal/engine/count"
	"github.com/attrib/attrib/internal/engine/vary"
	"github.com/attrib/attrib/internal/judge/gate"
	"github.com/attrib/attrib/internal/suite"
	"github.com/attrib/attrib/internal/trace/calltree"
)

// A model counts by formula, so that the judgement can be tried on thousands of
// cases. The scripts in cmd/attrib audit real workers.
type model struct {
	mu   sync.Mutex
	cost func(id string, o count.Options) float64
}

func (m *model) Count(_ context.Context, requests []count.Request, o count.Options) []count.Count {
	m.mu.Lock()
	defer m.mu.Unlock()
	counts := make([]count.Count, len(requests))
	for i, r := range requests {
		counts[i] = count.Count{Window: count.Window{Calls: 20}, Repeats: 1, Tree: &calltree.Tree{}, Isolated: !o.Together || i == 0, Events: map[string]float64{"Ir": m.cost(r.Target.ID, o)}}
	}
	return counts
}

type silent struct{}

func (silent) Note(string, ...any) {}
func (silent) Warn(string, ...any) {}
func (silent) Begin(string, int)   {}
func (silent) Step()               {}

func auditModel(ctx context.Context, cases int, cost func(string, count.Options) float64) ([]Case, error) {
	b := &backend.Backend{Name: "model"}
	var targets []backend.Target
	for i := range cases {
		targets = append(targets, backend.Target{Backend: b, Case: suite.Case{ID: fmt.Sprint(i)}})
	}
	return examine(ctx, targets, Options{Engine: &model{cost: cost}, Log: silent{}})
}

func TestNoiseIsRarelyBlamedOnASetting(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 1))
	for name, noise := range map[string]func() float64{
		"normal":   func() float64 { return 10 * random.NormFloat64() },
		"skewed":   func() float64 { return 10 * random.ExpFloat64() },
		"two ways": func() float64 { return float64(10 * random.IntN(2)) },
	} {
		const n = 2000
		cases, err := auditModel(t.Context(), n, func(string, count.Options) float64 { return 1000 + noise() })
		if err != nil {
			t.Fatal(err)
		}
		wrong, failures := 0, 0
		for _, c := range cases {
			if len(c.Causes) != 1 || c.Causes[0].Cause != Process {
				wrong++
			}
			if limit, _ := gate.ParseLimit(c.SuggestedLimit); limit.Passed(1000+noise(), 1000+noise()) {
				failures++
			}
		}
		t.Logf("%s: %d wrong causes, %d false failures", name, wrong, failures)
		if wrong > n/100 || failures > n/100 {
			t.Errorf("%s: of %d cases, %d got a wrong cause and %d failed their suggested limit", name, n, wrong, failures)
		}
	}
}

func TestACauseShowsThroughNoise(t *testing.T) {
	random := rand.New(rand.NewPCG(2, 2))
	cases, err := auditModel(t.Context(), 100, func(_ string, o count.Options) float64 {
		return 1000 + random.Float64() + float64(o.PathPadding)/2
	})
	if err != nil {
		t.Fatal(err)
	}
	for _, c := range cases {
		if len(c.Causes) != 2 || c.Causes[0].Cause != vary.Path || c.Causes[1].Cause != Process || c.SuggestedLimit != "20%" {
			t.Fatalf("got %+v", c)
		}
	}
}

func TestInterruptedAuditCallsNothingSteady(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	cases, err := auditModel(ctx, 2, func(_ string, o count.Options) float64 {
		if o.Padding > 0 {
			cancel()
		}
		return 1000
	})
	if cases != nil || !errors.Is(err, context.Canceled) {
		t.Errorf("got %v, %v", cases, err)
	}
}
