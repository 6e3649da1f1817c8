//go:build unix

package worker_test

import (
	"context"
	"fmt"
	"log"

	"github.com/attrib/attrib/worker"
)

func Example() {
	// A worker that claims 100 ns for each call.
	const script = `while read -r command i n; do echo "{\"elapsed\":$((n * 100))}"; done`
	w, err := worker.Start(context.Background(), worker.Config{Args: []string{"sh", "-c", script}})
	if err != nil {
		log.Fatal(err)
	}
	defer w.Close()

	elapsed, err := w.Calls(0, 20)
	fmt.Println(elapsed, err)
	// Output: 2µs <nil>
}
