package bignum

import (
	"math"
	"math/big"
	"strings"
)

var (
	integerSizes = []int{64, 256, 1024, 4096}
	longSizes    = []int{64, 256, 1024, 4096, 16384, 65536}
	precisions   = []int{53, 113, 256, 1024, 4096}
)

const (
	realFunctions = "exp log sin cos tan atan sinh tanh gamma erf"
	batchLength   = 1000
)

// series lists the cases: each operation of an entry, at each of its sizes.
// The family says what type the operands have.
var series = []struct {
	area, family, ops string
	sizes             []int
	operands          func(d draw, bits int) []string
	param             func(bits int) int
}{
	{"integer", "integer", "add subtract", longSizes, of(2, draw.integer), nil},
	{"integer", "integer", "multiply", longSizes, of(2, draw.integer), nil},
	{"integer", "integer", "square", longSizes, of(1, draw.integer), nil},
	{"integer", "integer", "floordiv", longSizes, division, nil},
	{"integer", "integer", "mod", integerSizes, division, nil},
	{"integer", "integer", "and or xor compare", integerSizes, of(2, draw.integer), nil},
	{"integer", "integer", "negate", integerSizes, of(1, draw.integer), nil},
	// A shift by whole words would be a mere copy.
	{"integer", "integer", "shift_left shift_right", integerSizes, of(1, draw.integer), func(bits int) int { return bits/4 + 5 }},
	{"integer", "integer", "gcd", integerSizes, of(2, draw.integer), nil},

	{"number_theory", "integer", "lcm", integerSizes, of(2, draw.integer), nil},
	{"number_theory", "integer", "isqrt", integerSizes, of(1, draw.integer), nil},
	{"number_theory", "integer", "iroot power", integerSizes, of(1, draw.integer), func(int) int { return 5 }},
	{"number_theory", "integer", "divexact", integerSizes, exactDivision, nil},
	{"number_theory", "integer", "invmod jacobi", integerSizes, coprimePair, nil},
	{"number_theory", "integer", "powmod", integerSizes, modularPower, nil},
	{"number_theory", "integer", "is_prime", []int{64, 256, 1024}, of(1, largestPrime), nil},
	{"number_theory", "integer", "factorial", integerSizes, of(1, size), nil},
	{"number_theory", "integer", "binomial", integerSizes, of(1, size), func(n int) int { return n / 3 }},

	{"rational", "rational", "add subtract multiply divide compare", integerSizes, of(2, draw.rational), nil},
	{"rational", "rational", "square invert", integerSizes, of(1, draw.rational), nil},
	{"rational", "rational", "floor", integerSizes, of(1, draw.largeRational), nil},

	{"float", "float", "add subtract multiply divide compare", precisions, of(2, draw.float), nil},
	{"float", "float", "square sqrt", precisions, of(1, draw.float), nil},
	{"float", "float", "fma", precisions, of(3, draw.float), nil},
	{"float_function", "float", realFunctions, precisions, of(1, draw.float), nil},
	{"float_function", "float", "pow", precisions, of(2, draw.float), nil},

	{"complex", "complex", "add subtract multiply divide", precisions, of(2, pair(draw.float)), nil},
	{"complex", "complex", "square sqrt abs", precisions, of(1, pair(draw.float)), nil},
	{"complex_function", "complex", "exp log sin cos tan atan", precisions, of(1, pair(draw.float)), nil},
	{"complex_function", "complex", "pow", precisions, of(2, pair(draw.float)), nil},

	{"ball", "ball", "add subtract multiply divide", precisions, of(2, draw.ball), nil},
	{"ball", "ball", "square sqrt", precisions, of(1, draw.ball), nil},
	{"ball_function", "ball", realFunctions, precisions, of(1, draw.ball), nil},
	{"ball_function", "ball", "pow", precisions, of(2, draw.ball), nil},

	{"complex_ball", "complex_ball", "add subtract multiply divide", precisions, of(2, pair(draw.ball)), nil},
	{"complex_ball", "complex_ball", "square sqrt abs exp log sin", precisions, of(1, pair(draw.ball)), nil},

	{"conversion", "integer", "integer_to_text", longSizes, of(1, draw.integer), nil},
	{"conversion", "text", "integer_from_text", longSizes, of(1, draw.integer), nil},
	{"conversion", "integer", "integer_to_hex", integerSizes, of(1, draw.integer), nil},
	{"conversion", "text", "integer_from_hex", integerSizes, of(1, draw.hex), nil},
	{"conversion", "rational", "rational_to_text", integerSizes, of(1, draw.rational), nil},
	{"conversion", "text", "rational_from_text", integerSizes, of(1, draw.rational), nil},
	{"conversion", "float", "float_to_text", precisions, of(1, draw.float), digits},
	{"conversion", "text", "float_from_text", precisions, of(1, draw.decimal), nil},

	{"batch", "integer_batch", twins("integer_add integer_multiply integer_dot"), []int{64, 256}, of(2, batch(draw.integer)), nil},
	{"batch", "integer_batch", twins("integer_sum"), []int{64, 256}, of(1, batch(draw.integer)), nil},
	{"batch", "float_batch", twins("float_add float_multiply"), []int{53}, of(2, batch(draw.float)), nil},
	{"batch", "ball_batch", twins("ball_add ball_dot"), []int{53}, of(2, batch(draw.ball)), nil},
}

// An operand makes the text of one operand.
type operand func(d draw, bits int) string

// of makes n operands of one kind.
func of(n int, one operand) func(draw, int) []string {
	return func(d draw, bits int) []string {
		operands := make([]string, n)
		for i := range operands {
			operands[i] = one(d, bits)
		}
		return operands
	}
}

func pair(part operand) operand {
	return func(d draw, bits int) string { return strings.Join(of(2, part)(d, bits), ";") }
}

func batch(element operand) operand {
	return func(d draw, bits int) string { return strings.Join(of(batchLength, element)(d, bits), ",") }
}

func twins(ops string) (both string) {
	for op := range strings.FieldsSeq(ops) {
		both += " " + op + " " + op + "_loop"
	}
	return both
}

// digits is how many decimal digits tell all floats of a precision apart.
func digits(bits int) int { return int(math.Ceil(float64(bits)*math.Log10(2))) + 1 }

func size(_ draw, n int) string { return big.NewInt(int64(n)).String() }

// division has a quotient as long as its divisor.
func division(d draw, bits int) []string { return []string{d.integer(2 * bits), d.integer(bits)} }

func exactDivision(d draw, bits int) []string {
	quotient, divisor := d.natural(bits), d.natural(bits)
	return []string{quotient.Mul(quotient, divisor).String(), divisor.String()}
}

func coprimePair(d draw, bits int) []string {
	a, m := d.coprime(bits-1, bits)
	return []string{a.String(), m.String()}
}

func modularPower(d draw, bits int) []string {
	return []string{d.integer(bits - 1), d.integer(bits), d.odd(bits).String()}
}

// largestPrime is the last prime below 2^bits. A search from a random start
// would take longer than all the rest of the catalog.
func largestPrime(_ draw, bits int) string {
	p := power2(bits)
	return p.Sub(p, big.NewInt(map[int]int64{64: 59, 256: 189, 1024: 105}[bits])).String()
}
