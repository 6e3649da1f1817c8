package linker

import (
	"cmp"
	"debug/elf"
	"fmt"
	"hash/fnv"
	"math/rand/v2"
	"regexp"
	"slices"
	"strings"
)

const (
	// section is where a script puts all code.
	section = ".text.attrib"
	// Processors fetch and predict code by lines, and compilers start a function at any quarter of one.
	line, quarters = 64, 4
	page           = 4096
	// mostFunctions bounds a script, since linkers try each of its names on each function.
	mostFunctions = 4000
)

// Script returns the linker script of a numbered layout. It keeps the functions
// in order, with a small gap before each. Other code follows them in one piece.
// Strings, constants and variables each start at another place in a page.
func Script(functions []string, layout int) string {
	return codeScript(functions, layout) + dataScript(layout)
}

func codeScript(functions []string, layout int) string {
	var text strings.Builder
	fmt.Fprintf(&text, "SECTIONS {\n%s : ALIGN(%d) {\n", section, line)
	fmt.Fprintf(&text, ". += %d;\n", line*draws("", layout).IntN(page/line))
	for _, name := range functions {
		fmt.Fprintf(&text, ". = ALIGN(%d) + %d; *(.text.%[3]s .text.hot.%[3]s .text.%[3]s.llvm.*)\n", line, gap(name, layout), name)
	}
	fmt.Fprintf(&text, ". = ALIGN(%d) + %d; *(.text .text.*)\n", line, gap("", layout))
	// With INSERT, the linker's own script still does all the rest.
	return text.String() + "}\n} INSERT BEFORE .fini;\n"
}

// dataScript moves each kind of data in one piece, so that what an edit puts
// before a datum no longer decides where in a page that lies.
func dataScript(layout int) string {
	// Strings have a start of their own, which the alignment of other constants does not round.
	const form = `SECTIONS { .rodata.attrib : ALIGN(%[1]d) { . += %[2]d; *(.rodata.str* .rodata.*.str*) . += %[3]d; *(.rodata .rodata.*) } } INSERT BEFORE .eh_frame;
SECTIONS { .data.attrib : ALIGN(%[1]d) { . += %[4]d; } } INSERT BEFORE .data;
SECTIONS { .bss.attrib : ALIGN(%[1]d) { . += %[5]d; } } INSERT BEFORE .bss;
`
	random := draws("data", layout)
	gap := func() int { return 1 + random.IntN(page) }
	return fmt.Sprintf(form, page, gap(), gap(), gap(), gap())
}

// gap returns the bytes between the start of a line and a function, which the
// linker rounds up to the function's alignment.
//
// It depends on the name alone, so a function lies alike on both sides of a
// comparison, whatever else was added, and its luck cancels out. In each four
// layouts from the first, a function starts once in each quarter of a line.
func gap(name string, layout int) int {
	const quarter = line / quarters
	block, turn := (layout-1)/quarters, (layout-1)%quarters
	return quarter*draws(name, -1-block).Perm(quarters)[turn] + 1 + draws(name, layout).IntN(quarter)
}

func draws(name string, stream int) *rand.Rand {
	h := fnv.New64a()
	fmt.Fprint(h, name, " ", stream)
	return rand.New(rand.NewPCG(h.Sum64(), 0))
}

// plainName matches the names that a script can hold as they are.
var plainName = regexp.MustCompile(`^[\w.$]+$`)

// Functions returns the functions that some binaries define, in the order in
// which they lie. Of too many it keeps the largest, which hold the loops.
func Functions(paths []string) (names []string) {
	var functions []elf.Symbol
	for _, path := range paths {
		functions = append(functions, defined(path)...)
	}
	var least uint64
	if len(functions) > mostFunctions {
		bySize := slices.SortedFunc(slices.Values(functions), func(a, b elf.Symbol) int { return cmp.Compare(b.Size, a.Size) })
		least = bySize[mostFunctions].Size
	}
	seen := map[string]bool{}
	for _, f := range functions {
		// LLVM's suffix is a hash of the function's module, which any edit changes.
		name, _, _ := strings.Cut(f.Name, ".llvm.")
		if f.Size > least && plainName.MatchString(name) && !seen[name] {
			seen[name] = true
			names = append(names, name)
		}
	}
	return names
}

func defined(path string) []elf.Symbol {
	f, err := elf.Open(path)
	if err != nil {
		return nil
	}
	defer f.Close()
	// A stripped binary has none, and its code moves in one piece.
	symbols, _ := f.Symbols()
	symbols = slices.DeleteFunc(symbols, func(s elf.Symbol) bool {
		return elf.ST_TYPE(s.Info) != elf.STT_FUNC || s.Section == elf.SHN_UNDEF
	})
	slices.SortStableFunc(symbols, func(a, b elf.Symbol) int { return cmp.Compare(a.Value, b.Value) })
	return symbols
}
