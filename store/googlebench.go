package store

import (
	"cmp"
	"encoding/json"
	"fmt"
	"math"
	"slices"
	"time"

	"github.com/attrib/attrib/internal/judge/stats"
)

// A googleRow is one repetition of a benchmark, or one statistic over them. The
// user's counters stand among its own keys.
type googleRow map[string]any

func (r googleRow) text(key string) string {
	text, _ := r[key].(string)
	return text
}

// number returns NaN for a key that holds no number.
func (r googleRow) number(key string) float64 {
	if value, ok := r[key].(float64); ok {
		return value
	}
	return math.NaN()
}

var (
	googleTimeUnits = map[string]float64{"ns": 1, "us": 1e3, "ms": 1e6, "s": 1e9}
	// googleKeys are the numbers of a row that are not counters.
	googleKeys = []string{
		"family_index", "per_family_instance_index", "repetitions", "repetition_index", "threads", "iterations", "real_time", "cpu_time",
	}
	googleRates = map[string]string{"bytes_per_second": "B/s", "items_per_second": "items/s"}
)

const googleCPUUnit = "cpu-ns/op"

// parseGoogleBenchmark reads Google Benchmark's JSON. Each repetition is one sample of its real time.
func parseGoogleBenchmark(data []byte) (*Run, error) {
	var doc struct {
		Context struct {
			Date    string
			CPUs    json.Number `json:"num_cpus"`
			Caches  []struct{ Level, Size float64 }
			Build   string `json:"library_build_type"`
			Scaling bool   `json:"cpu_scaling_enabled"`
		}
		Benchmarks []googleRow
	}
	if err := json.Unmarshal(data, &doc); err != nil {
		return nil, jsonError(data, err)
	}
	run := &Run{}
	run.Saved, _ = time.Parse(time.RFC3339, doc.Context.Date)
	run.setFacts(map[string]string{"cores": doc.Context.CPUs.String(), "build": doc.Context.Build})
	// The file does not name the processor, and its frequency varies from run to run.
	if len(doc.Context.Caches) > 0 {
		run.Machine = machineKey(fmt.Sprint(doc.Context.CPUs, doc.Context.Caches))
	}
	if doc.Context.Scaling {
		run.warn("CPU frequency scaling was on, so times may be unsteady")
	}
	for _, rows := range byGoogleBenchmark(doc.Benchmarks) {
		if err := run.addGoogleCase(rows); err != nil {
			return nil, err
		}
	}
	numberRepeats(run.Cases)
	return run, nil
}

func (r googleRow) name() string { return cmp.Or(r.text("run_name"), r.text("name")) }

// byGoogleBenchmark groups the rows, which may be interleaved. Two benchmarks may have one name.
func byGoogleBenchmark(rows []googleRow) (groups [][]googleRow) {
	index := map[string]int{}
	for _, row := range rows {
		key := fmt.Sprintf("%v %v %s", row["family_index"], row["per_family_instance_index"], row.name())
		if _, known := index[key]; !known {
			index[key] = len(groups)
			groups = append(groups, nil)
		}
		groups[index[key]] = append(groups[index[key]], row)
	}
	return groups
}

func (r *Run) addGoogleCase(rows []googleRow) error {
	c := Case{ID: rows[0].name()}
	for _, row := range rows {
		if row["error_occurred"] == true {
			c.Error = cmp.Or(row.text("error_message"), "the benchmark failed")
			r.Cases = append(r.Cases, c)
			return nil
		}
		if row["skipped"] == true {
			r.Notes = append(r.Notes, fmt.Sprintf("%s was skipped: %s", c.ID, row.text("skip_message")))
			return nil
		}
	}
	samples := slices.DeleteFunc(slices.Clone(rows), func(row googleRow) bool { return row.text("run_type") == "aggregate" })
	if len(samples) == 0 {
		// A fit of the complexity has no median, and is no case.
		samples = slices.DeleteFunc(slices.Clone(rows), func(row googleRow) bool { return row.text("aggregate_name") != "median" })
		if len(samples) == 0 {
			return nil
		}
		r.warn("the file holds only aggregates, so each median stands as one sample; leave out --benchmark_report_aggregates_only")
	} else if k := samples[0].number("iterations"); k >= 1 && k < 1<<53 {
		c.K = int(k)
	}
	counters := map[string][]float64{}
	for _, row := range samples {
		nanos, known := googleTimeUnits[cmp.Or(row.text("time_unit"), "ns")]
		if !known {
			return &CaseError{len(r.Cases) + 1, c.ID, "time_unit", fmt.Sprintf("is %.20q, but must be ns, us, ms or s", row.text("time_unit"))}
		}
		if problem := c.setTimes([]*float64{new(row.number("real_time"))}, nanos); problem != "" {
			return &CaseError{len(r.Cases) + 1, c.ID, "real_time", problem}
		}
		if row["cpu_time"] != nil {
			counters[googleCPUUnit] = append(counters[googleCPUUnit], row.number("cpu_time")*nanos)
		}
		for key, value := range row {
			if _, isNumber := value.(float64); (isNumber || value == nil) && !slices.Contains(googleKeys, key) {
				unit := cmp.Or(googleRates[key], key)
				counters[unit] = append(counters[unit], row.number(key))
			}
		}
	}
	for _, unit := range r.usableUnits(c.ID, counters) {
		switch unit {
		case "allocs_per_iter":
			c.Allocs = new(stats.Median(counters[unit]))
		case googleCPUUnit:
			c.setUnit(unit, Unit{Samples: counters[unit], Better: Lower})
		default:
			c.setUnit(unit, Unit{Samples: counters[unit]})
		}
	}
	r.Cases = append(r.Cases, c)
	return nil
}
