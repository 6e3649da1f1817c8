// Package agree decides whether two workers' results are the same result.
// Numbers compare by value, whatever their spelling, and balls agree when they
// overlap.
package agree

import (
	"bytes"
	"encoding/json"
	"fmt"
	"maps"
	"math/big"
	"slices"
)

// A Difference is the first place at which two results part.
type Difference struct {
	Path   string // such as "list[3].real"; empty for the whole result
	Reason string
	A, B   string // what each result has there
}

// An Outcome is what comparing two results found.
type Outcome struct {
	Difference *Difference // nil if they agree
	// RadiusRatio is a's radius over b's. Where there are several balls, it is
	// the ratio farthest from 1. It is 0 if no two balls both have a radius.
	RadiusRatio float64
}

// A Result is a worker's answer to check, read and found well formed.
type Result struct{ value any }

// Parse reads the JSON of a result.
func Parse(data []byte) (Result, error) {
	decoder := json.NewDecoder(bytes.NewReader(data))
	decoder.UseNumber()
	var raw any
	if err := decoder.Decode(&raw); err != nil {
		return Result{}, fmt.Errorf("the result is not JSON: %w", err)
	}
	value, err := read(raw)
	return Result{value}, err
}

// Compare compares two results. A ball agrees with any ball that it overlaps,
// and with any number that it contains.
func Compare(a, b Result) Outcome {
	c := comparer{overlap: true}
	return Outcome{Difference: c.compare("", a.value, b.value), RadiusRatio: c.ratio}
}

// Identical is Compare for two builds of the same code: their balls must have
// the same midpoint and radius.
func Identical(a, b Result) *Difference {
	return new(comparer).compare("", a.value, b.value)
}

type comparer struct {
	overlap bool
	ratio   float64
}

func (c *comparer) compare(path string, a, b any) *Difference {
	reason := "the results are of different kinds"
	switch x := a.(type) {
	case number:
		if y, ok := b.(number); ok {
			reason = c.numbers(x, y)
		}
	case text:
		if y, ok := b.(text); ok {
			reason = unless(x.same(y), "the texts differ")
		}
	case []any:
		if y, ok := b.([]any); ok {
			return c.lists(path, x, y)
		}
	case map[string]any:
		if y, ok := b.(map[string]any); ok {
			return c.objects(path, x, y)
		}
	default:
		reason = unless(a == b, "the values differ")
	}
	if reason == "" {
		return nil
	}
	return &Difference{Path: path, Reason: reason, A: spell(a), B: spell(b)}
}

func unless(ok bool, reason string) string {
	if ok {
		return ""
	}
	return reason
}

func (c *comparer) lists(path string, a, b []any) *Difference {
	if len(a) != len(b) {
		return &Difference{path, "the lists differ in length", fmt.Sprint(len(a), " elements"), fmt.Sprint(len(b), " elements")}
	}
	for i := range a {
		if d := c.compare(fmt.Sprintf("%s[%d]", path, i), a[i], b[i]); d != nil {
			return d
		}
	}
	return nil
}

func (c *comparer) objects(path string, a, b map[string]any) *Difference {
	keys := slices.Sorted(maps.Keys(a))
	if !slices.Equal(keys, slices.Sorted(maps.Keys(b))) {
		return &Difference{path, "the results have different keys", spell(a), spell(b)}
	}
	if path != "" {
		path += "."
	}
	for _, key := range keys {
		if d := c.compare(path+key, a[key], b[key]); d != nil {
			return d
		}
	}
	return nil
}

func (c *comparer) numbers(a, b number) string {
	switch {
	case c.overlap && (a.unbounded || b.unbounded):
		return ""
	case a.mid == nil || b.mid == nil:
		return unless(a.special == b.special, "the values differ")
	case a.zeroSign*b.zeroSign < 0:
		return "the zeros differ in sign"
	case a.rad.Sign() == 0 && b.rad.Sign() == 0:
		return unless(a.mid.Cmp(b.mid) == 0, "the values differ")
	case !c.overlap:
		return unless(a.mid.Cmp(b.mid) == 0 && a.rad.Cmp(b.rad) == 0, "the balls differ")
	}
	if a.rad.Sign() > 0 && b.rad.Sign() > 0 {
		ratio, _ := new(big.Rat).Quo(a.rad, b.rad).Float64()
		// JSON has no infinity, and 0 means that there is no ratio.
		ratio = min(max(ratio, 1e-300), 1e300)
		if c.ratio == 0 || max(ratio, 1/ratio) > max(c.ratio, 1/c.ratio) {
			c.ratio = ratio
		}
	}
	gap := new(big.Rat).Sub(a.mid, b.mid)
	return unless(gap.Abs(gap).Cmp(new(big.Rat).Add(a.rad, b.rad)) <= 0, "the balls do not overlap")
}

// spell writes a value for a message.
func spell(value any) string {
	if n, ok := value.(number); ok {
		return n.spelling
	}
	var out bytes.Buffer
	encoder := json.NewEncoder(&out)
	encoder.SetEscapeHTML(false)
	_ = encoder.Encode(value) // it came from JSON
	return string(bytes.TrimSpace(out.Bytes()))
}
