package explain

import (
	"cmp"
	"slices"
	"strings"

	"github.com/attrib/attrib/internal/trace/symbols"
)

func (d *difference) lines() []Line {
	places := keysOf(d.was.lines, d.now.lines, place.compare)
	if len(places) == 1 && places[0].file == "" {
		return nil
	}
	var rows []Line
	for _, at := range places {
		was, now := cmp.Or(d.was.lines[at], &lineCost{}), cmp.Or(d.now.lines[at], &lineCost{})
		if was.total == now.total {
			continue
		}
		row := Line{File: at.file, Line: at.line, Removed: at.removed, Was: d.perCall(was.total), Now: d.perCall(now.total)}
		before := costliest(was.functions)
		row.Function = cmp.Or(costliest(now.functions), d.renamed[before], before)
		for _, name := range keysOf(was.through, now.through, strings.Compare) {
			if was.through[name] != now.through[name] {
				row.Through = append(row.Through, name)
			}
		}
		largestFirst(row.Through, func(name string) float64 { return float64(now.through[name] - was.through[name]) })
		for i, name := range row.Through {
			// Today's source stands beside it, and would not show the call.
			if now.through[name] == 0 && !at.removed {
				row.Through[i] = name + " (no longer)"
			}
		}
		row.Source = d.source(at)
		rows = append(rows, row)
	}
	largestFirst(rows, func(l Line) float64 { return l.Now - l.Was })
	return rows
}

func (d *difference) source(at place) string {
	switch {
	case at.line <= 0:
	case at.removed:
		return strings.TrimSpace(d.in.Lines.Removed(at.file, at.line))
	case d.in.Source != nil:
		if text := d.text(at.file); at.line <= len(text) {
			return strings.TrimSpace(text[at.line-1])
		}
	}
	return ""
}

// edits leaves out changes that are small beside the whole, or that go the
// other way, as when a call was only rewritten.
func (d *difference) edits() []Line {
	const leastShare = 0.2
	whole := float64(d.now.total - d.was.total)
	var rows []Line
	var sum float64
	for _, at := range keysOf(d.was.edits, d.now.edits, place.compare) {
		was, now := d.was.edits[at], d.now.edits[at]
		if sum += float64(now - was); whole == 0 || float64(now-was)/whole < leastShare {
			continue
		}
		was += cmp.Or(d.was.lines[at], &lineCost{}).total
		now += cmp.Or(d.now.lines[at], &lineCost{}).total
		rows = append(rows, Line{File: at.file, Line: at.line, Removed: at.removed, Source: d.source(at), Was: d.perCall(was), Now: d.perCall(now)})
	}
	// Cost that merely went from one edited line to another is not a cause.
	rows = slices.DeleteFunc(rows, func(l Line) bool { return (l.Now-l.Was)/d.perCall(d.now.total-d.was.total) > 2 })
	if len(rows) == 0 || sum/whole < leastShare {
		return nil
	}
	largestFirst(rows, func(l Line) float64 { return l.Now - l.Was })
	return rows
}

func (d *difference) functions() []Function {
	var rows []Function
	for _, name := range keysOf(d.was.functions, d.now.functions, strings.Compare) {
		before, after := d.was.function(name).self+d.movedIn[name], d.now.function(name).self
		if before == after {
			continue
		}
		former := d.formerName(name)
		was, now := d.was.function(former), d.now.function(name)
		row := Function{Name: name, Was: d.perCall(before), Now: d.perCall(after)}
		row.File, row.Line = whereChanged(was, now, after-before)

		callsWas, knownWas := d.was.calls(former)
		callsNow, knownNow := d.now.calls(name)
		if knownWas {
			row.CallsWas = new(callsWas / float64(d.calls))
		}
		if knownNow {
			row.CallsNow = new(callsNow / float64(d.calls))
		}
		switch {
		case before != was.self:
			// Code came or went, so a call is not what it was.
		case d.was.functions[former] == nil:
			row.Why = "new"
		case d.now.functions[name] == nil:
			row.Why = "gone"
		case knownWas && knownNow:
			row.Why = why(float64(before), float64(after), callsWas, callsNow)
		}
		rows = append(rows, row)
	}
	largestFirst(rows, func(f Function) float64 { return f.Now - f.Was })
	return rows
}

// whereChanged returns the line of today's that went furthest the way of change.
func whereChanged(was, now *functionCost, change int64) (file string, line int) {
	file = cmp.Or(now.file, was.file)
	if !symbols.InProject(file, cmp.Or(now.object, was.object)) {
		return "", 0
	}
	var most int64
	for _, at := range keysOf(was.at, now.at, place.compare) {
		by := now.at[at] - was.at[at]
		if change < 0 {
			by = -by
		}
		if by > most {
			most, file, line = by, at.file, at.line
			if at.removed {
				line = 0
			}
		}
	}
	return file, line
}

// why splits a change into the part that the number of calls explains and the
// rest, and names the parts that matter.
func why(was, now, callsWas, callsNow float64) string {
	const negligible = 0.1
	byCalls := (callsNow - callsWas) * was / callsWas
	byCost := now - was - byCalls
	least := negligible * max(byCalls, -byCalls, byCost, -byCost)
	var reasons []string
	if byCalls > least {
		reasons = append(reasons, "called more often")
	} else if byCalls < -least {
		reasons = append(reasons, "called less often")
	}
	if byCost > least {
		reasons = append(reasons, "costs more per call")
	} else if byCost < -least {
		reasons = append(reasons, "costs less per call")
	}
	return strings.Join(reasons, ", ")
}
