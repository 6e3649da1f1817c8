package profiles

import (
	"bufio"
	"encoding/binary"
	"io"

	"github.com/google/pprof/profile"
)

// An encoder writes profile.proto a sample at a time, and the tables last.
// pprof's own writer needs every sample in memory, several times over.
type encoder struct {
	w       *bufio.Writer
	strings []string
	indexes map[string]uint64
	labels  message // of the samples that follow

	outer, inner, packed message
}

// A message is an encoded protocol buffer.
type message []byte

func (m message) number(field int, v uint64) message {
	return binary.AppendUvarint(append(m, byte(field<<3)), v)
}

func (m message) bytes(field int, b []byte) message {
	return append(binary.AppendUvarint(append(m, byte(field<<3|2)), uint64(len(b))), b...)
}

func newEncoder(w io.Writer) *encoder {
	return &encoder{w: bufio.NewWriterSize(w, 64<<10), strings: []string{""}, indexes: map[string]uint64{"": 0}}
}

func (e *encoder) index(s string) uint64 {
	i, ok := e.indexes[s]
	if !ok {
		i = uint64(len(e.strings))
		e.indexes[s], e.strings = i, append(e.strings, s)
	}
	return i
}

// field writes one field of the profile. The writer keeps its error for finish.
func (e *encoder) field(field int, m message) {
	e.outer = e.outer[:0].bytes(field, m)
	_, _ = e.w.Write(e.outer)
}

func (e *encoder) label(l labels) {
	e.labels = nil
	if l.file != "" {
		e.labels = e.labels.bytes(3, message(nil).number(1, e.index("file")).number(2, e.index(l.file)))
	}
	// -tagfocus=part=2 matches only a numeric label.
	for _, n := range []struct {
		key   string
		value uint64
	}{{"part", l.part}, {"pid", l.pid}, {"thread", l.thread}} {
		if n.value != 0 {
			e.labels = e.labels.bytes(3, message(nil).number(1, e.index(n.key)).number(3, n.value))
		}
	}
}

func (e *encoder) sample(stack []uint64, values []int64) {
	packed := e.packed[:0]
	for _, id := range stack {
		packed = binary.AppendUvarint(packed, id)
	}
	ids := len(packed)
	for _, v := range values {
		packed = binary.AppendUvarint(packed, uint64(v))
	}
	e.packed, e.inner = packed, append(e.inner[:0].bytes(1, packed[:ids]).bytes(2, packed[ids:]), e.labels...)
	e.field(2, e.inner)
}

// finish writes what a calltree.Builder puts in its tables, and the comments.
func (e *encoder) finish(p *profile.Profile) error {
	valueType := func(t *profile.ValueType) message {
		return e.inner[:0].number(1, e.index(t.Type)).number(2, e.index(t.Unit))
	}
	for _, t := range p.SampleType {
		e.field(1, valueType(t))
	}
	for _, m := range p.Mapping {
		e.field(3, e.inner[:0].number(1, m.ID).number(5, e.index(m.File)).number(7, 1).number(8, 1).number(9, 1).number(10, 1))
	}
	for _, l := range p.Location {
		e.inner = e.inner[:0].number(1, l.ID).number(2, l.Mapping.ID)
		for _, line := range l.Line {
			e.packed = e.packed[:0].number(1, line.Function.ID).number(2, uint64(line.Line))
			e.inner = e.inner.bytes(4, e.packed)
		}
		e.field(4, e.inner)
	}
	for _, f := range p.Function {
		e.field(5, e.inner[:0].number(1, f.ID).number(2, e.index(f.Name)).number(4, e.index(f.Filename)))
	}
	e.field(11, valueType(p.PeriodType))
	rest := message(nil).number(12, uint64(p.Period)).number(14, e.index(p.DefaultSampleType))
	for _, comment := range p.Comments {
		rest = rest.number(13, e.index(comment))
	}
	_, _ = e.w.Write(rest)
	for _, s := range e.strings {
		e.field(6, message(s))
	}
	return e.w.Flush()
}
