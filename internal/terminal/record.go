package terminal

import (
	"github.com/dustin/go-humanize"

	"github.com/attrib/attrib/internal/format"
	"github.com/attrib/attrib/internal/metric"
	"github.com/attrib/attrib/internal/pipeline"

	"github.com/attrib/attrib/internal/engine/record"
	"github.com/attrib/attrib/internal/engine/valgrind"
)

// Recording prints a recorded command's totals, lines and functions. Its profile is at path, unless that is empty.
func (p *Printer) Recording(command []string, r *record.Result, path string) {
	s := pipeline.BreakDown(r.Profile, ".")
	s.CallCounts = r.Calls
	total := humanize.Comma(s.Total) + " " + format.Text(s.Event)
	switch {
	case metric.Of(s.Event).Work:
		total = humanize.Comma(s.Total) + " instructions"
	case s.Unit == "nanoseconds":
		total = format.Time(float64(s.Total)) + " of " + format.Text(s.Event)
	}
	if total = p.Bold(total); r.Processes > 1 {
		total += " in " + format.Plural(r.Processes, "process")
	}
	p.Line("%s: %s", format.Clip(format.Command(command...), 100), total)

	counts := map[string]float64{}
	var rows [][]string
	for i, t := range r.Profile.SampleType {
		var sum int64
		for _, sample := range r.Profile.Sample {
			sum += sample.Value[i]
		}
		if counts[t.Type] = float64(sum); t.Type != s.Event && r.Sampled == "" {
			rows = append(rows, []string{format.Text(t.Type), humanize.Comma(sum)})
		}
	}
	if cycles, ok := valgrind.EstimatedCycles(counts); ok {
		rows = append(rows, []string{"estimated cycles", format.Count(cycles)})
	}
	p.Table("lr", nil, rows)
	if r.Sampled != "" {
		p.Line("  estimated from %s", r.Sampled)
	}
	p.breakdown(s, 0, path)
}
