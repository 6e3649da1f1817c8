// Command catalog prints the bignum suite's cases.
package main

import (
	"log"
	"os"

	"github.com/attrib/attrib/examples/bignum"
)

func main() {
	if err := bignum.WriteCatalog(os.Stdout); err != nil {
		log.Fatal(err)
	}
}
