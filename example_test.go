package attrib_test

import (
	"fmt"
	"log"

	"github.com/attrib/attrib"
	"github.com/attrib/attrib/store"
)

func ExampleLimits_Apply() {
	runOf := func(instructions float64) *store.Run {
		parse := store.Case{ID: "parse", Backend: "c", Counts: map[string]float64{"Ir": instructions}, Exact: new(true)}
		return &store.Run{Engine: "callgrind", Cases: []store.Case{parse}}
	}
	compared := store.Compare(runOf(1000), runOf(1020), store.DefaultOptions())
	_, verdict, err := attrib.Limits{Rise: []string{"1%"}}.Apply(compared)
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(verdict.Status == attrib.Fail, verdict.Reasons)
	// Output: true [parse rose past the limit]
}
