package terminal

import (
	"fmt"
	"slices"
	"strings"

	"github.com/dustin/go-humanize"

	"github.com/attrib/attrib/internal/format"
	"github.com/attrib/attrib/internal/trace/annotate"
	"github.com/attrib/attrib/internal/trace/assembly"
)

// instructionWidth bounds an instruction that stands beside another.
const instructionWidth = 44

// Disassembly prints the instructions of a file's costliest functions.
func (p *Printer) Disassembly(a *annotate.Assembly) {
	p.Line("%s: %s%s", format.Text(a.Name), p.Bold(humanize.Comma(a.Total)+" "+format.Text(a.Event)), overCalls(a.Origin))
	p.assembly(a.Listings, a.Event, a.Unit, a.Origin.Calls > 0)
	if a.Omitted > 0 {
		p.Blank()
		p.Line("%s", p.Dim("and "+format.Plural(a.Omitted, "more function")+"; --threshold=100 lists all"))
	}
}

// assembly prints listings, each after a blank line. Their costs are of an event,
// in a unit, and per call unless they are totals.
func (p *Printer) assembly(listings []assembly.Listing, event, unit string, perCall bool) {
	a := assemblyPrinter{Printer: p, event: format.Text(format.EventName(event)), cost: format.Count, label: "in all"}
	if unit == "nanoseconds" {
		a.event, a.cost = "of "+a.event, format.Time
	}
	if perCall {
		a.label = "per call"
	}
	names := format.NamesOf(listings, format.WideName, func(l assembly.Listing) string { return l.Name })
	for _, l := range listings {
		p.Blank()
		a.heading(l, names[l.Name])
		if l.Err != nil {
			p.Line("  no assembly: %s", format.Text(l.Err.Error()))
			continue
		}
		a.kinds(l)
		a.rows(l)
	}
}

type assemblyPrinter struct {
	*Printer
	event, label string
	cost         func(float64) string
}

func (a assemblyPrinter) figures(l assembly.Listing, was, now float64) string {
	if l.Compared {
		return a.cost(was) + " → " + a.cost(now)
	}
	return a.cost(now)
}

func (a assemblyPrinter) heading(l assembly.Listing, name string) {
	remark := format.Share(l.Share) + " of all"
	if l.Compared {
		remark = format.Signed(l.Now - l.Was)
	}
	a.Line("%s %s %s %s (%s), inlined code included", a.Bold(name+":"), a.figures(l, l.Was, l.Now), a.event, a.label, remark)
}

// kinds sums the instructions that most often explain a cost.
func (a assemblyPrinter) kinds(l assembly.Listing) {
	var parts []string
	add := func(name string, kind func(*assembly.Instruction) bool) {
		if was, now := l.Sum(kind); was != 0 || now != 0 {
			parts = append(parts, name+" "+a.figures(l, was, now))
		}
	}
	add("bounds checks", func(in *assembly.Instruction) bool { return in.BoundsCheck })
	add("vector instructions", func(in *assembly.Instruction) bool { return in.Vector })
	if len(parts) > 0 {
		a.Line("  of those: %s", strings.Join(parts, "; "))
	}
}

