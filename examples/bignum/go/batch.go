package main

import (
	"math/big"
	"runtime"
	"strings"
	"sync"

	"github.com/attrib/attrib/worker/kit/attrib"
)

var integerBatches = map[string]setup{
	"integer_add":           integer.batch((*big.Int).Add),
	"integer_add_loop":      integer.loop((*big.Int).Add),
	"integer_multiply":      integer.batch((*big.Int).Mul),
	"integer_multiply_loop": integer.loop((*big.Int).Mul),
	"integer_sum":           reduction(sum),
	"integer_sum_loop":      reduction(sumLoop),
	"integer_dot":           reduction(dot),
	"integer_dot_loop":      reduction(dotLoop),
}

var floatBatches = map[string]setup{
	"float_add":           float.batch((*big.Float).Add),
	"float_add_loop":      float.loop((*big.Float).Add),
	"float_multiply":      float.batch((*big.Float).Mul),
	"float_multiply_loop": float.loop((*big.Float).Mul),
}

func (k kind[T]) vectors(row attrib.Row) (xs, ys []*T) {
	var both [2][]*T
	for i, operand := range row.Operands {
		for _, text := range strings.Split(operand, ",") {
			both[i] = append(both[i], k.read(text, row.Bits))
		}
	}
	return both[0], both[1]
}

// batch fills one array of results, in a part for each CPU.
func (k kind[T]) batch(op func(z, x, y *T) *T) setup {
	return func(row attrib.Row) attrib.Case {
		var zs []T
		xs, ys := k.vectors(row)
		parts := runtime.GOMAXPROCS(0)
		fill := func(part int) {
			for i := part * len(xs) / parts; i < (part+1)*len(xs)/parts; i++ {
				op(&zs[i], xs[i], ys[i])
			}
		}
		call := func() {
			zs = make([]T, len(xs))
			var others sync.WaitGroup
			for part := 1; part < parts; part++ {
				others.Add(1)
				go func(part int) {
					defer others.Done()
					fill(part)
				}(part)
			}
			fill(0)
			others.Wait()
		}
		return attrib.Case{Call: call, Result: func() any {
			list := make([]any, len(zs))
			for i := range zs {
				list[i] = k.exact(&zs[i])
			}
			return list
		}}
	}
}

// loop makes each result as the scalar case does.
func (k kind[T]) loop(op func(z, x, y *T) *T) setup {
	return func(row attrib.Row) attrib.Case {
		xs, ys := k.vectors(row)
		zs := make([]*T, len(xs))
		call := func() {
			for i := range xs {
				zs[i] = op(new(T), xs[i], ys[i])
			}
		}
		return attrib.Case{Call: call, Result: func() any {
			list := make([]any, len(zs))
			for i := range zs {
				list[i] = k.exact(zs[i])
			}
			return list
		}}
	}
}

func reduction(op func(xs, ys []*big.Int) *big.Int) setup {
	return func(row attrib.Row) attrib.Case {
		var z *big.Int
		xs, ys := integer.vectors(row)
		return integer.makes(&z, func() { z = op(xs, ys) })
	}
}

func sum(xs, _ []*big.Int) *big.Int {
	z := new(big.Int)
	for _, x := range xs {
		z.Add(z, x)
	}
	return z
}

func sumLoop(xs, _ []*big.Int) *big.Int {
	z := new(big.Int)
	for _, x := range xs {
		z = new(big.Int).Add(z, x)
	}
	return z
}

func dot(xs, ys []*big.Int) *big.Int {
	var z, product big.Int
	for i := range xs {
		z.Add(&z, product.Mul(xs[i], ys[i]))
	}
	return &z
}

func dotLoop(xs, ys []*big.Int) *big.Int {
	z := new(big.Int)
	for i := range xs {
		z = new(big.Int).Add(z, new(big.Int).Mul(xs[i], ys[i]))
	}
	return z
}
