package profiles

import (
	"github.com/google/pprof/profile"

	"github.com/attrib/attrib/callgrind"
	"github.com/attrib/attrib/internal/trace/calltree"
	"github.com/attrib/attrib/internal/trace/symbols"
)

// Addressed is Profile for a reader of single instructions. Of a Callgrind file
// it keeps each address, but only self costs.
func (in *Input) Addressed() (*profile.Profile, error) {
	if in.IsPprof() {
		return in.Profile()
	}
	r := callgrind.NewReader(in)
	var sum calltree.Tree
	err := calltree.ReadParts(r, nil, func(_ *callgrind.Part, t *calltree.Tree, _ bool) error {
		if sum.Events != nil {
			if err := SameEvents(sum.Events, t.Events, in.Name); err != nil {
				return err
			}
		}
		for _, c := range t.Contexts {
			c.Stack, c.Calls, c.Cut = c.Stack[:1], nil, false
		}
		sum.Add(t, 1)
		return nil
	})
	if err != nil {
		return nil, Located(in.Name, err)
	}
	p := sum.Profile(calltree.Options{Symbols: &symbols.Cache{}, Foreign: true, Addresses: true})
	if r.CutShort() {
		p.Comments = append(p.Comments, CutShort(in.Name))
	}
	return p, nil
}