// rows prints the instructions in columns, and each source line above its own, outside the columns.
func (a assemblyPrinter) rows(l assembly.Listing) {
	header, align := []string{a.label, "", ""}, "rrll"
	if l.Compared {
		header, align = []string{"was", "", "", "", "now", "", ""}, "rrllrrll"
	}
	table := [][]string{append(header, "")}
	above, printed := map[int]string{}, map[string]bool{}
	var heading string
	var last assembly.Row
	for i := 0; i < len(l.Rows); i++ {
		row := l.Rows[i]
		if row.Minor {
			n := slices.IndexFunc(l.Rows[i:], func(row assembly.Row) bool { return !row.Minor })
			if n < 0 {
				n = len(l.Rows) - i
			}
			table = append(table, a.stretch(assembly.Listing{Compared: l.Compared, Rows: l.Rows[i : i+n]}))
			i, last, heading = i+n-1, assembly.Row{}, ""
			continue
		}
		if !l.Compared && row.Now.AfterGap && last.Now != nil {
			table = append(table, []string{"", a.Dim("…"), "", ""})
		}
		// Optimised code goes back and forth between lines. Each is printed once, and then only named.
		place, back := placeOf(row), ""
		if row.Line.Number != 0 && !printed[place] {
			above[len(table)] = strings.TrimSpace(place + "   " + format.Clip(strings.TrimSpace(row.Source), 100))
			printed[place], heading = true, place
		} else if row.Line.Number != 0 && place != heading {
			back = a.Dim(place)
		}
		shown := row
		if row.Line == last.Line {
			shown.Line.Inside = ""
		}
		cells := a.cells(shown, l.Compared)
		cells[len(cells)-1] = strings.TrimSpace(back + "   " + cells[len(cells)-1])
		table, last = append(table, cells), row
	}
	for i, line := range layOut(align, table) {
		if source := above[i]; source != "" {
			a.Line("  %s", a.Dim(source))
		}
		if i == 0 {
			line = a.Dim(line)
		}
		a.Line("  %s", line)
	}
}

func placeOf(row assembly.Row) string {
	place := format.Place(baseName(row.Line.File), row.Line.Number)
	if row.Removed {
		place += " (removed)"
	}
	return place
}

func (a assemblyPrinter) cells(row assembly.Row, compared bool) []string {
	if !compared {
		return append(a.instruction(row.Now, row.CostNow), a.remark(row.Now, row.Line))
	}
	mark, present := " ", row.Now
	switch {
	case row.Now == nil:
		mark, present = a.Good("-"), row.Was
	case row.Was == nil:
		mark = a.Bad("+")
	}
	return slices.Concat(a.instruction(row.Was, row.CostWas), []string{mark}, a.instruction(row.Now, row.CostNow), []string{a.remark(present, row.Line)})
}

func (a assemblyPrinter) instruction(in *assembly.Instruction, cost float64) []string {
	if in == nil {
		return []string{"", "", ""}
	}
	figure, text := ".", format.Clip(in.Text, instructionWidth)
	if cost != 0 {
		figure = a.cost(cost)
	}
	if in.Callee != "" {
		text += " " + format.Short(in.Callee, format.NarrowName)
	}
	return []string{figure, a.Dim(fmt.Sprintf("%x", in.Address)), text}
}

func (a assemblyPrinter) remark(in *assembly.Instruction, line assembly.Line) string {
	switch {
	case in.BoundsCheck:
		return "bounds check"
	case in.Repeats && in.Cost != 0 && a.event == "instructions":
		return "counted for each repeat, though it runs much faster"
	case in.Stubbed && in.Cost != 0 && a.event == "instructions":
		return a.Dim("counted with its stub")
	case line.Inside != "":
		return a.Dim("in " + format.Short(line.Inside, format.NarrowName))
	}
	return ""
}

// stretch sums rows that are left out, so that the columns add up.
func (a assemblyPrinter) stretch(l assembly.Listing) []string {
	was, now := l.Sum(func(*assembly.Instruction) bool { return true })
	side := func(cost float64, instruction func(assembly.Row) *assembly.Instruction) []string {
		n := 0
		for _, row := range l.Rows {
			if instruction(row) != nil {
				n++
			}
		}
		if n == 0 {
			return []string{"", "", ""}
		}
		return []string{a.cost(cost), a.Dim("…"), a.Dim("in " + format.Plural(n, "instruction"))}
	}
	cells := append(side(now, func(row assembly.Row) *assembly.Instruction { return row.Now }), "")
	if !l.Compared {
		return cells
	}
	return slices.Concat(side(was, func(row assembly.Row) *assembly.Instruction { return row.Was }), []string{" "}, cells)
}
