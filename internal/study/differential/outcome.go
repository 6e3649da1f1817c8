// Package differential finds out whether two builds give the same output: line
// by line from a harness, or case by case from a worker.
package differential

import "github.com/attrib/attrib/internal/judge/agree"

// These keep an Outcome small, however long the outputs are.
const (
	maxShown      = 10
	maxOperations = 10_000
)

// An Outcome is what a comparison found.
type Outcome struct {
	Reference  string       `json:"reference"`
	Unit       string       `json:"unit"`                 // "line" or "result"
	Incomplete bool         `json:"incomplete,omitempty"` // something failed, or the run was interrupted
	Compared   int          `json:"compared"`
	Differing  int          `json:"differing"`
	Operations []*Operation `json:"operations"` // in the order first seen
	First      []Difference `json:"first"`      // the first few
	Notes      []string     `json:"notes,omitempty"`
	Errors     []string     `json:"errors,omitempty"` // what could not be compared

	byName map[[2]string]*Operation
}

// An Operation counts the lines or results of one name.
type Operation struct {
	Section   string `json:"section,omitempty"` // or the backend
	Name      string `json:"name"`
	Compared  int    `json:"compared"`
	Differing int    `json:"differing"`
}

// A Difference is one line or result on both sides. A side that has ended is nil.
type Difference struct {
	Section string  `json:"section,omitempty"`
	Where   string  `json:"where"`
	Was     *string `json:"was"`
	Now     *string `json:"now"`
}

// Count records one comparison, and reports whether it is a difference to show.
// Three of each operation are, so that one operation cannot hide the others.
func (o *Outcome) Count(section, name string, differs bool) (show bool) {
	op := o.byName[[2]string{section, name}]
	if op == nil && len(o.byName) >= maxOperations {
		name = "(others)"
		op = o.byName[[2]string{section, name}]
	}
	if op == nil {
		if o.byName == nil {
			o.byName = map[[2]string]*Operation{}
		}
		op = &Operation{Section: section, Name: name}
		o.byName[[2]string{section, name}] = op
		o.Operations = append(o.Operations, op)
	}
	o.Compared++
	op.Compared++
	if differs {
		o.Differing++
		op.Differing++
	}
	return differs && op.Differing <= 3 && len(o.First) < maxShown
}

// Show keeps a difference, cut to the part that differs. One side may be nil.
func (o *Outcome) Show(section, where string, was, now *string) {
	switch {
	case was != nil && now != nil:
		*was, *now = agree.Excerpts(*was, *now)
	case was != nil:
		*was, _ = agree.Excerpts(*was, "")
	default:
		*now, _ = agree.Excerpts(*now, "")
	}
	o.First = append(o.First, Difference{section, where, was, now})
}
