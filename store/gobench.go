package store

import (
	"bufio"
	"bytes"
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"golang.org/x/perf/benchfmt"

	"github.com/attrib/attrib/internal/judge/stats"
)

var (
	benchmarkLine = regexp.MustCompile(`(?m)^Benchmark\S*[ \t]+\d+[ \t]`)
	failureLine   = regexp.MustCompile(`(?m)^(FAIL\b|panic: )`)
	procsSuffix   = regexp.MustCompile(`-\d+$`)
)

// A goCase gathers the lines that have one name and one configuration.
type goCase struct {
	Case
	values map[string][]float64 // by unit, but for the times
}

// parseGoBench reads the output of go test -bench. Each line is one sample.
func parseGoBench(data []byte) (*Run, error) {
	run := &Run{Header: map[string]any{}, Incomplete: failureLine.Match(data)}
	reader := benchfmt.NewReader(bytes.NewReader(run.withoutLongLines(data)), "text")
	var cases []*goCase
	index := map[string]*goCase{}
	for reader.Scan() {
		switch r := reader.Result().(type) {
		case *benchfmt.SyntaxError:
			run.warn("line %d of the benchmark text is skipped: %s", r.Line, r.Msg)
		case *benchfmt.Result:
			config := goConfig(r)
			key := fmt.Sprintf("%q %q", r.Name, config)
			if index[key] == nil {
				index[key] = newGoCase(string(r.Name), config)
				cases = append(cases, index[key])
			}
			if err := index[key].add(r); err != nil {
				return nil, &CaseError{slices.Index(cases, index[key]) + 1, index[key].ID, "samples", err.Error()}
			}
		}
	}
	if err := reader.Err(); err != nil {
		return nil, fmt.Errorf("%w: %w", ErrNotRun, err)
	}
	if len(cases) == 0 {
		return nil, fmt.Errorf("%w: no benchmark line has a value and a unit", ErrNotRun)
	}
	first := cases[0].Config
	run.setFacts(map[string]string{"goos": first["goos"], "arch": first["goarch"], "cpu": first["cpu"]})
	run.Machine = machineKey(first["cpu"])

	// go test ends each name with GOMAXPROCS. Unless it varies, it is a fact of the run.
	procs := procsSuffix.FindString(cases[0].ID)
	if slices.ContainsFunc(cases, func(c *goCase) bool { return !strings.HasSuffix(c.ID, procs) }) {
		procs = ""
	}
	run.setFacts(map[string]string{"cores": strings.TrimPrefix(procs, "-")})
	for _, c := range cases {
		c.dropProcs(procs)
		run.addGoValues(c, reader.Units())
		if len(c.Samples)+len(c.Counts)+len(c.Units) > 0 {
			run.Cases = append(run.Cases, c.Case)
		}
	}
	labelNamesakes(run.Cases, func(string) bool { return true })
	return run, nil
}

// withoutLongLines blanks the lines at which benchfmt would give up the whole text.
func (r *Run) withoutLongLines(data []byte) []byte {
	isLong := func(line []byte) bool { return len(line) >= bufio.MaxScanTokenSize }
	kept := make([]byte, 0, len(data))
	number := 0
	for line := range bytes.Lines(data) {
		number++
		if isLong(line) && bytes.HasPrefix(line, []byte("Benchmark")) {
			r.warn("line %d of the benchmark text is skipped: it is longer than 64 KiB", number)
		}
		if isLong(line) {
			line = []byte("\n")
		}
		kept = append(kept, line...)
	}
	return kept
}

func goConfig(r *benchfmt.Result) map[string]string {
	config := map[string]string{}
	for _, entry := range r.Config {
		config[entry.Key] = strings.TrimSpace(string(entry.Value))
	}
	return config
}

// newGoCase takes the keys that report.Benchfmt writes as the case's backend and side.
func newGoCase(name string, config map[string]string) *goCase {
	c := &goCase{Case: Case{ID: name, Backend: config["backend"], Config: config}, values: map[string][]float64{}}
	delete(config, "backend")
	if config["side"] == Was {
		c.Side = Was
	}
	if config["side"] == Was || config["side"] == "now" {
		delete(config, "side")
	}
	return c
}

func (c *goCase) dropProcs(suffix string) {
	c.ID = cmp.Or(strings.TrimPrefix(strings.TrimSuffix(c.ID, suffix), "_"), "Benchmark")
	if suffix != "" {
		c.Config[procsKey] = suffix[1:]
	}
	if len(c.Config) == 0 {
		c.Config = nil
	}
}

// add takes each value in the unit that the line gives, and not in the one that benchfmt scales it to.
func (c *goCase) add(r *benchfmt.Result) error {
	for _, v := range r.Values {
		value, unit := v.Value, v.Unit
		if v.OrigUnit != "" {
			value, unit = v.OrigValue, v.OrigUnit
		}
		if unit != "ns/op" && v.Unit == "sec/op" {
			value, unit = v.Value*1e9, "ns/op"
		}
		switch {
		case unit != "ns/op":
			c.values[unit] = append(c.values[unit], value)
		case !usable(value):
			_, line := r.Pos()
			return fmt.Errorf("holds %v on line %d", value, line)
		default:
			c.K = r.Iters
			c.Samples = append(c.Samples, value)
		}
	}
	return nil
}

// addGoValues files a case's values. A unit that is marked assume=exact is a
// count, unless more of it is better: a count that rises is taken to be worse.
func (r *Run) addGoValues(c *goCase, units benchfmt.UnitMetadataMap) {
	said := func(unit, key string) string {
		if metadata := units.Get(unit, key); metadata != nil {
			return metadata.Value
		}
		return ""
	}
	for _, unit := range r.usableUnits(c.ID, c.values) {
		values := c.values[unit]
		switch {
		case unit == "B/op":
			c.Bytes = new(stats.Median(values))
		case unit == "allocs/op":
			c.Allocs = new(stats.Median(values))
		case said(unit, "assume") == "exact" && said(unit, "better") != Higher:
			c.setCount(strings.TrimSuffix(unit, "/op"), values)
		default:
			c.setUnit(unit, Unit{Samples: values, Better: said(unit, "better")})
		}
	}
}

func (c *Case) setCount(event string, repeats []float64) {
	if c.Counts == nil {
		c.Counts, c.Spreads, c.Exact = map[string]float64{}, map[string]float64{}, new(true)
	}
	c.Counts[event], c.Spreads[event] = stats.Median(repeats), stats.Range(repeats)
	*c.Exact = *c.Exact && c.Spreads[event] == 0
}
