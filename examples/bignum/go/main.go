// Command go is the bignum suite's math/big backend.
package main

import (
	"math/big"
	"strconv"

	"github.com/attrib/attrib/worker/kit/attrib"
)

// A setup reads a row's operands and returns its call. A call leaves its result
// in a variable, where the next call replaces it.
type setup = func(attrib.Row) attrib.Case

func main() {
	families := map[string]map[string]setup{
		"integer": integers, "rational": rationals, "float": floats, "text": texts,
		"integer_batch": integerBatches, "float_batch": floatBatches,
	}
	attrib.AddRows(func(family, op string) setup { return families[family][op] })
	attrib.Main()
}

// A kind is one of math/big's three types.
type kind[T any] struct {
	read  func(text string, bits int) *T
	exact func(*T) any
}

var (
	integer  = kind[big.Int]{readInteger, func(z *big.Int) any { return z }}
	rational = kind[big.Rat]{readRational, func(z *big.Rat) any { return z }}
	// A fresh result takes its precision from the operands.
	float = kind[big.Float]{readFloat, func(z *big.Float) any { r, _ := z.Rat(nil); return r }}
)

func readInteger(text string, _ int) *big.Int { return must(new(big.Int).SetString(text, 10)) }

func readRational(text string, _ int) *big.Rat { return must(new(big.Rat).SetString(text)) }

func readFloat(text string, bits int) *big.Float {
	return new(big.Float).SetPrec(uint(bits)).SetRat(readRational(text, bits))
}

func must[T any](value T, ok bool) T {
	if !ok {
		panic("an operand or a parameter is not a number")
	}
	return value
}

func param(row attrib.Row) int {
	n, err := strconv.Atoi(row.Param)
	return must(n, err == nil)
}

func (k kind[T]) operand(row attrib.Row, i int) *T { return k.read(row.Operands[i], row.Bits) }

func (k kind[T]) makes(z **T, call func()) attrib.Case {
	return attrib.Case{Call: call, Result: func() any { return k.exact(*z) }}
}

func gives[T any](result *T, call func()) attrib.Case {
	return attrib.Case{Call: call, Result: func() any { return *result }}
}

func (k kind[T]) unary(op func(z, x *T) *T) setup {
	return func(row attrib.Row) attrib.Case {
		var z *T
		x := k.operand(row, 0)
		return k.makes(&z, func() { z = op(new(T), x) })
	}
}

// square passes one operand twice, which math/big recognises by its address.
func (k kind[T]) square(op func(z, x, y *T) *T) setup {
	return func(row attrib.Row) attrib.Case {
		var z *T
		x := k.operand(row, 0)
		return k.makes(&z, func() { z = op(new(T), x, x) })
	}
}

func (k kind[T]) binary(op func(z, x, y *T) *T) setup {
	return func(row attrib.Row) attrib.Case {
		var z *T
		x, y := k.operand(row, 0), k.operand(row, 1)
		return k.makes(&z, func() { z = op(new(T), x, y) })
	}
}

func (k kind[T]) sign(op func(x, y *T) int) setup {
	return func(row attrib.Row) attrib.Case {
		var sign int
		x, y := k.operand(row, 0), k.operand(row, 1)
		return gives(&sign, func() { sign = op(x, y) })
	}
}

func (k kind[T]) toText(op func(x *T, param int) string) setup {
	return func(row attrib.Row) attrib.Case {
		var text string
		x, n := k.operand(row, 0), param(row)
		return gives(&text, func() { text = op(x, n) })
	}
}

func (k kind[T]) fromText(op func(text string, bits int) *T) setup {
	return func(row attrib.Row) attrib.Case {
		var z *T
		return k.makes(&z, func() { z = op(row.Operands[0], row.Bits) })
	}
}
