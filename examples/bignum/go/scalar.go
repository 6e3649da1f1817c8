package main

import (
	"math/big"

	"github.com/attrib/attrib/worker/kit/attrib"
)

var integers = map[string]setup{
	"add":      integer.binary((*big.Int).Add),
	"subtract": integer.binary((*big.Int).Sub),
	"multiply": integer.binary((*big.Int).Mul),
	"square":   integer.square((*big.Int).Mul),
	// Euclidean division is floor division when the divisor is positive.
	"floordiv":    integer.binary((*big.Int).Div),
	"mod":         integer.binary((*big.Int).Mod),
	"and":         integer.binary((*big.Int).And),
	"or":          integer.binary((*big.Int).Or),
	"xor":         integer.binary((*big.Int).Xor),
	"compare":     integer.sign((*big.Int).Cmp),
	"negate":      integer.unary((*big.Int).Neg),
	"shift_left":  withParam((*big.Int).Lsh),
	"shift_right": withParam((*big.Int).Rsh),
	"gcd":         integer.binary(gcd),

	"lcm":       integer.binary(lcm),
	"isqrt":     integer.unary((*big.Int).Sqrt),
	"power":     withParam(power),
	"divexact":  integer.binary((*big.Int).Quo),
	"invmod":    integer.binary((*big.Int).ModInverse),
	"jacobi":    integer.sign(big.Jacobi),
	"powmod":    powmod,
	"is_prime":  isPrime,
	"factorial": factorial,
	"binomial":  withParam(binomial),

	"integer_to_text": integer.toText(func(x *big.Int, _ int) string { return x.Text(10) }),
	"integer_to_hex":  integer.toText(func(x *big.Int, _ int) string { return x.Text(16) }),
}

var rationals = map[string]setup{
	"add":      rational.binary((*big.Rat).Add),
	"subtract": rational.binary((*big.Rat).Sub),
	"multiply": rational.binary((*big.Rat).Mul),
	"square":   rational.square((*big.Rat).Mul),
	"divide":   rational.binary((*big.Rat).Quo),
	"invert":   rational.unary((*big.Rat).Inv),
	"compare":  rational.sign((*big.Rat).Cmp),
	"floor":    floor,

	"rational_to_text": rational.toText(func(x *big.Rat, _ int) string { return x.String() }),
}

var floats = map[string]setup{
	"add":      float.binary((*big.Float).Add),
	"subtract": float.binary((*big.Float).Sub),
	"multiply": float.binary((*big.Float).Mul),
	"square":   float.square((*big.Float).Mul),
	"divide":   float.binary((*big.Float).Quo),
	"sqrt":     float.unary((*big.Float).Sqrt),
	"compare":  float.sign((*big.Float).Cmp),

	"float_to_text": float.toText(func(x *big.Float, digits int) string { return x.Text('e', digits-1) }),
}

var texts = map[string]setup{
	"integer_from_text":  integer.fromText(readInteger),
	"integer_from_hex":   integer.fromText(readHex),
	"rational_from_text": rational.fromText(readRational),
	"float_from_text":    float.fromText(readDecimal),
}

func withParam(op func(z, x *big.Int, n uint) *big.Int) setup {
	return func(row attrib.Row) attrib.Case {
		var z *big.Int
		x, n := integer.operand(row, 0), uint(param(row))
		return integer.makes(&z, func() { z = op(new(big.Int), x, n) })
	}
}

func gcd(z, x, y *big.Int) *big.Int { return z.GCD(nil, nil, x, y) }

func lcm(z, x, y *big.Int) *big.Int { return z.Mul(z.Quo(x, gcd(z, x, y)), y) }

func power(z, x *big.Int, n uint) *big.Int { return z.Exp(x, big.NewInt(int64(n)), nil) }

// factorial takes n from the operand or, in a row that has none, from param.
func factorial(row attrib.Row) attrib.Case {
	var z *big.Int
	n := int64(param(row))
	if len(row.Operands) > 0 {
		n = integer.operand(row, 0).Int64()
	}
	return integer.makes(&z, func() { z = new(big.Int).MulRange(1, n) })
}

func binomial(z, n *big.Int, k uint) *big.Int { return z.Binomial(n.Int64(), int64(k)) }

func powmod(row attrib.Row) attrib.Case {
	var z *big.Int
	x, y, m := integer.operand(row, 0), integer.operand(row, 1), integer.operand(row, 2)
	return integer.makes(&z, func() { z = new(big.Int).Exp(x, y, m) })
}

func isPrime(row attrib.Row) attrib.Case {
	var prime bool
	x := integer.operand(row, 0)
	return attrib.Case{
		// No extra rounds: the Baillie-PSW test alone.
		Call: func() { prime = x.ProbablyPrime(0) },
		Result: func() any {
			if prime {
				return 1
			}
			return 0
		},
	}
}

func floor(row attrib.Row) attrib.Case {
	var z *big.Int
	x := rational.operand(row, 0)
	return integer.makes(&z, func() { z = new(big.Int).Div(x.Num(), x.Denom()) })
}

func readHex(text string, _ int) *big.Int { return must(new(big.Int).SetString(text, 16)) }

func readDecimal(text string, bits int) *big.Float {
	return must(new(big.Float).SetPrec(uint(bits)).SetString(text))
}
