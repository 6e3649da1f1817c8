package profiles

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/google/pprof/profile"
)

// lines makes a profile of 20 calls with one sample for each line. A negative cost is the baseline's.
func lines(costs ...[2]int64) *profile.Profile {
	f := &profile.Function{ID: 1, Name: "work", Filename: "work.c"}
	p := &profile.Profile{
		SampleType: []*profile.ValueType{{Type: "Ir", Unit: "count"}}, Function: []*profile.Function{f},
		Comments: []string{"sum (c): totals over 20 calls"},
	}
	for i, cost := range costs {
		l := &profile.Location{ID: uint64(i + 1), Line: []profile.Line{{Function: f, Line: cost[0]}}}
		s := &profile.Sample{Location: []*profile.Location{l}, Value: []int64{cost[1]}}
		if cost[1] < 0 {
			s.Label = map[string][]string{"pprof::base": {"true"}}
		}
		p.Location, p.Sample = append(p.Location, l), append(p.Sample, s)
	}
	return p
}

func TestPerCallIsWrittenBesideTheTotalsAndDroppedOnReading(t *testing.T) {
	p := WithPerCall(lines([2]int64{1, 198060}, [2]int64{2, 40}))
	if !slices.Equal(Events(p), []string{"Ir", "Ir/call"}) || p.DefaultSampleType != "Ir" || !slices.Equal(p.Sample[0].Value, []int64{198060, 9903}) {
		t.Fatalf("got %v", p)
	}
	path, err := Write(t.TempDir(), "sum", p)
	if err != nil {
		t.Fatal(err)
	}
	if read, err := Load(path); err != nil || !slices.Equal(Events(read), []string{"Ir"}) {
		t.Errorf("read %v, %v", read, err)
	}
}

func TestNoPerCallTypeThatRoundingWouldDistort(t *testing.T) {
	if p := WithPerCall(lines([2]int64{1, 30})); len(p.SampleType) != 1 {
		t.Errorf("1.5 per call became %v", p.Sample[0].Value)
	}
}

func TestPerCallSumsStayRightAndUnchangedLinesCancel(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for range 200 {
		var costs [][2]int64
		for line := range int64(30) {
			was := 100 + random.Int64N(400)
			costs = append(costs, [2]int64{line, -was}, [2]int64{line, was + line%2*(random.Int64N(200)-99)})
		}
		samples := WithPerCall(lines(costs...)).Sample
		var change, rounded int64
		for i := 0; i < len(samples); i += 2 {
			exact, perCall := samples[i].Value[0]+samples[i+1].Value[0], samples[i].Value[1]+samples[i+1].Value[1]
			if exact == 0 && perCall != 0 || math.Abs(float64(exact)/20-float64(perCall)) > 1 {
				t.Fatalf("a change of %d in all is %d per call", exact, perCall)
			}
			change, rounded = change+exact, rounded+perCall
		}
		if math.Abs(float64(change)/20-float64(rounded)) > 0.5001 {
			t.Fatalf("a change of %d in all sums to %d per call", change, rounded)
		}
	}
}
