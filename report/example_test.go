package report_test

import (
	"log"
	"os"

	"github.com/attrib/attrib/report"
	"github.com/attrib/attrib/store"
)

func ExampleMarkdown() {
	counted := func(instructions float64) *store.Run {
		return &store.Run{Cases: []store.Case{{ID: "parse", Counts: map[string]float64{"Ir": instructions}, Exact: new(true)}}}
	}
	run := store.Compare(counted(3000), counted(3300), store.DefaultOptions())
	if err := report.Markdown(os.Stdout, run); err != nil {
		log.Fatal(err)
	}
	// Output:
	// ## 1 case against the baseline: 1 worse
	//
	// ### Worse
	//
	// | case | change | instructions | finding |
	// |---|--:|--:|---|
	// | `parse` | +10.0% | 3,000 → 3,300 | **more instructions, count-only** |
}

func ExampleBenchfmt() {
	run := &store.Run{Cases: []store.Case{{
		ID: "Parse", Calls: 20, Counts: map[string]float64{"Ir": 3000}, Exact: new(true), K: 1000, Samples: []float64{901, 898.5},
	}}}
	if err := report.Benchfmt(os.Stdout, run); err != nil {
		log.Fatal(err)
	}
	// Output:
	// Unit Ir/op assume=exact
	// BenchmarkParse 20 3000 Ir/op
	// BenchmarkParse 1000 901 ns/op
	// BenchmarkParse 1000 898.5 ns/op
}
