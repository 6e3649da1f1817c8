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
	"github.com/attrib/attrib/store"
)

// Benchfmt writes the run as Go benchmark text, which benchstat reads: a line
// for each sample, and one for the counts. An event is marked assume=exact if
// all its counts are. Where the run holds its baseline's cases, the key "side"
// is "was" or "now", for benchstat -col side.
func Benchfmt(w io.Writer, run *store.Run) error {
	var out bytes.Buffer
	writer := benchfmt.NewWriter(&out)
	var records []benchfmt.Record
	for _, event := range format.Events(run.Cases) {
		exact := !slices.ContainsFunc(run.Cases, func(c store.Case) bool {
			_, has := c.Counts[event]
			return has && (c.Exact == nil || !*c.Exact || c.Spreads[event] > 0)
		})
		if unit := eventUnit(event); exact {
			records = append(records, &benchfmt.UnitMetadata{UnitMetadataKey: benchfmt.UnitMetadataKey{Unit: unit, Key: "assume"}, OrigUnit: unit, Value: "exact"})
		}
	}
	cases, backends := slices.Clone(run.Cases), run.BackendNames()
	slices.SortStableFunc(cases, func(a, b store.Case) int {
		return cmp.Or(cmp.Compare(b.Side, a.Side), slices.Index(backends, a.Backend)-slices.Index(backends, b.Backend))
	})
	for i := range cases {
		c := &cases[i]
		var config []benchfmt.Config
		set := func(key string, value any) {
			if text, _ := value.(string); text != "" {
				config = append(config, benchfmt.Config{Key: key, Value: []byte(format.Text(text)), File: true})
			}
		}
		set("goarch", run.Header["arch"])
		set("cpu", run.Header["cpu"])
		set("backend", c.Backend)
		if cases[0].Side == store.Was {
			set("side", cmp.Or(c.Side, "now"))
		}
		for _, result := range results(c) {
			result.Config = config
			records = append(records, result)
		}
	}
	for _, record := range records {
		if err := writer.Write(record); err != nil {
			return err
		}
	}
	_, err := w.Write(out.Bytes())
	return err
}

func results(c *store.Case) []*benchfmt.Result {
	var made []*benchfmt.Result
	name := benchmarkName(c)
	add := func(calls int, values ...benchfmt.Value) {
		made = append(made, &benchfmt.Result{Name: name, Iters: max(1, calls), Values: values})
	}
	var counts []benchfmt.Value
	for _, event := range c.Events() {
		counts = append(counts, benchfmt.Value{Value: c.Counts[event], Unit: eventUnit(event)})
	}
	if len(counts) > 0 {
		add(c.Calls, counts...)
	}
	for _, sample := range c.Times() {
		add(c.K, benchfmt.Value{Value: sample, Unit: "ns/op"})
	}
	// Allocations were measured once, so they are written once.
	if len(made) > 0 && c.Bytes != nil {
		made[0].Values = append(made[0].Values, benchfmt.Value{Value: *c.Bytes, Unit: "B/op"})
	}
	if len(made) > 0 && c.Allocs != nil {
		made[0].Values = append(made[0].Values, benchfmt.Value{Value: *c.Allocs, Unit: "allocs/op"})
	}
	return made
}

func eventUnit(event string) string { return oneField(event) + "/op" }

// benchmarkName starts with an underscore where the format forbids the id's
// lower-case first letter.
func benchmarkName(c *store.Case) benchfmt.Name {
	name := c.ID
	if strings.IndexFunc(name, unicode.IsUpper) != 0 {
		name = "_" + name
	}
	for _, label := range slices.Sorted(maps.Keys(c.Labels)) {
		name += "/" + label + "=" + c.Labels[label]
	}
	return benchfmt.Name(oneField(name))
}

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
