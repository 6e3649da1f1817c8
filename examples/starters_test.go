package examples_test

import (
	"fmt"
	"io/fs"
	"log"

	"github.com/attrib/attrib/examples"
)

func ExampleStarter() {
	suite, err := examples.Starter("c")
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(fs.Glob(suite, "bench/*"))
	// Output: [bench/worker.c] <nil>
}
