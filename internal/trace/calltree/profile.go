package calltree

import (
	"cmp"
	"encoding/binary"
	"slices"

	"github.com/google/pprof/profile"

	"github.com/attrib/attrib/internal/trace/symbols"
)

// Options say how a tree becomes a profile.
type Options struct {
	// Symbols supplies inlined frames. If it is nil, there are none.
	Symbols *symbols.Cache
	// Path, if not nil, maps each source path.
	Path func(string) string
	// Foreign is for a file that attrib did not make. Callers that its contexts
	// lack are estimated, names stay as written unless they are mangled, and an
	// object is believed only where it agrees with the file.
	Foreign bool
	// Addresses gives each instruction a location of its own, and names objects by
	// their whole paths, so that the profile can be disassembled. It needs Symbols.
	Addresses bool
}

// Profile returns the tree as a profile with a sample type for each event.
// Equal trees give equal bytes. Where a caller has several call sites, a
// context's cost is shared among them by their inclusive costs.
func (t *Tree) Profile(opts Options) *profile.Profile {
	// Valgrind's order depends on what else the process ran.
	t = &Tree{Events: t.Events, Contexts: slices.Clone(t.Contexts)}
	slices.SortFunc(t.Contexts, func(a, b *Context) int {
		return cmp.Or(slices.Compare(a.Stack, b.Stack), cmp.Compare(a.File, b.File), cmp.Compare(a.Object, b.Object))
	})
	b := NewBuilder(t.Events, opts)
	if opts.Addresses {
		b.locations.unaddressed = t.cheapest()
	}
	p := b.Tables()
	seen := map[string]*profile.Sample{}
	var key []byte
	b.Samples(t, func(stack []uint64, values []int64) {
		key = key[:0]
		for _, id := range stack {
			key = binary.AppendUvarint(key, id)
		}
		if s := seen[string(key)]; s != nil {
			add(s.Value, values)
			return
		}
		s := &profile.Sample{Value: slices.Clone(values), Location: make([]*profile.Location, len(stack))}
		for i, id := range stack {
			s.Location[i] = p.Location[id-1]
		}
		seen[string(key)], p.Sample = s, append(p.Sample, s)
	})
	b.TellApart()
	return p
}

// A Builder turns trees into samples that share one set of tables.
type Builder struct {
	locations *locations
	// Estimated is set once a stack has a caller that no context gave.
	Estimated bool
}

// NewBuilder returns a Builder of a profile with these events.
func NewBuilder(events []string, opts Options) *Builder {
	p := &profile.Profile{PeriodType: &profile.ValueType{}, Period: 1}
	for _, event := range events {
		p.SampleType = append(p.SampleType, &profile.ValueType{Type: event, Unit: "count"})
	}
	if len(events) > 0 {
		p.DefaultSampleType, p.PeriodType = events[0], &profile.ValueType{Type: events[0], Unit: "count"}
	}
	return &Builder{locations: newLocations(p, opts)}
}

// Tables returns the profile without samples. The location with id i is at index i-1.
func (b *Builder) Tables() *profile.Profile { return b.locations.p }
