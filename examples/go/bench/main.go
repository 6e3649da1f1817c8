// Command bench is a worker for attrib.
package main

import (
	"sort"
	"strconv"

	"github.com/attrib/attrib/worker/kit/attrib"
)

func main() {
	// The outer function is the set-up, which is neither counted nor timed.
	attrib.Add("sort.shuffled", func() attrib.Case {
		input, work := make([]int, 1000), make([]int, 1000)
		for i := range input {
			input[i] = i * 7919 % len(input)
		}
		return attrib.Case{
			// Sorting changes its input, so a reset restores it before each call.
			Reset: func() { copy(work, input) },
			Call:  func() { sort.Ints(work) },
		}
	})

	attrib.Add("parse.integer", func() attrib.Case {
		text := "1234567890"
		return attrib.Case{Call: func() {
			n, _ := strconv.Atoi(text)
			// The compiler may remove work whose result is not kept.
			attrib.Keep(n)
		}}
	})

	attrib.Main()
}
