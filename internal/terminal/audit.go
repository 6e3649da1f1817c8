package terminal

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/gobwas/glob"

	"github.com/attrib/attrib/internal/engine/vary"
	"github.com/attrib/attrib/internal/format"
	"github.com/attrib/attrib/internal/study/audit"
)

// How many cases are shown in depth, and with how many functions for each cause.
const (
	detailedCases     = 10
	detailedFunctions = 4
)

var causeWording = map[audit.Cause]struct{ name, advice string }{
	audit.Process:    {"a fresh process", "Look for a seed from the clock, the process id or the system's random bytes, and for threads."},
	vary.Environment: {"environment size", "That moves the stack: look for code that depends on a local's address or alignment, or reads the environment."},
	vary.Path:        {"path length", "Look for code that reads the program's or the catalog's path, or allocates after set-up has copied one."},
	vary.Addresses:   {"address randomisation", "Look for code that hashes, orders or branches on a pointer."},
	vary.Heap:        {"the heap's state", "Any allocation at start-up can move it. A comparison sees through that, but one with a saved run cannot."},
	vary.Seeds:       {"hash seeds", "Look up many keys, not one. A comparison averages over seeds, but one with a saved run cannot."},
	audit.Calls:      {"number of calls", "A cost is amortised, or a call changes its input. A gate is safe, since it counts both sides over the same long run."},
	audit.Order:      {"earlier cases", "They leave state behind, often in the allocator. A gate is safe, since it counts a case alone before it believes a move."},
}

// Audit shows the audit: the tally, the unsteady cases, and the limits that would do.
func (p *Printer) Audit(cases []audit.Case) {
	unsteady := slices.DeleteFunc(slices.Clone(cases), func(c audit.Case) bool { return len(c.Causes) == 0 })
	slices.SortStableFunc(unsteady, func(a, b audit.Case) int {
		return cmp.Or(cmp.Compare(*b.Noise, *a.Noise), cmp.Compare(b.Causes[0].Spread, a.Causes[0].Spread))
	})
	p.Line("%s", p.Bold(auditTally(cases)))
	p.auditTried(cases)
	name := func(c audit.Case) string { return format.Text(c.Key) }
	if slices.ContainsFunc(cases, func(c audit.Case) bool { return c.Backend != cases[0].Backend }) {
		name = func(c audit.Case) string { return format.Text(c.Key + " (" + c.Backend + ")") }
	}
	p.auditTable(unsteady, name)
	advised := map[audit.Cause]bool{}
	for _, c := range unsteady[:min(len(unsteady), detailedCases)] {
		p.Blank()
		p.Line("%s", p.Bold(name(c)))
		for _, f := range c.Causes {
			p.auditFinding(f, !advised[f.Cause])
			advised[f.Cause] = true
		}
	}
	if rest := len(unsteady) - detailedCases; rest > 0 {
		p.Blank()
		p.Line("--json has the functions of %s.", format.Plural(rest, "more case"))
	}
	p.auditNotes(cases, name)
	p.auditLimits(unsteady)
}

func auditTally(cases []audit.Case) string {
	kinds := map[string]int{}
	for _, c := range cases {
		switch {
		case c.Steady == nil:
			kinds["failed"]++
		case *c.Steady:
			kinds["steady"]++
		case *c.Noise == 0:
			kinds["steady as a gate counts them"]++
		default:
			kinds["unsteady"]++
		}
	}
	var parts []string
	for _, kind := range []string{"failed", "unsteady", "steady as a gate counts them", "steady"} {
		if kinds[kind] > 0 {
			parts = append(parts, format.Count(float64(kinds[kind]))+" "+kind)
		}
	}
	return format.Plural(len(cases), "case") + ": " + strings.Join(parts, ", ")
}

