package assembly

import (
	"cmp"
	"fmt"
	"maps"
	"math"
	"slices"

	"github.com/attrib/attrib/internal/trace/symbols"
)

// A Listing is one function's instructions, or those of its two builds side by side.
// Its costs are per call, or totals if its sides give no calls.
type Listing struct {
	Name, Object string
	Compared     bool
	Was, Now     float64
	Share        float64 // of today's total
	Rows         []Row
	Err          error // why there are no rows
}

// A Row holds the same instruction in both builds, or one that only one has.
type Row struct {
	Was, Now         *Instruction
	CostWas, CostNow float64
	Line             Line // today's, or the baseline's if Removed
	Removed          bool
	Source           string
	// Minor marks a long stretch of rows that matter little.
	Minor bool
}

// A Side is one build's profile.
type Side struct {
	*Program
	Calls int // 0 counts as 1
}

func (s Side) perCall(cost int64) float64 { return float64(cost) / float64(max(s.Calls, 1)) }

// Sources gives the text of lines, and follows the baseline's to today's.
type Sources struct {
	Text    func(file string, line int) string
	Map     func(file string, line int) (newFile string, newLine int, kept bool) // nil to match lines by number
	Removed func(file string, line int) string
}

// List returns the listing of one of the side's functions.
func (s Side) List(f *Function, sources Sources) Listing {
	l := Listing{Name: f.Name, Object: f.Object, Now: s.perCall(f.Cost), Share: float64(f.Cost) / float64(s.Total)}
	instructions, err := f.Instructions()
	for i := range instructions {
		l.Rows = append(l.Rows, s.row(&instructions[i], sources))
	}
	l.Err = err
	return l
}

func (s Side) row(in *Instruction, sources Sources) Row {
	return Row{Now: in, CostNow: s.perCall(in.Cost), Line: in.Line, Source: sources.Text(in.Line.File, in.Line.Number)}
}

func (s Side) baselineRow(in *Instruction, object string, sources Sources) Row {
	row := Row{Was: in, CostWas: s.perCall(in.Cost), Line: in.Line}
	if sources.Map != nil && symbols.InProject(in.Line.File, object) {
		file, number, kept := sources.Map(in.Line.File, in.Line.Number)
		if !kept {
			row.Removed, row.Source = true, sources.Removed(in.Line.File, in.Line.Number)
			return row
		}
		row.Line.File, row.Line.Number = file, number
	}
	row.Source = sources.Text(row.Line.File, row.Line.Number)
	return row
}

// A pair is one function in two builds. Either may be nil.
type pair struct {
	was, now *Function
	change   float64
}

// pairs returns the functions whose cost changed, the largest change first.
func pairs(was, now Side) (changed []pair) {
	unpaired := slices.Clone(was.Functions)
	for _, f := range now.Functions {
		p := pair{now: f, change: now.perCall(f.Cost)}
		i := slices.IndexFunc(unpaired, func(old *Function) bool { return old.Name == f.Name })
		// A function has its file in its name only on a side where a namesake ran.
		if file, bare := symbols.SplitNamesake(f.Name); i < 0 {
			i = slices.IndexFunc(unpaired, func(old *Function) bool {
				oldFile, oldBare := symbols.SplitNamesake(old.Name)
				return oldBare == bare && (oldFile == "" || file == "") && old.home() == f.home()
			})
		}
		if i >= 0 {
			p.was, p.change = unpaired[i], p.change-was.perCall(unpaired[i].Cost)
			unpaired = slices.Delete(unpaired, i, i+1)
		}
		changed = append(changed, p)
	}
	for _, f := range unpaired {
		changed = append(changed, pair{was: f, change: -was.perCall(f.Cost)})
	}
	slices.SortStableFunc(changed, func(a, b pair) int { return cmp.Compare(math.Abs(b.change), math.Abs(a.change)) })
	return slices.DeleteFunc(changed, func(p pair) bool { return p.change == 0 })
}

// home returns the file in which a function starts.
func (f *Function) home() string {
	frames := f.at[slices.Min(slices.Collect(maps.Keys(f.at)))].frames
	if len(frames) == 0 {
		return ""
	}
	return frames[len(frames)-1].Function.Filename
}

// Compare returns listings of the functions whose cost changed most, so many at most.
func Compare(was, now Side, most int, sources Sources) (listings []Listing) {
	changed := pairs(was, now)
	for _, p := range changed[:min(len(changed), most)] {
		if math.Abs(p.change) >= math.Abs(changed[0].change)/10 {
			listings = append(listings, compare(was, now, p, sources))
		}
	}
	return listings
}

func compare(was, now Side, p pair, sources Sources) Listing {
	var l Listing
	if p.now != nil {
		l = now.List(p.now, sources)
	} else {
		l = Listing{Name: p.was.Name, Object: p.was.Object}
	}
	l.Compared = true
	if p.was == nil {
		return l
	}
	l.Was = was.perCall(p.was.Cost)
	instructions, err := p.was.Instructions()
	if err != nil {
		l.Err = cmp.Or(l.Err, fmt.Errorf("on the other side, %w", err))
	}
	if l.Err != nil {
		l.Rows = nil
		return l
	}
	var before []Row
	for i := range instructions {
		before = append(before, was.baselineRow(&instructions[i], p.was.Object, sources))
	}
	l.Rows = align(before, l.Rows)
	return l
}

// Sum returns the cost of the instructions of some kind.
func (l Listing) Sum(kind func(*Instruction) bool) (was, now float64) {
	for _, row := range l.Rows {
		if row.Was != nil && kind(row.Was) {
			was += row.CostWas
		}
		if row.Now != nil && kind(row.Now) {
			now += row.CostNow
		}
	}
	return was, now
}

// Abridged returns the listing with the long stretches marked Minor that are far
// from its heaviest rows: those with most of the cost, or of its change.
func (l Listing) Abridged() Listing {
	const (
		shortListing = 60
		shortStretch = 8
		context      = 3
		heavyShare   = 0.8
	)
	if len(l.Rows) <= shortListing {
		return l
	}
	weight := func(row Row) float64 { return math.Abs(row.CostNow - row.CostWas) }
	var weights []float64
	var whole, sum, least float64
	for _, row := range l.Rows {
		weights, whole = append(weights, weight(row)), whole+weight(row)
	}
	slices.Sort(weights)
	for _, w := range slices.Backward(weights) {
		if sum < heavyShare*whole {
			sum, least = sum+w, w
		}
	}
	l.Rows = slices.Clone(l.Rows)
	first := 0 // of the rows that are far from any heavy one before them
	mark := func(end int) {
		for i := first; i < end && end-first >= shortStretch; i++ {
			l.Rows[i].Minor = true
		}
	}
	for i, row := range l.Rows {
		if weight(row) >= least {
			mark(i - context)
			first = i + context + 1
		}
	}
	mark(len(l.Rows))
	return l
}
