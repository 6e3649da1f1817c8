package count

import (
	"bytes"
	"debug/elf"
	"strings"

	"github.com/attrib/attrib/internal/trace/calltree"
)

// A client request is a fixed run of instructions that does nothing natively.
// These are its beginnings on amd64 and on arm64.
var (
	amd64Request = []byte("\x48\xc1\xc7\x03\x48\xc1\xc7\x0d\x48\xc1\xc7\x3d\x48\xc1\xc7\x33\x48\x87\xdb")
	arm64Request = []byte("\x8c\x0d\xcc\x93\x8c\x35\xcc\x93\x8c\xcd\xcc\x93\x8c\xf5\xcc\x93\x4a\x01\x0a\xaa")
	// callgrindCodes holds the bytes that start each of Callgrind's request codes,
	// as an operand on amd64, and as the upper half that arm64 moves into a register.
	amd64Code = []byte("\x00TC")
	arm64Code = []byte("\x6a\xa8")
)

// requestsCallgrind reports whether a function's code makes a client request of
// Callgrind's. Libraries also make requests of other tools, which do no harm.
func requestsCallgrind(code []byte) bool {
	return bytes.Contains(code, amd64Request) && bytes.Contains(code, amd64Code) ||
		bytes.Contains(code, arm64Request) && bytes.Contains(code, arm64Code)
}

// requesters returns the symbols of an object's functions that make such requests.
func requesters(path string) map[string]bool {
	found := map[string]bool{}
	f, err := elf.Open(path)
	if err != nil {
		return found
	}
	defer f.Close()
	text := f.Section(".text")
	if text == nil {
		return found
	}
	code, _ := text.Data()
	if !requestsCallgrind(code) {
		return found
	}
	symbols, _ := f.Symbols()
	for _, s := range symbols {
		start := s.Value - text.Addr
		if start < uint64(len(code)) && s.Size <= uint64(len(code))-start && requestsCallgrind(code[start:start+s.Size]) {
			found[s.Name] = true
		}
	}
	return found
}

// A requestIndex remembers the requesters of each object.
type requestIndex map[string]map[string]bool

// in returns the first function under the loop that makes client requests of its own, or "".
func (index requestIndex) in(tree *calltree.Tree) string {
	for _, context := range tree.Contexts {
		// The root holds the harness's own requests, and the system's libraries have none.
		if len(context.Stack) == 1 || strings.HasPrefix(context.Object, "/usr/lib") || strings.HasPrefix(context.Object, "/lib") {
			continue
		}
		if index[context.Object] == nil {
			index[context.Object] = requesters(context.Object)
		}
		if name := context.Stack[0]; index[context.Object][name] && context.Total(0) > 0 {
			return name
		}
	}
	return ""
}
