package attrib_test

import (
	"context"
	"fmt"
	"log"

	"github.com/attrib/attrib"
)

func ExampleCount() {
	run, verdict, err := attrib.Count(context.Background(), attrib.Request{Suite: "testdata/spin"})
	if err != nil {
		log.Fatal(err)
	}
	for _, c := range run.Cases {
		fmt.Println(c.ID, c.Counts["Ir"], *c.Exact)
	}
	fmt.Println(verdict.Status == attrib.Pass)
	// Output:
	// spin 208 true
	// true
}
