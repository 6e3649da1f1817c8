package explain

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"github.com/attrib/attrib/internal/trace/symbols"
)

// findMoves finds the cost that changed its function without being new, from
// the strongest evidence to the weakest.
func (d *difference) findMoves() {
	if d.in.Lines != nil {
		d.followLines()
	}
	d.guessRenames()
	d.guessInlining(d.was, d.now, Inlined)
	d.guessInlining(d.now, d.was, Outlined)
	d.noteInlining()
	largestFirst(d.moves, func(m Move) float64 { return m.Cost })
}

// only returns, in order, the functions that a has and b lacks.
func only(a, b *tally) []string {
	return slices.DeleteFunc(slices.Sorted(maps.Keys(a.functions)), func(name string) bool { return b.functions[name] != nil })
}

func (d *difference) shift(from, to string, cost int64) {
	d.movedIn[from] -= cost
	d.movedIn[to] += cost
}

func (d *difference) rename(from, to string, guessed bool) {
	cost := d.was.functions[from].self
	d.renamed[from] = to
	d.shift(from, to, cost)
	if !sameName(from, to) {
		d.moves = append(d.moves, Move{Kind: Renamed, From: from, To: to, Cost: d.perCall(cost), Guessed: guessed})
	}
}

// sameName reports whether two names are spellings of one. Debug information may
// lack the parameters that a symbol has, and a namesake may run on one side only.
func sameName(a, b string) bool {
	_, a = symbols.SplitNamesake(a)
	_, b = symbols.SplitNamesake(b)
	return a == b || strings.HasPrefix(a, b+"(") || strings.HasPrefix(b, a+"(")
}

// formerName returns what one of today's functions was called in the baseline.
func (d *difference) formerName(name string) string {
	for from, to := range d.renamed {
		if to == name {
			return from
		}
	}
	return name
}

// selfByLine returns the self cost of each of the project's lines, by function.
func (t *tally) selfByLine() map[place]map[string]int64 {
	lines := map[place]map[string]int64{}
	for name, function := range t.functions {
		for at, cost := range function.at {
			if at.line == 0 || !symbols.InProject(at.file, function.object) {
				continue
			}
			if lines[at] == nil {
				lines[at] = map[string]int64{}
			}
			lines[at][name] = cost
		}
	}
	return lines
}

// followLines finds the lines that have left one function for another.
func (d *difference) followLines() {
	type route struct{ from, to string }
	flows := map[route]int64{}
	was, now := d.was.selfByLine(), d.now.selfByLine()
	for at, before := range was {
		after := now[at]
		for _, from := range slices.Sorted(maps.Keys(before)) {
			if _, stayed := after[from]; stayed {
				continue
			}
			for _, to := range slices.Sorted(maps.Keys(after)) {
				if _, stayed := before[to]; stayed {
					continue
				}
				if cost := min(before[from], after[to]); cost > 0 {
					flows[route{from, to}] += cost
					before[from] -= cost
					after[to] -= cost
				}
			}
		}
	}
	routes := slices.SortedFunc(maps.Keys(flows), func(a, b route) int {
		return cmp.Or(cmp.Compare(flows[b], flows[a]), cmp.Compare(a.from, b.from), cmp.Compare(a.to, b.to))
	})
	outflow := map[string]int64{}
	for r, cost := range flows {
		outflow[r.from] += cost
	}
	for _, r := range routes {
		gone, added := d.now.functions[r.from] == nil, d.was.functions[r.to] == nil
		if gone && added && flows[r] == outflow[r.from] && d.formerName(r.to) == r.to {
			d.rename(r.from, r.to, false)
			continue
		}
		d.shift(r.from, r.to, flows[r])
		d.moves = append(d.moves, Move{Kind: Shifted, From: r.from, To: r.to, Cost: d.perCall(flows[r])})
	}
}

// guessRenames pairs a function that went with one that came, if both have the
// same cost in the same object, and no other has.
func (d *difference) guessRenames() {
	type trait struct {
		self   int64
		object string
	}
	candidates := func(a, b *tally) map[trait][]string {
		found := map[trait][]string{}
		for _, name := range only(a, b) {
			if f := a.functions[name]; f.self > 0 && d.movedIn[name] == 0 {
				// The two sides' executables need not have the same name.
				key := trait{self: f.self}
				if strings.Contains(f.object, ".so") {
					key.object = f.object
				}
				found[key] = append(found[key], name)
			}
		}
		return found
	}
	gone, added := candidates(d.was, d.now), candidates(d.now, d.was)
	for _, key := range keysOf(gone, nil, func(a, b trait) int { return cmp.Or(cmp.Compare(a.self, b.self), cmp.Compare(a.object, b.object)) }) {
		if len(gone[key]) == 1 && len(added[key]) == 1 && !d.followed(d.was, gone[key][0]) {
			d.rename(gone[key][0], added[key][0], true)
		}
	}
}

// followed reports whether the LineMap has told all there is to know of a function.
func (d *difference) followed(t *tally, name string) bool {
	f := t.functions[name]
	return d.in.Lines != nil && symbols.InProject(f.file, f.object)
}

// guessInlining serves profiles without inlined frames. There, a function that
// only the side called has was probably inlined on the other, if its caller in
// the same object costs more there by much of what the function did.
func (d *difference) guessInlining(called, other *tally, kind MoveKind) {
	for _, function := range other.functions {
		if function.inlined {
			return
		}
	}
	sign := int64(1)
	if kind == Outlined {
		sign = -1
	}
	for _, name := range only(called, other) {
		function := called.functions[name]
		if d.movedIn[name] != 0 || d.followed(called, name) {
			continue
		}
		for _, host := range slices.Sorted(maps.Keys(function.under)) {
			if other.functions[host] == nil || called.functions[host].object != function.object {
				continue
			}
			excess := other.functions[host].self - called.functions[host].self - sign*d.movedIn[host]
			cost := min(excess, function.under[host])
			if cost <= 0 || 2*cost < function.under[host] {
				continue
			}
			move := Move{Kind: kind, From: name, To: host, Cost: d.perCall(cost), Guessed: true}
			if kind == Outlined {
				move.From, move.To = host, name
			}
			d.shift(move.From, move.To, cost)
			d.moves = append(d.moves, move)
		}
	}
}

// noteInlining records the functions that are inlined on one side only. Their
// cost stays under their own name, but a view by symbol shows it elsewhere.
func (d *difference) noteInlining() {
	for _, name := range slices.Sorted(maps.Keys(d.was.functions)) {
		today := cmp.Or(d.renamed[name], name)
		was, now := d.was.functions[name], d.now.function(today)
		cost := d.perCall(min(was.self, now.self))
		switch {
		case cost <= 0:
		case !was.inlined && len(now.symbols) == 0:
			d.moves = append(d.moves, Move{Kind: Inlined, From: today, To: costliest(now.inside), Cost: cost})
		case len(was.symbols) == 0 && !now.inlined:
			d.moves = append(d.moves, Move{Kind: Outlined, From: costliest(was.inside), To: today, Cost: cost})
		}
	}
}
