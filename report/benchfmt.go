package report

import (
	"bytes"
	"cmp"
	"fmt"
	"io"
	"maps"
	"slices"
	"strings"
	"unicode"

	"golang.org/x/perf/benchfmt"

	"github.com/attrib/attrib/internal/format"
	"github.com/attrib/attrib/internal/metric"
	"github.com/attrib/attrib/store"
)

// Benchfmt writes the run as Go benchmark text, which benchstat reads: a line
// for each sample, and one for the counts. An event is marked assume=exact if
// all its counts are. Where the run holds its baseline's cases, the key "side"
// is "was" or "now", for benchstat -col side. Go benchmarks have the names and
// the configuration that go test prints, so that benchstat pairs the two.
func Benchfmt(w io.Writer, run *store.Run) error {
	records := unitMetadata(run.Cases)
	cases, backends := slices.Clone(run.Cases), run.BackendNames()
	slices.SortStableFunc(cases, func(a, b store.Case) int {
		return cmp.Or(cmp.Compare(b.Side, a.Side), slices.Index(backends, a.Backend)-slices.Index(backends, b.Backend))
	})
	for i := range cases {
		c := &cases[i]
		name, config := benchmarkIdentity(run, c)
		if len(backends) > 1 {
			config["backend"] = c.Backend
		}
		if cases[0].Side == store.Was {
			config["side"] = cmp.Or(c.Side, "now")
		}
		lines := configLines(config)
		for _, result := range results(c) {
			result.Name, result.Config = benchfmt.Name(oneField(name)), lines
			records = append(records, result)
		}
	}
	var out bytes.Buffer
	writer := benchfmt.NewWriter(&out)
	for _, record := range records {
		if err := writer.Write(record); err != nil {
			return err
		}
	}
	_, err := w.Write(out.Bytes())
	return err
}

func unitMetadata(cases []store.Case) (records []benchfmt.Record) {
	add := func(unit, key, value string) {
		records = append(records, &benchfmt.UnitMetadata{UnitMetadataKey: benchfmt.UnitMetadataKey{Unit: unit, Key: key}, OrigUnit: unit, Value: value})
	}
	for _, event := range format.Events(cases) {
		exact := !slices.ContainsFunc(cases, func(c store.Case) bool {
			_, has := c.Counts[event]
			return has && (c.Exact == nil || !*c.Exact || c.Spreads[event] > 0)
		})
		if exact {
			add(unitOf(event), "assume", "exact")
		}
	}
	for _, name := range format.Units(cases) {
		if i := slices.IndexFunc(cases, func(c store.Case) bool { return c.Units[name].Better != "" }); i >= 0 {
			add(oneField(name), "better", oneField(cases[i].Units[name].Better))
		}
	}
	return records
}

// benchmarkIdentity returns a case's name without "Benchmark", and the configuration that it stands under.
func benchmarkIdentity(run *store.Run, c *store.Case) (name string, config map[string]string) {
	arch, _ := run.Header["arch"].(string)
	cpu, _ := run.Header["cpu"].(string)
	pkg, benchmark, isGo := strings.Cut(c.ID, ".Benchmark")
	procs := ""
	switch {
	case c.Config != nil:
		name, config, procs = upperFirst(c.ID), maps.Clone(c.Config), c.Config["/gomaxprocs"]
		delete(config, "/gomaxprocs")
	case isGo && c.Backend == "go":
		name, config = benchmark, map[string]string{"goos": "linux", "goarch": arch, "pkg": pkg}
		// For a processor without a name the header has numbers, and go test has no line.
		if !strings.HasPrefix(cpu, "0x") {
			config["cpu"] = cpu
		}
		// go test ends a name with GOMAXPROCS, which is the number of cores unless it is told.
		if cores := run.Header["cores"]; cores != nil && fmt.Sprint(cores) != "1" {
			procs = fmt.Sprint(cores)
		}
	default:
		name, config = upperFirst(c.ID), map[string]string{"goarch": arch, "cpu": cpu, "backend": c.Backend}
	}
	for _, label := range slices.Sorted(maps.Keys(c.Labels)) {
		// A label may only repeat a line of the configuration, or a part of a Go benchmark's name.
		part := "/" + label + "=" + c.Labels[label]
		if repeats := c.Config != nil && config[label] == c.Labels[label] || isGo && strings.Contains(name, part); !repeats {
			name += part
		}
	}
	if procs != "" {
		name += "-" + procs
	}
	return name, config
}

// upperFirst adds an underscore where the format forbids an id's lower-case first letter.
func upperFirst(id string) string {
	if strings.IndexFunc(id, unicode.IsUpper) != 0 {
		return "_" + id
	}
	return id
}

// configLines puts go test's own keys first, in its order.
func configLines(config map[string]string) (lines []benchfmt.Config) {
	usual := []string{"goos", "goarch", "pkg", "cpu"}
	others := slices.DeleteFunc(slices.Sorted(maps.Keys(config)), func(key string) bool { return slices.Contains(usual, key) })
	for _, key := range slices.Concat(usual, others) {
		if config[key] != "" {
			lines = append(lines, benchfmt.Config{Key: oneField(key), Value: []byte(format.Text(config[key])), File: true})
		}
	}
	return lines
}

// results returns a case's lines, still without their name.
func results(c *store.Case) []*benchfmt.Result {
	var counted, sampled []*benchfmt.Result
	if len(c.Counts) > 0 {
		line := &benchfmt.Result{Iters: max(1, c.Calls)}
		for _, event := range c.Events() {
			line.Values = append(line.Values, benchfmt.Value{Value: c.Counts[event], Unit: unitOf(event)})
		}
		counted = append(counted, line)
	}
	addSamples := func(samples []float64, unit string) {
		for i, sample := range samples {
			if i == len(sampled) {
				sampled = append(sampled, &benchfmt.Result{Iters: max(1, c.K)})
			}
			sampled[i].Values = append(sampled[i].Values, benchfmt.Value{Value: sample, Unit: unit})
		}
	}
	addSamples(c.Times(), "ns/op")
	for _, name := range slices.Sorted(maps.Keys(c.Units)) {
		addSamples(c.Units[name].Samples, oneField(name))
	}
	lines := slices.Concat(counted, sampled)
	if len(lines) == 0 {
		return nil
	}
	// Amounts were measured once, so they are written once.
	amounts := c.Amounts()
	for _, name := range metric.Names(amounts) {
		lines[0].Values = append(lines[0].Values, benchfmt.Value{Value: amounts[name], Unit: unitOf(name)})
	}
	return lines
}

func unitOf(name string) string { return oneField(metric.Of(name).Unit) }

// oneField escapes white space, and so keeps distinct names distinct.
func oneField(s string) string {
	var field strings.Builder
	for _, r := range s {
		if unicode.IsSpace(r) || unicode.IsControl(r) {
			fmt.Fprintf(&field, "%%%02X", r)
		} else {
			field.WriteRune(r)
		}
	}
	return field.String()
}
