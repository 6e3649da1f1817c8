// Package bignum is the suite that attrib uses when it finds no other:
// arbitrary-precision arithmetic in math/big, GMP, FLINT and python-flint, all
// on the same operands.
//
// [Files] holds the suite as it lies in this folder, and [WriteCatalog] makes
// its cases. Together they are all that it takes to run the suite elsewhere.
package bignum

import (
	"bufio"
	"embed"
	"fmt"
	"io"
	"strings"
)

// Files holds attrib.toml and the sources of the workers and of the
// differential harness.
//
//go:embed attrib.toml go/*.go c/*.[ch] flint/*.py differential/*.go
var Files embed.FS

// WriteCatalog writes every case, one a line, in the worker protocol's format.
// It always writes the same bytes, and a case's operands depend on its id
// alone, so adding a case changes no other.
func WriteCatalog(w io.Writer) error {
	out := bufio.NewWriter(w)
	for _, s := range series {
		for op := range strings.FieldsSeq(s.ops) {
			for _, bits := range s.sizes {
				id := fmt.Sprintf("%s.%s.%d", s.area, op, bits)
				// A batch and its scalar loop are only comparable on the same operands.
				d := newDraw(strings.Replace(id, "_loop.", ".", 1))
				param := 0
				if s.param != nil {
					param = s.param(bits)
				}
				fmt.Fprintf(out, "%s\t%s\t%s\t%d\t%d\t%s\n", id, s.family, op, bits, param, strings.Join(s.operands(d, bits), "\t"))
			}
		}
	}
	return out.Flush()
}
