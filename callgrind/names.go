package callgrind

import (
	"fmt"
	"hash/maphash"
	"unicode/utf8"

	"golang.org/x/text/encoding/charmap"
)

var seed = maphash.MakeSeed()

type name struct {
	text     string
	function *Function // the first that had this name
}

// A table resolves the names of one kind. Equal names share one entry, so a
// file that defines them anew in each part takes no more memory.
type table struct {
	dense []*name // by id, for ids that are not far above the number of names
	byID  map[uint64]*name
	// A file has a name for each caller context. A map of them takes three
	// cache misses where these open slots take one.
	slots []slot
	count int
}

type slot struct {
	hash uint64
	name *name
}

// lookup resolves "(id) text", "(id)" or "text". An id that was never defined
// is an error about a name of that kind, or with no kind an empty name.
func (t *table) lookup(value []byte, kind string, mayBeEmpty bool) (*name, error) {
	if t.byID == nil {
		t.byID, t.slots = map[uint64]*name{}, make([]slot, 64)
	}
	if len(value) == 0 || value[0] != '(' {
		return t.intern(value), nil
	}
	id, end, ok := number(value, 1)
	if !ok || end == len(value) || value[end] != ')' {
		return t.intern(value), nil
	}
	if rest := trim(value[end+1:]); len(rest) > 0 {
		return t.define(id, rest), nil
	}
	if id < uint64(len(t.dense)) && t.dense[id] != nil {
		return t.dense[id], nil
	}
	if n := t.byID[id]; n != nil {
		return n, nil
	}
	if kind != "" && !mayBeEmpty {
		return nil, fmt.Errorf("damaged: %s (%d) is used but was never named", kind, id)
	}
	return t.define(id, nil), nil
}

func (t *table) define(id uint64, text []byte) *name {
	n := t.intern(text)
	// A small dump of a large program has few names, with ids all over the range.
	if size := uint64(len(t.dense)); id >= size && id < 256*uint64(t.count) && t.count > 256 {
		t.dense = append(t.dense, make([]*name, max(id+1-size, size/2))...)
	}
	if id < uint64(len(t.dense)) {
		t.dense[id] = n
	} else {
		t.byID[id] = n
	}
	return n
}

func (t *table) intern(b []byte) *name {
	if !utf8.Valid(b) {
		b = []byte(text(b))
	}
	hash := maphash.Bytes(seed, b)
	s := t.find(hash, b)
	if s.name != nil {
		return s.name
	}
	n := &name{text: string(b)}
	*s = slot{hash, n}
	if t.count++; 2*t.count > len(t.slots) {
		old := t.slots
		t.slots = make([]slot, 2*len(old))
		for _, s := range old {
			if s.name != nil {
				*t.find(s.hash, nil) = s
			}
		}
	}
	return n
}

// find returns the slot that holds text, or else the free one where it belongs.
func (t *table) find(hash uint64, text []byte) *slot {
	for i := hash; ; i++ {
		s := &t.slots[i&uint64(len(t.slots)-1)]
		if s.name == nil || s.hash == hash && s.name.text == string(text) {
			return s
		}
	}
}

// text returns b as UTF-8. Xdebug copies names from Latin-1 sources as they are.
func text(b []byte) string {
	if !utf8.Valid(b) {
		b, _ = charmap.ISO8859_1.NewDecoder().Bytes(b)
	}
	return string(b)
}
