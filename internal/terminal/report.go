package terminal

import (
	"cmp"
	"fmt"
	"io"
	"maps"
	"slices"
	"strings"

	"github.com/attrib/attrib/internal/format"
	"github.com/attrib/attrib/internal/pipeline"

	"github.com/attrib/attrib/internal/judge/stats"
	"github.com/attrib/attrib/store"
)

// Report prints backends side by side: how their results compare, their times
// by area, and how far to trust those.
func (p *Printer) Report(run *store.Run, workers []pipeline.Worker) {
	cases := run.Now()
	p.Line("%s", p.Bold(format.Text(checkTally(run, cases))))
	p.disagreements(cases)
	timed := slices.DeleteFunc(slices.Clone(cases), func(c store.Case) bool {
		return len(c.Samples) == 0 && c.Error == "" || c.Group != "" && len(run.Groups) > 0
	})
	if slices.ContainsFunc(timed, func(c store.Case) bool { return len(c.Samples) > 0 }) {
		areas, byArea := format.ByArea(timed, func(c store.Case) string { return c.ID })
		for _, area := range areas {
			p.sideBySide(run, cmp.Or(area, "per call"), byArea[area])
		}
	}
	p.Groups(run)
	if run.Compared() {
		p.Blank()
		p.Comparisons(run)
	}
	for _, lines := range [][]string{trust(run, cases), run.Notes} {
		if len(lines) > 0 {
			p.Blank()
			p.Line("%s", format.Lines(strings.Join(lines, "\n")))
		}
	}
	var failures []failure
	for _, c := range run.Cases {
		listed := func(d store.Comparison) bool { return d.Error != "" && d.Backend == c.Backend && d.Key == c.Key() }
		if c.Error != "" && !slices.ContainsFunc(run.Comparisons, listed) {
			failures = append(failures, failure{fmt.Sprintf("%s (%s)", c.Key(), strings.TrimSpace(c.Backend+" "+c.Side)), c.Error})
		}
	}
	p.failed(failures)
	p.Blank()
	for _, w := range workers {
		p.Line("%s: %s", format.Text(w.Name), format.Command(w.Args...))
		p.Line("  %s", p.Dim(format.Text(w.ByHand)))
	}
}

// MaxFailures is how many failures or disagreements a terminal gets in full.
const MaxFailures = 10

// WorkersMarkdown writes a section whose commands can be pasted as they stand.
// They are indented, since a path could hold a fence.
func WorkersMarkdown(w io.Writer, workers []pipeline.Worker) {
	if len(workers) == 0 {
		return
	}
	fmt.Fprint(w, "\n## Under Valgrind, by hand\n")
	for _, worker := range workers {
		fmt.Fprintf(w, "\n    # %s: %s\n    %s\n", format.Text(worker.Name), format.Command(worker.Args...), format.Text(worker.ByHand))
	}
}

func checkTally(run *store.Run, cases []store.Case) string {
	outcomes := format.Outcomes(cases)
	counts := format.CountOutcomes(outcomes)
	var parts []string
	add := func(outcome format.Outcome, words string) {
		if counts[outcome] > 0 {
			parts = append(parts, format.Count(float64(counts[outcome]))+" "+words)
		}
	}
	add(format.Disagreeing, "with results that disagree")
	add(format.Broken, "failed")
	add(format.Agreeing, "checked and agreeing")
	add(format.Unchecked, "unchecked")
	if run.Incomplete {
		parts = append(parts, "and the run is incomplete")
	}
	return strings.TrimSuffix(fmt.Sprintf("%s on %s: %s", format.Plural(len(outcomes), "case"), strings.Join(run.BackendNames(), ", "), strings.Join(parts, ", ")), ": ")
}

func (p *Printer) disagreements(cases []store.Case) {
	shown := map[string]bool{}
	for i := range cases {
		c := &cases[i]
		if !format.Disagrees(c) || shown[c.Key()] {
			continue
		}
		shown[c.Key()] = true
		if len(shown) <= MaxFailures {
			p.Blank()
			p.Line("%s %s", p.Bad(format.ID(c.Key())+":"), format.Lines(c.Check.Detail))
		}
	}
	if more := len(shown) - MaxFailures; more > 0 {
		p.Blank()
		p.Line("and %s, in report.md", format.Plural(more, "more disagreement"))
	}
}

