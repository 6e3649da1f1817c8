package report

import (
	"encoding/json"
	"io"
	"strings"

	"github.com/attrib/attrib/internal/format"
	"github.com/attrib/attrib/internal/judge/stats"
	"github.com/attrib/attrib/store"
)

// BMF writes the run's own cases in the Bencher Metric Format. The measure
// "latency" is the median in nanoseconds, between the quartiles; the others are
// the events, "bytes", "allocations" and "peak bytes". An inexact count has its spread to
// each side.
func BMF(w io.Writer, run *store.Run) error {
	type metric struct {
		Value float64  `json:"value"`
		Lower *float64 `json:"lower_value,omitempty"`
		Upper *float64 `json:"upper_value,omitempty"`
	}
	benchmarks := map[string]map[string]metric{}
	several := len(run.BackendNames()) > 1
	for _, c := range run.Now() {
		measures := map[string]metric{}
		for event, count := range c.Counts {
			m := metric{Value: count}
			if spread := countSpread(&c, event); spread != nil && *spread > 0 {
				m.Lower, m.Upper = new(max(0, count-*spread)), new(count+*spread)
			}
			measures[strings.TrimSuffix(format.EventName(event), " ns")] = m
		}
		if samples := c.Times(); len(samples) == 1 {
			measures["latency"] = metric{Value: samples[0]}
		} else if len(samples) > 1 {
			q1, median, q3 := stats.Quartiles(samples)
			measures["latency"] = metric{median, &q1, &q3}
		}
		for name, amount := range c.Amounts() {
			measures[format.EventName(name)] = metric{Value: amount}
		}
		for name, unit := range c.Units {
			if _, taken := measures[name]; !taken && len(unit.Samples) > 0 {
				q1, median, q3 := stats.Quartiles(unit.Samples)
				measures[name] = metric{median, &q1, &q3}
			}
		}
		if len(measures) > 0 {
			benchmarks[nameOf(&c).text(several)] = measures
		}
	}
	encoder := json.NewEncoder(w)
	encoder.SetIndent("", "  ")
	return encoder.Encode(benchmarks)
}

func (n caseName) text(withBackend bool) string {
	if withBackend && n.backend != "" {
		return n.key + " (" + n.backend + ")"
	}
	return n.key
}
