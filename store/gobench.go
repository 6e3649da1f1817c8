package store

import (
	"bytes"
	"crypto/sha256"
	"fmt"
	"math"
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

// parseGoBench reads the output of go test -bench. Each line is one sample. A
// unit marked assume=exact is a count, and other custom units are left out.
func parseGoBench(data []byte) (*Run, error) {
	run := &Run{Header: map[string]any{}, Incomplete: failureLine.Match(data)}
	reader := benchfmt.NewReader(bytes.NewReader(data), "text")
	var results []*benchfmt.Result
	for reader.Scan() {
		switch record := reader.Result().(type) {
		case *benchfmt.Result:
			results = append(results, record.Clone())
		case *benchfmt.SyntaxError:
			run.warn("line %d of the benchmark text is skipped: %s", record.Line, record.Msg)
		}
	}
	if err := reader.Err(); err != nil {
		return nil, fmt.Errorf("%w: %w", ErrNotRun, err)
	}
	if len(results) == 0 {
		return nil, fmt.Errorf("%w: no benchmark line has a value and a unit", ErrNotRun)
	}
	for fact, key := range map[string]string{"goos": "goos", "arch": "goarch", "cpu": "cpu"} {
		if value := results[0].GetConfig(key); value != "" {
			run.Header[fact] = value
		}
	}
	if cpu := results[0].GetConfig("cpu"); cpu != "" {
		sum := sha256.Sum256([]byte(cpu))
		run.Machine = fmt.Sprintf("%x", sum[:8])
	}
	// go test ends each name with GOMAXPROCS. Unless it varies, it is a fact of the run.
	procs := procsSuffix.Find(results[0].Name)
	if slices.ContainsFunc(results, func(r *benchfmt.Result) bool { return !bytes.HasSuffix(r.Name, procs) }) {
		procs = nil
	} else if procs != nil {
		run.Header["cores"] = string(procs[1:])
	}

	labels := goLabels(results)
	index := map[[3]string]int{}
	var values []map[string][]float64 // for each case, by unit
	for _, r := range results {
		c := Case{ID: strings.TrimPrefix(string(bytes.TrimSuffix(r.Name, procs)), "_"), Backend: r.GetConfig("backend"), Labels: labels(r)}
		if c.ID == "" {
			c.ID = "Benchmark"
		}
		if r.GetConfig("side") == Was {
			c.Side = Was
		}
		key := [3]string{c.Key(), c.Backend, c.Side}
		i, ok := index[key]
		if !ok {
			i, index[key] = len(run.Cases), len(run.Cases)
			run.Cases, values = append(run.Cases, c), append(values, map[string][]float64{})
		}
		if err := run.Cases[i].addGoValues(r, reader.Units(), values[i]); err != nil {
			return nil, &CaseError{i + 1, key[0], "samples", err.Error()}
		}
	}
	run.Cases = slices.DeleteFunc(run.Cases, func(c Case) bool { return len(c.Samples)+len(c.Counts) == 0 })
	return run, nil
}

// goLabels tells apart the benchmarks that share a name, as two packages' may.
func goLabels(results []*benchfmt.Result) func(*benchfmt.Result) Labels {
	keys := []string{"pkg", "goos", "goarch", "cpu"}
	first, varies := map[[2]string]string{}, map[[2]string]bool{}
	for _, r := range results {
		for _, key := range keys {
			at := [2]string{string(r.Name), key}
			if value, ok := first[at]; !ok {
				first[at] = r.GetConfig(key)
			} else if value != r.GetConfig(key) {
				varies[at] = true
			}
		}
	}
	return func(r *benchfmt.Result) (labels Labels) {
		for _, key := range keys {
			if varies[[2]string{string(r.Name), key}] {
				if labels == nil {
					labels = Labels{}
				}
				labels[key] = r.GetConfig(key)
			}
		}
		return labels
	}
}

func (c *Case) addGoValues(r *benchfmt.Result, units benchfmt.UnitMetadataMap, seen map[string][]float64) error {
	for _, v := range r.Values {
		if !(math.Abs(v.Value) < 1e290) {
			_, line := r.Pos()
			return fmt.Errorf("holds %v on line %d", v.Value, line)
		}
		if v.Unit == "sec/op" {
			ns := v.Value * 1e9
			if v.OrigUnit == "ns/op" {
				ns = v.OrigValue
			}
			c.K, c.Samples = r.Iters, append(c.Samples, ns)
			continue
		}
		seen[v.Unit] = append(seen[v.Unit], v.Value)
		switch all, assume := seen[v.Unit], units.Get(v.Unit, "assume"); {
		case v.Unit == "B/op":
			c.Bytes = new(stats.Median(all))
		case v.Unit == "allocs/op":
			c.Allocs = new(stats.Median(all))
		case assume != nil && assume.Value == "exact":
			event := strings.TrimSuffix(v.Unit, "/op")
			if c.Counts == nil {
				c.Counts, c.Spreads, c.Exact = map[string]float64{}, map[string]float64{}, new(true)
			}
			c.Counts[event], c.Spreads[event] = stats.Median(all), stats.Range(all)
			*c.Exact = *c.Exact && c.Spreads[event] == 0
		}
	}
	return nil
}
