package gate

import (
	"strings"
	"testing"

	"github.com/attrib/attrib/store"
)

func TestParseLimit(t *testing.T) {
	for text, want := range map[string]string{
		"1%": "1%", " 0.5 % ": "0.5%", ".5%": "0.5%", "+2%": "2%", "0": "0", "1,500": "1500", "1e3": "1000", "2.5": "2.5",
		"": "", "%": "", "1,5%": "", "0,500%": "", "-1%": "", "NaN": "", "1%%": "", "ten": "", "1e999": "",
	} {
		if limit, err := ParseLimit(text); (err != nil) != (want == "") || err == nil && limit.String() != want {
			t.Errorf("%q: got %v, %v; want %q", text, limit, err, want)
		}
	}
}

func FuzzParseLimit(f *testing.F) {
	f.Add("1,000.5 %")
	f.Fuzz(func(t *testing.T, text string) {
		if limit, err := ParseLimit(text); err == nil {
			if again, err := ParseLimit(limit.String()); err != nil || again != limit {
				t.Errorf("%q is %v, which reads as %v, %v", text, limit, again, err)
			}
		}
	})
}

func TestRiseOfJustTheLimitIsAllowed(t *testing.T) {
	percent, _ := ParseLimit("0.7%")
	three, _ := ParseLimit("3")
	for n := 1.0; n < 5000; n++ {
		if percent.Passed(1000*n, 1007*n) || !percent.Passed(1000*n, 1007*n+0.05) || three.Passed(n/20, (n+60)/20) || !three.Passed(n/20, (n+61)/20) {
			t.Fatalf("wrong at %v", n)
		}
	}
}

func TestLongestPatternWins(t *testing.T) {
	limits := map[string]string{"*": "1%", "pkg*": "2%", "pkg*.big": "3%"}
	g, _ := New(onInstructions(limits), Rules{})
	overridden, _ := New(onInstructions(limits), Rules{Limit: "7"})
	for id, want := range map[string]string{"other": "1%", "pkg/a.b": "2%", "pkg/a/b.c.big": "3%"} {
		got, _ := g.Limit(id)
		if seven, _ := overridden.Limit(id); got.String() != want || seven.String() != "7" {
			t.Errorf("%s: %v, and overridden %v", id, got, seven)
		}
	}
	if _, err := New(onInstructions(map[string]string{"a.*": "much"}), Rules{}); err == nil || !strings.Contains(err.Error(), `"a.*"`) {
		t.Errorf("a bad limit: %v", err)
	}
}

func TestOutcomes(t *testing.T) {
	slow := []float64{21, 22, 23, 24, 25}
	for name, test := range map[string]struct {
		change     func(*store.Run, *store.Case)
		layout     bool
		failSlower bool
		want       Outcome
	}{
		"same":   {change: func(*store.Run, *store.Case) {}, failSlower: true},
		"fall":   {change: func(_ *store.Run, c *store.Case) { c.Counts["Ir"] = 500 }},
		"rise":   {change: func(_ *store.Run, c *store.Case) { c.Counts["Ir"] = 1011 }, want: Finding},
		"layout": {change: func(_ *store.Run, c *store.Case) { c.Counts["Ir"] = 1011 }, layout: true},
		"within spread": {change: func(_ *store.Run, c *store.Case) {
			c.Counts["Ir"], c.Exact, c.CountSpread = 1050, new(false), new(60.0)
		}},
		"slower":        {change: func(_ *store.Run, c *store.Case) { c.Samples = slow }},
		"fail slower":   {change: func(_ *store.Run, c *store.Case) { c.Samples = slow }, failSlower: true, want: Finding},
		"few samples":   {change: func(_ *store.Run, c *store.Case) { c.Samples = slow[:1] }, failSlower: true, want: NotDone},
		"other machine": {change: func(r *store.Run, _ *store.Case) { r.Machine = "n" }, failSlower: true, want: NotDone},
		"incomplete":    {change: func(r *store.Run, c *store.Case) { r.Incomplete, c.Counts["Ir"] = true, 2000 }, want: NotDone},
		"failed":        {change: func(_ *store.Run, c *store.Case) { c.Error = "died" }, want: NotDone},
		"no match":      {change: func(_ *store.Run, c *store.Case) { c.ID = "b" }, want: NotDone},
		"new in shard":  {change: func(r *store.Run, c *store.Case) { r.Shard, c.ID = "1/2", "b" }},
		"uncounted":     {change: func(_ *store.Run, c *store.Case) { c.Counts = nil }, want: NotDone},
	} {
		side := func() *store.Run {
			return &store.Run{Machine: "m", Cases: []store.Case{{ID: "a", Counts: map[string]float64{"Ir": 1000}, Exact: new(true), Samples: []float64{1, 2, 3, 4, 5}}}}
		}
		now := side()
		test.change(now, &now.Cases[0])
		run := store.Compare(side(), now, store.Options{})
		if test.layout {
			run.Comparisons[0].LayoutOnly = true
		}
		g, _ := New(nil, Rules{Limit: "1%", FailSlower: test.failSlower})
		if _, got := g.Apply(run); got.Outcome != test.want || (len(got.Reasons) == 0) != (test.want == Pass && name != "within spread") {
			t.Errorf("%s: got %+v, want %v", name, got, test.want)
		}
	}
}
