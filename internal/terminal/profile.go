package terminal

import (
	"fmt"
	"path"
	"slices"
	"strings"

	"github.com/attrib/attrib/internal/format"

	"github.com/dustin/go-humanize"

	"github.com/attrib/attrib/internal/trace/profiles"
)

const (
	topFunctions = 12
	topLines     = 8
	nameWidth    = 70
)

// Profile prints the costliest functions and source lines, each table after a
// blank line, and the share of truncated stacks. Costs and callCounts, which are
// totals by function name and may be nil, are divided by calls.
func (p *Printer) Profile(s profiles.Summary, calls int64, callCounts map[string]int64) {
	if len(s.Functions) == 0 {
		return
	}
	per := func(v int64) string { return format.Count(float64(v) / float64(max(calls, 1))) }
	if s.Unit == "nanoseconds" {
		per = func(v int64) string { return format.Time(float64(v) / float64(max(calls, 1))) }
	}
	share := func(v int64) string { return shareOf(v, s.Total) }

	header := []string{"self", "", "inclusive", "", "", "function", ""}
	if callCounts != nil {
		header[4] = "calls"
	}
	var rows [][]string
	for _, f := range s.Functions[:min(len(s.Functions), topFunctions)] {
		count := ""
		switch n := callCounts[f.Name]; {
		case callCounts == nil:
		case n != 0 && f.Inlined:
			count = format.Count(float64(n)/float64(max(calls, 1))) + " + inlined"
		case n != 0:
			count = format.Count(float64(n) / float64(max(calls, 1)))
		case f.Inlined:
			count = "inlined"
		default:
			count = format.Missing
		}
		rows = append(rows, []string{per(f.Self), share(f.Self), per(f.Inclusive), share(f.Inclusive), count, format.Clip(fitName(f.Name), nameWidth), p.Dim(baseName(f.File))})
	}
	p.Blank()
	p.Table("rrrrrll", header, rows)
	if more := s.Functions[len(rows):]; slices.ContainsFunc(more, func(f profiles.Function) bool { return f.Self != 0 }) {
		var rest int64
		for _, f := range more {
			rest += f.Self
		}
		p.Line("  %s", p.Dim(fmt.Sprintf("and %s in %s", share(rest), format.Plural(len(more), "more function"))))
	}

	rows = nil
	for _, line := range s.Lines[:min(len(s.Lines), topLines)] {
		if share(line.Self) == share(0) {
			break
		}
		text := format.Clip(line.Text, nameWidth)
		if text == "" {
			text = p.Dim("in " + format.Clip(fitName(line.Function), nameWidth))
		}
		rows = append(rows, []string{per(line.Self), share(line.Self), fmt.Sprintf("%s:%d", baseName(line.File), line.Line), text})
	}
	if rows != nil {
		p.Blank()
		p.Table("rrll", []string{"self", "", "line", ""}, rows)
	}
	if s.Unlined > s.Total/20 {
		where := ""
		if s.UnlinedIn != "" {
			where = ", most of it in " + baseName(s.UnlinedIn)
		}
		p.Blank()
		p.Line("  %s of the cost has no source lines%s. Build with -g1, or install its debug symbols.", share(s.Unlined), where)
	}
	if s.Truncated != 0 {
		p.Blank()
		p.Line("  %s of the cost is in stacks deeper than --depth. It hangs under [truncated], and is missing from its outer callers.", share(s.Truncated))
	}
}

// fitName keeps arguments, which tell overloads apart, wherever there is room.
func fitName(name string) string {
	if len(name) > nameWidth {
		return format.Brief(name)
	}
	return name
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
	return format.Clip(path.Base(file), 40)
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
