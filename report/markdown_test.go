package report

import (
	"io"
	"strings"
	"testing"

	"github.com/attrib/attrib/store"
)

func TestTables(t *testing.T) {
	timed := func(id, backend string, ns float64, status store.CheckStatus) store.Case {
		return store.Case{ID: id, Backend: backend, Samples: []float64{ns}, Check: &store.Check{Status: status, Detail: "1 against 2"}}
	}
	run := &store.Run{Backends: []string{"a", "b"}, Cases: []store.Case{
		timed("int.add", "b", 10, store.Agrees), timed("int.add", "a", 20, store.Agrees),
		timed("int.mul", "a", 80, store.Agrees), timed("int.mul", "b", 10, store.Agrees),
		timed("int.div", "a", 1000, store.Disagrees), timed("int.div", "b", 1, store.Disagrees),
		timed("ball.add", "b", 5, store.Unchecked),
	}}
	run.Cases[0].NearEmpty = true
	run.Notes = []string{"by hand: echo 'calls 0 20' | worker"}
	// The geometric mean of 2 and 8 is 4; a disagreement has no ratio.
	contains(t, text(t, Tables, run), "| `int.add` | 20.00 ns | 10.00 ns † | 2.00× † |", "| `int.div` | 1.00 µs | 1.00 ns |  | **disagrees** |",
		"| geometric mean (cases) |  |  | 4.00× (2; 1 †) |", "| `ball.add` | 5.00 ns | unchecked |", "int.div: 1 against 2", "- by hand: `echo 'calls 0 20' | worker`")
	summary := text(t, Summary, run)
	contains(t, summary, "| `int` | 3 | 4.00× (2; 1 †) |  |", "| `ball` | 1 |  | 1 |")
	if strings.Contains(summary, "int.add") {
		t.Error("the summary lists cases")
	}
	contains(t, text(t, Tables, timedRun(5)), "root.sqrt is ahead", "| `pow` | 20.00 ns | +100.0% |", "a drift of 6.0%", "gmp 6.2.1")
}

func TestMarkdownLeadsWithRegressions(t *testing.T) {
	run := countedRun(5000, 1, strings.Repeat("<界>", 500))
	worst := &run.Comparisons[4321]
	worst.Limit, worst.OverLimit, worst.Functions = "1%", true, []store.FunctionChange{{Name: "culprit", Was: 1, Now: 9}}
	got := text(t, Markdown, run)
	if len(got) >= 65536 {
		t.Errorf("%d bytes", len(got))
	}
	contains(t, got[:600], "### Worse", worst.ID, "past the limit of 1%")
	contains(t, got[:6000], "| `culprit` | +8 | 1 | 9 |")
	contains(t, got, "more rows", "### Better")
	if got := text(t, Markdown, timedRun(3000)); len(got) >= 65536 || !strings.Contains(got, "## Drift") {
		t.Errorf("a report of %d bytes, or without its end", len(got))
	}
}

func TestMarkdownKeepsNamesText(t *testing.T) {
	for _, format := range []func(io.Writer, *store.Run) error{Markdown, Tables, Summary} {
		columns := 0
		for line := range strings.Lines(text(t, format, hostileRun()) + "\n" + text(t, format, hostileHistory())) {
			bare := strings.NewReplacer(`\|`, "", `\]`, "", "\\`", "", `\*`, "", "**", "", "<code>@</code>", "", "<code>", "", "</code>", "").Replace(line)
			if strings.ContainsAny(bare, "<`*@") || strings.Contains(bare, "](") || strings.HasPrefix(bare, "# x") {
				t.Errorf("markup in %q", line)
			}
			n := strings.Count(bare, "|")
			if n > 0 && columns > 0 && n != columns {
				t.Errorf("%d bars after a row of %d: %q", n, columns, line)
			}
			columns = n
		}
	}
}

func TestHeadlineAndListAgreeOnASmallChangeOfTheClock(t *testing.T) {
	side := func(ns float64) *store.Run {
		c := store.Case{ID: "a", Counts: map[string]float64{"Ir": 100}, Exact: new(true)}
		for i := range 20 {
			c.Samples = append(c.Samples, ns+float64(i)/100)
		}
		return &store.Run{Cases: []store.Case{c}}
	}
	run := store.Compare(side(100), side(101), store.Options{})
	got := text(t, Markdown, run)
	if run.Comparisons[0].Time.Verdict != store.SmallChange || !strings.Contains(got, "1 unchanged") || strings.Contains(got, "Slight changes") {
		t.Errorf("got\n%s", got)
	}
}
