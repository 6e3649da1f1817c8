package store_test

import (
	"errors"
	"fmt"
	"log"
	"os"
	"strings"

	"github.com/attrib/attrib/store"
)

func ExampleCompare() {
	saved, err := store.Read(strings.NewReader(`{"version":1,"cases":[
		{"id":"parse","counts":{"Ir":3000},"exact":true,"samples":[900,905,898,902,901]}]}`))
	if err != nil {
		log.Fatal(err)
	}
	now := &store.Run{Cases: []store.Case{{
		ID: "parse", Counts: map[string]float64{"Ir": 3400}, Exact: new(true),
		Samples: []float64{990, 1001, 995, 991, 999},
	}}}
	for _, c := range store.Compare(saved, now, store.DefaultOptions()).Comparisons {
		fmt.Printf("%s: %+.1f%%, p = %.3f, %s, %s\n", c.Key, 100**c.Time.Change, c.Time.P, c.Time.Verdict, c.Finding)
	}
	// Output: parse: +10.4%, p = 0.008, slower, confirmed
}

func ExampleWrite() {
	run := &store.Run{Cases: []store.Case{{ID: "sort", Labels: store.Labels{"n": "1000"}, K: 256, Samples: []float64{41.5, 40.75}}}}
	if err := store.Write(os.Stdout, run); err != nil {
		log.Fatal(err)
	}
	// Output:
	// {"version":1,
	// "cases":[
	// {"id":"sort","labels":{"n":"1000"},"k":256,"once":false,"samples":[41.5,40.75]}
	// ],
	// "comparisons":[
	// ],
	// "only_now":[],"only_saved":[],"warnings":[],"other_machine":false}
}

func ExampleRead_errors() {
	for _, document := range []string{`{"version":2}`, `{"version":1,"cases":[{"id":"parse"}]}`, `hello`} {
		_, err := store.Read(strings.NewReader(document))
		if bad, ok := errors.AsType[*store.CaseError](err); ok {
			fmt.Println(bad.Key, "lacks", bad.Field)
		} else {
			fmt.Println("newer:", errors.Is(err, store.ErrNewer), "not a run:", errors.Is(err, store.ErrNotRun))
		}
	}
	// Output:
	// newer: true not a run: false
	// parse lacks samples
	// newer: false not a run: true
}

func ExampleMerge() {
	first := &store.Run{Shard: "1/2", Cases: []store.Case{{ID: "parse", Samples: []float64{900}}}}
	second := &store.Run{Shard: "2/2", Cases: []store.Case{{ID: "print", Samples: []float64{400}}}}
	whole, err := store.Merge(second, first)
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(len(whole.Cases), "cases")
	_, err = store.Merge(first)
	fmt.Println(err)
	// Output:
	// 2 cases
	// shard 2/2 is missing: 1 of the 2 were given
}