func (p *Printer) sideBySide(run *store.Run, title string, cases []store.Case) {
	backends := (&store.Run{Backends: run.Backends, Cases: cases}).BackendNames()
	var rows [][]string
	var medians [][]float64
	nearEmpty := map[[2]int]bool{}
	place := map[string]int{}
	for i := range cases {
		c := &cases[i]
		at, known := place[c.Key()]
		if !known {
			at, place[c.Key()] = len(rows), len(rows)
			rows = append(rows, append([]string{format.ID(c.Key())}, slices.Repeat([]string{format.Missing}, len(backends))...))
			medians = append(medians, make([]float64, len(backends)))
		}
		column := slices.Index(backends, c.Backend)
		cell := format.Median(c.Samples)
		if format.Disagrees(c) {
			rows[at][0] = p.Bad(format.ID(c.Key()) + " (results disagree)")
		}
		if c.Error != "" {
			cell = p.Bad("failed")
		} else if !format.Dissents(c) {
			medians[at][column] = stats.Median(c.Samples)
		}
		nearEmpty[[2]int{at, column}] = c.NearEmpty
		if c.NearEmpty {
			cell = "† " + cell
		}
		rows[at][1+column] = cell
	}
	header := []string{format.Text(title)}
	var means []string
	for column, name := range backends {
		header = append(header, format.Text(name))
		var ratios []float64
		mark := ""
		for at, row := range medians {
			if column > 0 && row[0] > 0 && row[column] > 0 {
				ratios = append(ratios, row[0]/row[column])
				if nearEmpty[[2]int{at, 0}] || nearEmpty[[2]int{at, column}] {
					mark = " †"
				}
			}
		}
		if len(ratios) > 0 {
			means = append(means, fmt.Sprintf("%s / %s %.3g×%s", header[1], format.Text(name), stats.GeoMean(ratios), mark))
		}
	}
	p.Blank()
	p.Table("l"+strings.Repeat("r", len(backends)), header, rows)
	if len(means) > 0 {
		p.Line("  %s %s", p.Dim("geometric mean:"), strings.Join(means, ", "))
	}
}

// trust says how the figures came about, and what puts them in doubt.
func trust(run *store.Run, cases []store.Case) (lines []string) {
	add := func(applies bool, line string) {
		if applies && !slices.Contains(lines, line) {
			lines = append(lines, line)
		}
	}
	lines = format.Method(run, cases)
	var noted []store.Case
	for _, c := range cases {
		add(c.NearEmpty, "† less than four times an empty call, so the subtraction leaves a rough figure")
		add(len(c.AllCPUs) > 0, "Batch cases were also timed on all CPUs; report.md has those times.")
		if c.Check != nil && c.Check.Status == store.Unchecked {
			c.Notes = append(slices.Clip(c.Notes), "unchecked: "+c.Check.Detail)
		}
		noted = append(noted, c)
	}
	for _, radii := range format.RadiusRatios(cases) {
		ratios := slices.Sorted(maps.Values(radii.Ratios))
		span := slices.Compact([]string{fmt.Sprintf("%.3g×", ratios[0]), fmt.Sprintf("%.3g×", ratios[len(ratios)-1])})
		add(true, fmt.Sprintf("Radius ratio, %s: %s, over %s.", radii.Name, strings.Join(span, " to "), format.Plural(len(ratios), "case")))
	}
	if d := run.Drift; d != nil {
		add(true, fmt.Sprintf("Drift: %s between %d timings of the sentinel, %s (%s).", format.Share(d.Spread), len(d.Medians), d.ID, d.Backend))
		add(d.Retimed > 0, "Timed again, next to a slow sentinel: "+format.Plural(d.Retimed, "case")+".")
	}
	return append(lines, format.CaseNotes(noted)...)
}
