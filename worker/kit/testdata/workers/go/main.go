package main

import (
	"fmt"
	"time"

	"github.com/attrib/attrib/worker/kit/attrib"
)

func main() {
	tallies := 0
	nothing, tally := func() {}, func() { tallies++ }
	add := func(id string, c attrib.Case, labels ...string) {
		attrib.Add(id, func() attrib.Case { return c }, labels...)
	}
	attrib.AddOp("text", "length", func(row attrib.Row) attrib.Case {
		if row.Bits != 64 || row.Param != "p" || len(row.Operands) != 2 {
			return attrib.Case{}
		}
		return attrib.Case{Call: nothing, Result: func() any { return len(row.Operands[0]) }}
	})
	add("tally", attrib.Case{Call: tally}, "size=1")
	add("tallies", attrib.Case{Call: nothing, Result: func() any { return tallies }})
	add("reset", attrib.Case{Call: tally, Reset: func() {
		time.Sleep(20 * time.Millisecond)
		tallies += 1000
	}})
	add("noisy", attrib.Case{Call: func() { fmt.Print("{\"result\":1,\"elapsed\":-1}\nhalf a line") }})
	add("fails", attrib.Case{Call: func() { panic(`out of "luck"`) }})
	echo := func(text string) attrib.Case { return attrib.Case{Call: nothing, Result: func() any { return text }} }
	attrib.AddGroup(attrib.Group{Name: "g", Calls: 7, Samples: 9, Only: true}, func() string { return "é\t\"\\" },
		map[string]func(string) attrib.Case{"a": echo, `b "é"`: echo})
	attrib.Main()
}
