package terminal

import (
	"cmp"
	"fmt"
	"math"
	"path"
	"slices"
	"strings"

	"github.com/attrib/attrib/internal/format"
	"github.com/attrib/attrib/internal/judge/explain"
	"github.com/attrib/attrib/internal/pipeline"
	"github.com/attrib/attrib/store"

	"github.com/dustin/go-humanize"

	"github.com/attrib/attrib/internal/trace/profiles"
)

const (
	topFunctions = 12
	topLines     = 10
	sourceWidth  = 60
)

// A scale writes a profile's totals as they are shown: per call of a case, or as they are.
type scale struct {
	calls int // 0 for totals
	total int64
	time  bool
}

func (s scale) per(v int64) float64 { return float64(v) / float64(max(s.calls, 1)) }

func (s scale) cost(v int64) string {
	if s.time {
		return format.Time(s.per(v))
	}
	return format.Count(s.per(v))
}

func (s scale) share(v int64) string { return shareOf(v, s.total) }

func (s scale) label() string {
	if s.calls == 0 {
		return "in all"
	}
	return "per call"
}

// breakdown prints the costliest lines and functions, each table after a blank line.
// Costs are divided by calls, unless that is 0. The profile is at path, unless that is empty.
func (p *Printer) breakdown(b pipeline.Breakdown, calls int, path string) {
	if len(b.Functions) == 0 {
		return
	}
	by := scale{calls: calls, total: b.Total, time: b.Unit == "nanoseconds"}
	linesCut := p.ownLines(b.OwnLines, by)
	functionsCut := p.functions(b, by)
	if len(b.OwnLines) == 0 {
		linesCut = p.libraryLines(b.Lines, by)
	}
	// A system library's cost is on the lines that call it.
	charged := len(b.OwnLines) > 0 && (strings.HasPrefix(b.UnlinedIn, "/usr/lib") || strings.HasPrefix(b.UnlinedIn, "/lib"))
	if b.Unlined > b.Total/20 && !charged {
		where := ""
		if b.UnlinedIn != "" {
			where = ", most of it in " + baseName(b.UnlinedIn)
		}
		p.Blank()
		p.Line("  %s of the cost has no source lines%s. Build with -g1, or install its debug symbols.", by.share(b.Unlined), where)
	}
	if b.Truncated != 0 {
		p.Blank()
		p.Line("  %s of the cost is in stacks deeper than --depth. It hangs under [truncated], and is missing from its outer callers.", by.share(b.Truncated))
	}
	if (linesCut || functionsCut) && path != "" {
		p.Blank()
		p.Line("  %s", p.Dim("for the rest: "+format.Command("attrib", "annotate", "--threshold=100", path)))
	}
}

// ownLines prints the project's costliest lines, and reports whether it left some out.
func (p *Printer) ownLines(lines []explain.Line, by scale) (cut bool) {
	if len(lines) == 0 {
		return false
	}
	shown := lines[:min(len(lines), topLines)]
	// A line with less than a thousandth of the cost is not worth a look.
	if i := slices.IndexFunc(shown, func(l explain.Line) bool { return 1000*math.Abs(l.Now) < float64(by.total) }); i > 0 {
		shown = shown[:i]
	}
	var rows []lineRow
	for _, l := range shown {
		cells := []string{by.cost(int64(l.Now)), by.share(int64(l.Now))}
		rows = append(rows, lineRow{cells, store.LineChange{File: l.File, Line: l.Line, Function: l.Function, Source: l.Source, Through: l.Through}})
	}
	var rest int64
	for _, l := range lines[len(shown):] {
		rest += int64(l.Now)
	}
	p.lineTable([]string{by.label(), ""}, rows)
	if more := len(lines) - len(shown); more > 0 {
		p.Line("  %s", p.Dim(fmt.Sprintf("and %s on %s", by.share(rest), format.Plural(more, "more line"))))
	}
	return len(shown) < len(lines)
}

// functions prints the costliest functions, and reports whether it left out any that have a cost.
func (p *Printer) functions(b pipeline.Breakdown, by scale) (cut bool) {
	shown := b.Functions[:min(len(b.Functions), topFunctions)]
	names := format.NamesOf(shown, format.WideName, func(f profiles.Function) string { return f.Name })
	var rows [][]string
	for _, f := range shown {
		count := ""
		switch n := b.CallCounts[f.Name]; {
		case b.CallCounts == nil:
		case n != 0 && f.Inlined:
			count = format.Count(by.per(n)) + " + inlined"
		case n != 0:
			count = format.Count(by.per(n))
		case f.Inlined:
			count = "inlined"
		default:
			count = format.Missing
		}
		rows = append(rows, []string{by.cost(f.Self), by.share(f.Self), by.cost(f.Inclusive), by.share(f.Inclusive), count, names[f.Name], p.Dim(baseName(f.File))})
	}
	p.Blank()
	p.Table("rrrrrll", usedColumns([]string{"self", "", "inclusive", "", "calls", "function", ""}, rows), rows)
	more := b.Functions[len(shown):]
	if !slices.ContainsFunc(more, func(f profiles.Function) bool { return f.Self != 0 }) {
		return false
	}
	var rest int64
	for _, f := range more {
		rest += f.Self
	}
	p.Line("  %s", p.Dim(fmt.Sprintf("and %s in %s", by.share(rest), format.Plural(len(more), "more function"))))
	return true
}

// libraryLines stands in for ownLines where no line is the project's.
func (p *Printer) libraryLines(lines []profiles.Line, by scale) (cut bool) {
	names := format.NamesOf(lines, format.WideName, func(l profiles.Line) string { return l.Function })
	var rows [][]string
	for _, line := range lines[:min(len(lines), topLines)] {
		if by.share(line.Self) == by.share(0) {
			break
		}
		text := cmp.Or(format.Clip(line.Text, sourceWidth), p.Dim("in "+names[line.Function]))
		rows = append(rows, []string{by.cost(line.Self), by.share(line.Self), format.Place(baseName(line.File), line.Line), text})
	}
	if rows != nil {
		p.Blank()
		p.Table("rrll", []string{"self", "", "line", ""}, rows)
	}
	return len(rows) < len(lines)
}

func shareOf(v, total int64) string {
	if total == 0 {
		return format.Missing
	}
	return format.Share(float64(v) / float64(total))
}

func baseName(file string) string {
	if file == "" {
		return ""
	}
	name := path.Base(file)
	// Rust has one of these in every folder.
	if name == "mod.rs" {
		name = path.Join(path.Base(path.Dir(file)), name)
	}
	return format.Clip(name, 40)
}

// Conversion says what was written to path, and how far its stacks can be trusted.
func (p *Printer) Conversion(path string, c profiles.Conversion) {
	from := format.Plural(c.Files, "file")
	if c.Parts > c.Files {
		from = format.Plural(c.Parts, "part") + " of " + from
	}
	p.Line("%s: %s from %s", format.Text(path), p.Bold(humanize.Comma(c.Totals[0])+" "+format.Text(c.Events[0])), from)
	if len(c.Events) > 1 {
		p.Line("  events: %s", format.Text(strings.Join(c.Events, " ")))
	}
	switch {
	case c.Estimated:
		p.Line("  stacks: estimated from the recorded calls, where the file names no callers; self costs are exact")
	case c.HasCalls:
		p.Line("  stacks: exact")
	default:
		p.Line("  stacks: none, since no calls were recorded")
	}
}
