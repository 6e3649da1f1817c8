package annotate

import (
	"errors"
	"io"
	"math"
	"slices"
	"strings"

	"github.com/attrib/attrib/callgrind"
	"github.com/attrib/attrib/internal/trace/calltree"
	"github.com/attrib/attrib/internal/trace/profiles"
)

// A block is the sum of a function's records as the file identifies it, with
// outermost calls apart from recursive ones.
type block struct {
	blockKey
	self       []int64
	hasRecords bool
	files      []string
	function   *Function
}

type blockKey struct {
	identity
	recursive bool
}

type identity struct{ Name, File, Object string }

// A blockCall is the sum of the calls between two blocks from one line.
type blockCall struct {
	blockCallKey
	count int64
	costs []int64
}

type blockCallKey struct {
	caller, callee *block
	line           *sourceLine
}

// A gatherer sums records. Its memory follows the number of functions and
// lines, and not that of contexts and instructions.
type gatherer struct {
	*Costs
	first      *callgrind.Part
	valgrind   bool
	byFunction []*block
	byKey      map[blockKey]*block
	blocks     []*block
	byCall     map[blockCallKey]*blockCall
	calls      []*blockCall
}

func fromCallgrind(in *profiles.Input) (*Costs, error) {
	g := gatherer{
		Costs: &Costs{Name: in.Name, files: map[string]sourceFile{}},
		byKey: map[blockKey]*block{}, byCall: map[blockCallKey]*blockCall{},
	}
	r := callgrind.NewReader(in)
	r.Addresses = func(string) bool { return false }
	if err := g.read(r); err != nil {
		return nil, profiles.Located(in.Name, err)
	}
	if r.CutShort() {
		g.Warnings = append(g.Warnings, profiles.CutShort(in.Name))
	}
	if err := g.derive(); err != nil {
		return nil, profiles.Located(in.Name, err)
	}
	g.join()
	return g.Costs, nil
}

func (g *gatherer) begin(part *callgrind.Part) {
	g.first, g.Command, g.Events = part, part.Command, slices.Clone(part.Events)
	g.valgrind = strings.HasPrefix(part.Creator, "callgrind")
	for _, d := range part.Derived {
		g.Events = append(g.Events, d.Name)
	}
}

func (g *gatherer) read(r *callgrind.Reader) error {
	var (
		rec      callgrind.Record
		part     *callgrind.Part
		function *callgrind.Function
		b        *block
		file     string
		number   int
		line     *sourceLine
		columns  []int // where the part's events go, if not in their own order
		ordered  []int64
	)
	for {
		if err := r.Read(&rec); err != nil {
			if !errors.Is(err, io.EOF) {
				return err
			}
			if g.first == nil {
				g.begin(r.Part())
			}
			return nil
		}
		if rec.Part != part {
			if part, columns = rec.Part, nil; g.first == nil {
				g.begin(part)
			}
			if err := profiles.SameEvents(g.first.Events, part.Events, g.Name); err != nil {
				return err
			}
			if !slices.Equal(g.first.Events, part.Events) {
				for _, event := range g.first.Events {
					columns = append(columns, slices.Index(part.Events, event))
				}
			}
		}
		costs := rec.Costs
		if columns != nil {
			ordered = ordered[:0]
			for _, column := range columns {
				ordered = append(ordered, rec.Costs[column])
			}
			costs = ordered
		}
		if rec.Function != function || rec.File != file || rec.Line != number {
			if rec.Function != function || rec.File != file {
				function, b = rec.Function, g.block(rec.Function)
				if b.hasRecords = true; !slices.Contains(b.files, rec.File) {
					b.files = append(b.files, rec.File)
				}
			}
			file, number, line = rec.File, rec.Line, nil
			if known(file) != "" {
				line = g.line(file, number)
			}
		}
		if rec.Callee == nil {
			add(b.self, costs)
			if line != nil {
				add(line.self, costs)
			}
			continue
		}
		key := blockCallKey{b, g.block(rec.Callee), line}
		call := g.byCall[key]
		if call == nil {
			call = &blockCall{blockCallKey: key, costs: g.zeros()}
			g.byCall[key], g.calls = call, append(g.calls, call)
		}
		call.count += rec.Calls
		add(call.costs, costs)
	}
}

func known(name string) string {
	if name == "???" {
		return ""
	}
	return name
}

func (g *gatherer) block(f *callgrind.Function) *block {
	for f.Index >= len(g.byFunction) {
		g.byFunction = append(g.byFunction, nil)
	}
	b := g.byFunction[f.Index]
	if b != nil {
		return b
	}
	key := blockKey{identity: identity{f.Name, f.File, f.Object}}
	if g.valgrind {
		key.Name, key.recursive = calltree.Leaf(f.Name)
	}
	if b = g.byKey[key]; b == nil {
		b = &block{blockKey: key, self: g.zeros()}
		g.byKey[key], g.blocks = b, append(g.blocks, b)
	}
	g.byFunction[f.Index] = b
	return b
}

func (g *gatherer) derive() error {
	recorded := len(g.first.Events)
	magnitudes := make([]float64, recorded)
	for _, b := range g.blocks {
		for e, v := range b.self[:recorded] {
			magnitudes[e] += math.Abs(float64(v))
		}
	}
	for i, d := range g.first.Derived {
		if err := profiles.Fits(d, magnitudes); err != nil {
			return err
		}
		fill := func(costs []int64) {
			for e, factor := range d.Factors {
				costs[recorded+i] += factor * costs[e]
			}
		}
		for _, b := range g.blocks {
			fill(b.self)
		}
		for _, call := range g.calls {
			fill(call.costs)
		}
		for _, lines := range g.files {
			for _, line := range lines {
				fill(line.self)
			}
		}
	}
	return nil
}