func (p *Printer) auditTried(cases []audit.Case) {
	var tried []string
	for _, cause := range audit.Causes {
		if slices.ContainsFunc(cases, func(c audit.Case) bool { return slices.Contains(c.Tried, cause) }) {
			tried = append(tried, causeWording[cause].name)
		} else if cause == audit.Order && len(tried) > 0 {
			tried[len(tried)-1] += "; not earlier cases, which takes two on one backend"
		}
	}
	if len(tried) > 0 {
		p.Line("  %s", p.Dim("varied: "+strings.Join(tried, ", ")))
	}
}

func asRange(fraction float64) string { return strings.TrimPrefix(format.Change(fraction), "+") }

func (p *Printer) auditTable(unsteady []audit.Case, name func(audit.Case) string) {
	if len(unsteady) == 0 {
		return
	}
	var rows [][]string
	for _, c := range unsteady {
		var names []string
		for _, f := range c.Causes {
			names = append(names, causeWording[f.Cause].name)
		}
		top, over := "", ""
		if functions := c.Causes[0].Functions; len(functions) > 0 {
			top = format.Short(functions[0].Name, format.NarrowName)
		}
		if c.OverLimit {
			over = p.Bad("past its limit of " + c.Limit)
		}
		rows = append(rows, []string{name(c), format.Count(c.Count), asRange(*c.Noise), cmp.Or(c.SuggestedLimit, format.Missing), strings.Join(names, ", "), top, over})
	}
	p.Blank()
	p.Table("lrrrlll", []string{"case", "instructions", "noise", "limit to use", "varies with", "most in", ""}, rows)
}

func (p *Printer) auditFinding(f audit.Finding, advise bool) {
	line := fmt.Sprintf("%s: %s to %s, %s apart", causeWording[f.Cause].name, format.Count(f.Min), format.Count(f.Max), asRange(f.Spread))
	if f.Setting != "" {
		line += "; furthest " + f.Setting
	}
	p.Line("  %s", line)
	var rows [][]string
	shown := f.Functions[:min(len(f.Functions), detailedFunctions)]
	names := format.NamesOf(shown, format.WideName, func(f audit.Function) string { return f.Name })
	for _, function := range shown {
		rows = append(rows, []string{" ", format.Count(function.Min) + " to " + format.Count(function.Max), names[function.Name]})
	}
	if rest := len(f.Functions) - len(rows); rest > 0 {
		rows = append(rows, []string{" ", "", p.Dim(format.Plural(rest, "other function") + "; --json lists them")})
	}
	p.Table("lrl", nil, rows)
	if advise {
		p.Line("  %s", p.Dim(causeWording[f.Cause].advice))
	}
}

func (p *Printer) auditNotes(cases []audit.Case, name func(audit.Case) string) {
	var notes []string
	holders := map[string][]string{}
	for _, c := range cases {
		for _, note := range c.Notes {
			holders[note] = append(holders[note], name(c))
			if len(holders[note]) == 1 {
				notes = append(notes, note)
			}
		}
	}
	if len(notes) > 0 {
		p.Blank()
	}
	for _, note := range notes {
		p.Line("%s: %s", format.Some(holders[note], 2), format.Lines(note))
	}
	for _, c := range cases {
		if c.Error != "" {
			p.Blank()
			p.Line("%s %s", p.Bad(name(c)+":"), format.Lines(c.Error))
		}
	}
}

// printLimits takes the noisiest first: a limit goes by id, which cases may share.
func (p *Printer) auditLimits(unsteady []audit.Case) {
	done := map[string]bool{}
	for _, c := range unsteady {
		if c.SuggestedLimit == "" || c.Limit != "" && !c.OverLimit || done[c.ID] {
			continue
		}
		if len(done) == 0 {
			p.Blank()
			p.Line("To gate above the noise, put in attrib.toml:")
			p.Blank()
			p.Line("[limits]")
		}
		done[c.ID] = true
		p.Line("%s = %q", strconv.Quote(glob.QuoteMeta(c.ID)), c.SuggestedLimit)
	}
}
