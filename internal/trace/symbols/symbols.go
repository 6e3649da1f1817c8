// Package symbols turns addresses in ELF files into functions, inlined frames
// and source lines.
package symbols

import (
	"cmp"
	"debug/elf"
	"debug/gosym"
	"os"
	"slices"
	"sort"
	"strings"
	"sync"

	"github.com/ianlancetaylor/demangle"
)

// A Frame is a function and a line in it. File and Line may be unknown.
type Frame struct {
	Function string // demangled
	File     string
	Line     int
	// Home is the file that defines the function, in languages whose names need not
	// be unique. File differs from it where a function's body includes another file.
	Home string
	// Declared is where the function starts, if Line is 0 and that is known.
	// Compilers give no line to code that they have merged from several.
	Declared Position
}

// A Position is a line in a file.
type Position struct {
	File string
	Line int
}

// Demangle returns a C++ or Rust symbol as its source names it, and any symbol
// without its @VERSION.
func Demangle(symbol string) string {
	if i := strings.IndexByte(symbol, '@'); i > 0 && !strings.ContainsAny(symbol, "/ ") {
		symbol = symbol[:i]
	}
	if !IsMangled(symbol) {
		return symbol
	}
	// A short symbol can stand for a name of exponential length.
	return demangle.Filter(symbol, demangle.MaxLength(14))
}

// IsMangled reports whether symbol has the prefix of a C++ or Rust symbol.
func IsMangled(symbol string) bool {
	return strings.HasPrefix(symbol, "_Z") || strings.HasPrefix(symbol, "_R")
}

// A Cache shares what is read from object files. Its zero value is ready, and
// it is safe for concurrent use.
type Cache struct {
	mu      sync.Mutex
	objects map[identity]func() *Object
}

// An identity tells a rebuilt file from the one that had its path before.
type identity struct {
	path           string
	size, modified int64
}

// Opener returns an Open that looks at each path once, and so misses a rebuild.
// It is for one goroutine.
func (c *Cache) Opener() func(path string) *Object {
	objects := map[string]*Object{}
	return func(path string) *Object {
		object, opened := objects[path]
		if !opened {
			object = c.Open(path)
			objects[path] = object
		}
		return object
	}
}

// Open returns the object at path, or nil if no ELF file is there or c is nil.
// A nil Object knows no addresses.
func (c *Cache) Open(path string) *Object {
	if c == nil {
		return nil
	}
	info, err := os.Stat(path)
	if err != nil || !info.Mode().IsRegular() {
		return nil
	}
	id := identity{path, info.Size(), info.ModTime().UnixNano()}
	c.mu.Lock()
	open := c.objects[id]
	if open == nil {
		if c.objects == nil {
			c.objects = map[identity]func() *Object{}
		}
		open = sync.OnceValue(func() *Object { return openObject(path) })
		c.objects[id] = open
	}
	c.mu.Unlock()
	return open()
}

// An Object is an executable or a shared library. Its addresses are those of
// the file, as nm prints them and Callgrind writes them. It is safe for
// concurrent use.
type Object struct {
	main  *image
	debug *image // where the DWARF is: main, a separate file, or nil

	mu      sync.Mutex
	frames  map[uint64][]Frame
	info    func() *debugInfo
	symbols func() []elf.Symbol
	goTable func() *gosym.Table
}

func openObject(path string) *Object {
	main := openImage(path)
	if main == nil {
		return nil
	}
	o := &Object{main: main, debug: findDebug(main, path), frames: map[uint64][]Frame{}}
	o.info = sync.OnceValue(func() *debugInfo { return readDebugInfo(o.debug) })
	o.symbols = sync.OnceValue(o.readSymbols)
	o.goTable = sync.OnceValue(o.readGoTable)
	return o
}

// HasDWARF reports whether the object, or a debug file for it, has DWARF.
func (o *Object) HasDWARF() bool { return o != nil && o.debug != nil }

// Address returns the address at which an offset in the file is loaded.
func (o *Object) Address(offset uint64) (uint64, bool) {
	if o != nil {
		for _, p := range o.main.Progs {
			if p.Type == elf.PT_LOAD && offset >= p.Off && offset-p.Off < p.Filesz {
				return offset - p.Off + p.Vaddr, true
			}
		}
	}
	return 0, false
}

// Frames returns what DWARF says is at an address, innermost first, or nil.
// The last frame is the function that was not inlined; its name may be empty
// in assembly. The caller must not change the result.
func (o *Object) Frames(address uint64) []Frame {
	if !o.HasDWARF() {
		return nil
	}
	o.mu.Lock()
	defer o.mu.Unlock()
	frames, ok := o.frames[address]
	if !ok {
		frames = o.info().frames(address)
		o.frames[address] = frames
	}
	return frames
}

// Resolve is Frames with the outermost function named by the symbol table,
// which is all that there is to an object without DWARF.
func (o *Object) Resolve(address uint64) []Frame {
	frames, name := o.Frames(address), o.Symbol(address)
	switch {
	case name == "":
		return frames
	case frames == nil:
		return []Frame{{Function: name}}
	}
	frames = slices.Clone(frames)
	frames[len(frames)-1].Function = name
	return frames
}

// Symbol returns the demangled symbol that covers an address, or "".
func (o *Object) Symbol(address uint64) string { return Demangle(o.symbolAt(address).Name) }

// Span returns the addresses of the symbol that covers an address, or zeros.
func (o *Object) Span(address uint64) (start, end uint64) {
	symbol := o.symbolAt(address)
	return symbol.Value, symbol.Value + symbol.Size
}

func (o *Object) symbolAt(address uint64) elf.Symbol {
	if o == nil {
		return elf.Symbol{}
	}
	symbols := o.symbols()
	i := sort.Search(len(symbols), func(i int) bool { return symbols[i].Value > address }) - 1
	if i < 0 || address-symbols[i].Value >= symbols[i].Size {
		return elf.Symbol{}
	}
	return symbols[i]
}

func (o *Object) readSymbols() []elf.Symbol {
	symbols, _ := o.main.Symbols()
	if len(symbols) == 0 && o.debug != nil {
		symbols, _ = o.debug.Symbols()
	}
	if len(symbols) == 0 {
		symbols = o.goSymbols()
	}
	dynamic, _ := o.main.DynamicSymbols()
	symbols = slices.DeleteFunc(append(symbols, dynamic...), func(s elf.Symbol) bool {
		kind := elf.ST_TYPE(s.Info)
		return kind != elf.STT_FUNC && kind != elf.STT_GNU_IFUNC || s.Section == elf.SHN_UNDEF || s.Size == 0
	})
	// Of aliases the shortest is the public one: malloc, not __libc_malloc.
	slices.SortFunc(symbols, func(a, b elf.Symbol) int {
		if a.Value != b.Value {
			return cmp.Compare(a.Value, b.Value)
		}
		return cmp.Or(cmp.Compare(len(a.Name), len(b.Name)), cmp.Compare(a.Name, b.Name))
	})
	return slices.CompactFunc(symbols, func(a, b elf.Symbol) bool { return a.Value == b.Value })
}
