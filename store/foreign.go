package store

import (
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"maps"
	"math"
	"regexp"
	"slices"
	"strconv"
	"strings"
)

// present notes that a key is there, and copies nothing of its value.
type present bool

func (p *present) UnmarshalJSON([]byte) error {
	*p = true
	return nil
}

// A signature holds the keys by which the tools' JSON documents are told apart.
type signature struct {
	Cases, Context, Benchmarks, Results present

	MachineInfo present         `json:"machine_info"`
	Version     json.RawMessage `json:"version"`
}

// reader returns the reader of another tool's document, or nil.
func (s signature) reader() func([]byte) (*Run, error) {
	switch {
	case bool(s.Cases):
		return nil
	case bool(s.Benchmarks && s.MachineInfo):
		return parsePytestBenchmark
	case bool(s.Benchmarks && s.Context):
		return parseGoogleBenchmark
	case bool(s.Results) && s.Version == nil:
		return parseHyperfine
	}
	return nil
}

var stringOrNonFinite = regexp.MustCompile(`"(?:[^"\\]|\\.)*"|-?(?:NaN|Infinity)`)

// nonFiniteAsNull makes JSON of what C++ and Python write for a number that is not finite.
func nonFiniteAsNull(data []byte) []byte {
	return stringOrNonFinite.ReplaceAllFunc(data, func(token []byte) []byte {
		if token[0] == '"' {
			return token
		}
		return []byte("null")
	})
}

// usable reports whether a figure is finite, and small enough to stay so in sums.
func usable(value float64) bool { return math.Abs(value) < 1e290 }

// usableUnits returns the sorted units whose values are all usable, and warns of the rest.
func (r *Run) usableUnits(id string, values map[string][]float64) []string {
	return slices.DeleteFunc(slices.Sorted(maps.Keys(values)), func(unit string) bool {
		spoilt := slices.ContainsFunc(values[unit], func(v float64) bool { return !usable(v) })
		start := unit + " is left out where it is not a finite number"
		if spoilt && !slices.ContainsFunc(r.Warnings, func(w string) bool { return strings.HasPrefix(w, start) }) {
			r.warn("%s, as in %s", start, id)
		}
		return spoilt
	})
}

// setTimes stores samples that come in units of so many nanoseconds.
func (c *Case) setTimes(times []*float64, nanos float64) (problem string) {
	for _, t := range times {
		if t == nil || !usable(*t*nanos) {
			return "holds a time that is not a finite number"
		}
		c.Samples = append(c.Samples, *t*nanos)
	}
	return ""
}

// setFacts enters those facts in the header that are known.
func (r *Run) setFacts(facts map[string]string) {
	for name, fact := range facts {
		if fact == "" {
			continue
		}
		if r.Header == nil {
			r.Header = map[string]any{}
		}
		r.Header[name] = fact
	}
}

// machineKey hashes what another tool says of its machine, if it says anything.
func machineKey(description string) string {
	if description == "" {
		return ""
	}
	sum := sha256.Sum256([]byte(description))
	return fmt.Sprintf("%x", sum[:8])
}

// sameMachine reports whether two runs may be from one machine. Other tools name
// only the processor, so their key is held against the other run's processor.
func sameMachine(a, b *Run) bool {
	byProcessor := func(r *Run) string {
		cpu, _ := r.Header["cpu"].(string)
		return machineKey(cpu)
	}
	return a.Machine == "" || b.Machine == "" || a.Machine == b.Machine || a.Machine == byProcessor(b) || b.Machine == byProcessor(a)
}

// numberRepeats labels the second and later cases of one key, which other tools allow.
func numberRepeats(cases []Case) {
	seen := map[string]int{}
	for i := range cases {
		c := &cases[i]
		key := c.Key()
		seen[key]++
		if seen[key] > 1 {
			c.Labels = withLabel(c.Labels, "repeat", strconv.Itoa(seen[key]))
		}
	}
}
