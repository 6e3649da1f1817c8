// Package saved reads a saved run together with the answer that bisect or
// growth put at the start of its document, for which store.Run has no place.
package saved

import (
	"bytes"
	"encoding/json"
	"fmt"
	"io"
	"slices"

	"github.com/attrib/attrib/internal/host/files"
	"github.com/attrib/attrib/internal/study/growth"
	"github.com/attrib/attrib/store"
)

// largest is the size of the largest run that store.Read takes.
const largest = 1 << 30

// A Document is all that a saved file holds.
type Document struct {
	Run       *store.Run
	Series    []*growth.Series // the answer of growth
	Bisection *Bisection       // the answer of bisect, or nil

	text []byte // nil for another tool's format
}

// A Bisection is the commit that bisect found. Commits are named by their hashes.
type Bisection struct {
	Commit, Subject string
	Good, Bad       string
	Limit, Metric   string
	Merge           string
	Crept           bool
	RoseAgain       bool `json:"rose_again"`
	Suspects        []string
	Layout          []string
	Steps           []struct {
		Hash, Verdict, Reason string
		Count                 float64
		Spread                float64 `json:"count_spread"`
	}
}

// Read reads whatever store.Read does.
func Read(r io.Reader) (*Document, error) {
	text, err := files.ReadTextUpTo(r, largest)
	if err != nil {
		return nil, err
	}
	run, err := store.Read(bytes.NewReader(text))
	if err != nil {
		return nil, err
	}
	d := &Document{Run: run}
	var keys struct{ Version, Cases, Series, Good json.RawMessage }
	if isJSON := json.Unmarshal(text, &keys) == nil; !isJSON || keys.Version == nil || keys.Cases == nil {
		return d, nil
	}
	d.text = text
	for i := range run.Comparisons {
		addStacks(&run.Comparisons[i])
	}
	if keys.Good != nil {
		if err := json.Unmarshal(text, &d.Bisection); err != nil {
			return nil, fmt.Errorf("the answer of bisect is damaged: %w", err)
		}
	}
	if keys.Series != nil {
		if err := json.Unmarshal(keys.Series, &d.Series); err != nil {
			return nil, fmt.Errorf("the answer of growth is damaged: %w", err)
		}
	}
	if i := slices.IndexFunc(d.Series, damaged); i >= 0 {
		return nil, fmt.Errorf("the answer of growth is damaged: series %d lacks points or exponents", i+1)
	}
	return d, nil
}

// damaged reports whether a series lacks something that growth always writes.
func damaged(s *growth.Series) bool {
	if s == nil || len(s.Points) < 2 || s.Points[len(s.Points)-1].Exponent == nil {
		return true
	}
	return s.Was != nil && (damaged(s.Was) || len(s.Was.Points) != len(s.Points))
}

// WriteJSON writes the run document. One of attrib's own is written as it was
// read, so that it keeps the keys that this version does not know.
func (d *Document) WriteJSON(w io.Writer) error {
	if d.text == nil {
		return store.Write(w, d.Run)
	}
	_, err := w.Write(d.text)
	return err
}
