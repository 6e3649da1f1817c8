package attrib_test

import (
	"math/big"
	"math/rand"
	"slices"
	"strings"

	"github.com/attrib/attrib/worker/kit/attrib"
)

func Example() {
	attrib.Add("sort.ints", func() attrib.Case {
		input := rand.New(rand.NewSource(1)).Perm(1000)
		data := make([]int, len(input))
		return attrib.Case{
			Reset:  func() { copy(data, input) },
			Call:   func() { slices.Sort(data) },
			Result: func() any { return data },
		}
	})
	attrib.Main()
}

func ExampleAddOp() {
	attrib.AddOp("integer", "square", func(row attrib.Row) attrib.Case {
		x, _ := new(big.Int).SetString(row.Operands[0], 10)
		return attrib.Case{
			Call:   func() { attrib.Keep(new(big.Int).Mul(x, x)) },
			Result: func() any { return new(big.Int).Mul(x, x) },
		}
	})
	attrib.Main()
}

func ExampleAddGroup() {
	words := func() []string { return []string{"one", "two"} }
	attrib.AddGroup(attrib.Group{Name: "join"}, words, map[string]func([]string) attrib.Case{
		"plus": func(w []string) attrib.Case {
			return attrib.Case{Call: func() { attrib.Keep(w[0] + " " + w[1]) }}
		},
		"library": func(w []string) attrib.Case {
			return attrib.Case{Call: func() { attrib.Keep(strings.Join(w, " ")) }}
		},
	})
	attrib.Main()
}
