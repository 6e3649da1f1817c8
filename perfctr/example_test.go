package perfctr_test

import (
	"fmt"
	"log"
	"os"
	"strings"

	"github.com/attrib/attrib/perfctr"
)

// This counts a piece of the program's own work, in every event that the machine has.
func Example() {
	cores := perfctr.CoresLike(0)
	var events []string
	for _, event := range perfctr.Events() {
		if cores.Check(event) == nil {
			events = append(events, event)
		}
	}
	passes, err := cores.Passes(events)
	if err != nil {
		log.Fatal(err)
	}
	for _, pass := range passes {
		counters, err := cores.Open(os.Getpid(), pass)
		if err != nil {
			log.Fatal(err)
		}
		counts, err := counters.Count(func() error {
			strings.Fields(strings.Repeat("a word ", 1e6))
			return nil
		})
		counters.Close()
		fmt.Println(counts, err)
	}
}
