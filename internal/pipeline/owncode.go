package pipeline

import (
	"maps"
	"path/filepath"
	"slices"
	"strings"

	"github.com/attrib/attrib/internal/build"
	"github.com/attrib/attrib/internal/judge/explain"
	"github.com/attrib/attrib/internal/trace/symbols"
)

// An ownCode is the project's own code in one executable or library.
type ownCode struct {
	object     *symbols.Object
	program    *build.Program
	statements []explain.Statement

	paths     map[string]string              // memo of own
	addresses map[uint64][]explain.Statement // memo of at
}

// ownCode reads an object's line tables.
func (p *Project) ownCode(program *build.Program, path string) *ownCode {
	code := &ownCode{program: program, paths: map[string]string{}, addresses: map[uint64][]explain.Statement{}}
	// The system's libraries hold nothing of the project's, and their tables are large.
	if strings.HasPrefix(path, "/usr/lib") || strings.HasPrefix(path, "/lib") {
		return code
	}
	code.object = p.symbols.Open(path)
	seen := map[explain.Statement]bool{}
	for _, stretch := range code.object.CodeIn(func(file string) bool { return code.own(file) != "" }) {
		for _, s := range code.at(stretch.Address) {
			if !seen[s] {
				seen[s] = true
				code.statements = append(code.statements, s)
			}
		}
	}
	return code
}

// callable returns those of some functions that have code here which something can call.
// Each is a statement without a line.
func (c *ownCode) callable(functions map[explain.Statement]bool) (found []explain.Statement) {
	holds := map[uint64][]explain.Statement{}
	for address, statements := range c.addresses {
		for _, s := range statements {
			if function := functionOf(s); functions[function] {
				holds[address] = append(holds[address], function)
			}
		}
	}
	dead := c.object.Unreferenced(slices.Collect(maps.Keys(holds)))
	for address, held := range holds {
		if !dead[address] {
			found = append(found, held...)
		}
	}
	return found
}

// functionOf returns a statement without its line.
func functionOf(s explain.Statement) explain.Statement {
	return explain.Statement{Function: s.Function, File: s.File}
}

// own returns a file's path from the project's root, or "" if it is not the project's.
func (c *ownCode) own(file string) string {
	path, known := c.paths[file]
	if !known {
		path = c.program.SourcePath(file)
		if filepath.IsAbs(path) {
			path = ""
		}
		c.paths[file] = path
	}
	return path
}

// at returns the project's lines at an address: its own, and those that it is inlined into.
func (c *ownCode) at(address uint64) []explain.Statement {
	found, known := c.addresses[address]
	if known || len(c.paths) == 0 {
		return found
	}
	for _, frame := range c.object.Resolve(address) {
		if file := c.own(frame.File); file != "" {
			found = append(found, explain.Statement{Function: explain.SourceName(frame.Function), File: file, Line: frame.Line})
		}
	}
	c.addresses[address] = found
	return found
}
