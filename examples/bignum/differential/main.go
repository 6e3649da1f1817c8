// Command differential prints what math/big makes of a few thousand awkward
// operands, for attrib differential to compare between two commits. Its
// argument is a section; with none, it prints them all.
package main

import (
	"bufio"
	"fmt"
	"io"
	"log"
	"math/big"
	"os"
)

func main() {
	sections := map[string]func(io.Writer){"integer": integers, "rational": rationals, "float": floats}
	names := os.Args[1:]
	if len(names) == 0 {
		names = []string{"integer", "rational", "float"}
	}
	out := bufio.NewWriter(os.Stdout)
	for _, name := range names {
		if sections[name] == nil {
			log.Fatalf("no section is named %q; there are integer, rational and float", name)
		}
		sections[name](out)
	}
	if err := out.Flush(); err != nil {
		log.Fatal(err)
	}
}

// edges are the neighbours of powers of two at which a carry crosses a word, in both signs.
func edges(exponents ...uint) []*big.Int {
	var numbers []*big.Int
	for _, exponent := range exponents {
		for _, offset := range []int64{-1, 1} {
			n := new(big.Int).Lsh(big.NewInt(1), exponent)
			n.Add(n, big.NewInt(offset))
			numbers = append(numbers, n, new(big.Int).Neg(n))
		}
	}
	return numbers
}

func integers(w io.Writer) {
	numbers := append(edges(1, 32, 64, 128, 521), new(big.Int))
	for _, x := range numbers {
		fmt.Fprintln(w, "isqrt", x, "=", new(big.Int).Sqrt(new(big.Int).Abs(x)))
		for _, n := range []uint{0, 1, 63, 64, 65} {
			fmt.Fprintln(w, "shift_left", x, n, "=", new(big.Int).Lsh(x, n))
			fmt.Fprintln(w, "shift_right", x, n, "=", new(big.Int).Rsh(x, n))
		}
		for _, y := range numbers {
			line := func(op string, z *big.Int) { fmt.Fprintln(w, op, x, y, "=", z) }
			line("add", new(big.Int).Add(x, y))
			line("subtract", new(big.Int).Sub(x, y))
			line("multiply", new(big.Int).Mul(x, y))
			line("and", new(big.Int).And(x, y))
			line("xor", new(big.Int).Xor(x, y))
			line("gcd", new(big.Int).GCD(nil, nil, x, y))
			if y.Sign() != 0 {
				line("divide", new(big.Int).Div(x, y))
				line("mod", new(big.Int).Mod(x, y))
			}
		}
	}
}

func fractions() []*big.Rat {
	var numbers []*big.Rat
	for _, p := range edges(2, 64) {
		for _, q := range []int64{1, 6, 1<<53 + 1} {
			numbers = append(numbers, new(big.Rat).SetFrac(p, big.NewInt(q)))
		}
	}
	return numbers
}

func rationals(w io.Writer) {
	numbers := fractions()
	for _, x := range numbers {
		fmt.Fprintln(w, "decimal", x, "=", x.FloatString(20))
		for _, y := range numbers {
			fmt.Fprintln(w, "add", x, y, "=", new(big.Rat).Add(x, y))
			fmt.Fprintln(w, "multiply", x, y, "=", new(big.Rat).Mul(x, y))
			fmt.Fprintln(w, "divide", x, y, "=", new(big.Rat).Quo(x, y))
			fmt.Fprintln(w, "compare", x, y, "=", x.Cmp(y))
		}
	}
}

func floats(w io.Writer) {
	numbers := fractions()[12:18]
	for _, bits := range []uint{24, 53, 113} {
		for mode := big.ToNearestEven; mode <= big.ToPositiveInf; mode++ {
			fresh := func() *big.Float { return new(big.Float).SetPrec(bits).SetMode(mode) }
			for _, p := range numbers {
				x := fresh().SetRat(p)
				fmt.Fprintln(w, "to_text", bits, mode, p, "=", x.Text('g', -1))
				for _, q := range numbers {
					y := fresh().SetRat(q)
					line := func(op string, z *big.Float) {
						fmt.Fprintln(w, op, bits, mode, p, q, "=", z.Text('p', 0), z.Acc())
					}
					line("add", fresh().Add(x, y))
					line("multiply", fresh().Mul(x, y))
					line("divide", fresh().Quo(x, y))
				}
			}
		}
	}
}
