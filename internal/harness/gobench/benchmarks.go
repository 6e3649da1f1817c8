package gobench

import (
	"fmt"
	"go/ast"
	"go/parser"
	"go/token"
	"path/filepath"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/attrib/attrib/internal/build/gotool"
)

// A benchmark is a top-level benchmark function.
type benchmark struct {
	name     string // the function's, unless p and p_test both have it
	function string
	external bool // declared in package p_test
	depth    int  // its sub-benchmarks nest no deeper than this

	after  []string // These earlier benchmarks may leave state for it.
	shares bool     // Its sub-benchmarks may leave state for each other.
}

// anyDepth is the depth of a function that hands its *testing.B to unknown code.
const anyDepth = 64

// benchmarksIn reads the benchmark functions from a package's test files.
func benchmarksIn(p gotool.Package) ([]benchmark, error) {
	var found []benchmark
	for i, names := range [][]string{p.TestGoFiles, p.XTestGoFiles} {
		functions := functions{}
		var declared []*ast.FuncDecl
		for _, name := range names {
			file, err := parser.ParseFile(token.NewFileSet(), filepath.Join(p.Dir, name), nil, parser.SkipObjectResolution)
			if err != nil {
				return nil, fmt.Errorf("cannot read the tests of %s: %w", p.ImportPath, err)
			}
			for _, decl := range file.Decls {
				if f, ok := decl.(*ast.FuncDecl); ok && f.Recv == nil && f.Body != nil {
					functions[f.Name.Name] = f
					declared = append(declared, f)
				}
			}
		}
		for _, f := range declared {
			functions.forgetShadowed(f)
		}
		for _, f := range declared {
			rest, ok := strings.CutPrefix(f.Name.Name, "Benchmark")
			if first, _ := utf8.DecodeRuneInString(rest); ok && !unicode.IsLower(first) && f.Type.Params.NumFields() == 1 {
				name := f.Name.Name
				if slices.ContainsFunc(found, func(b benchmark) bool { return b.name == name }) {
					name += "#01" // as package testing tells sub-benchmarks apart
				}
				found = append(found, benchmark{name: name, function: f.Name.Name, external: i == 1, depth: functions.bodyDepth(f.Body, parameter(f.Type, 0))})
			}
		}
	}
	return found, nil
}

// functions holds the functions of a package's test files, by name.
type functions map[string]*ast.FuncDecl

// forgetShadowed forgets the functions whose names stand for something else within f.
func (fs functions) forgetShadowed(f *ast.FuncDecl) {
	forget := func(names ...ast.Expr) {
		for _, name := range names {
			if ident, ok := name.(*ast.Ident); ok {
				delete(fs, ident.Name)
			}
		}
	}
	ast.Inspect(f, func(n ast.Node) bool {
		var declared []*ast.Ident
		switch n := n.(type) {
		case *ast.AssignStmt:
			forget(n.Lhs...)
		case *ast.RangeStmt:
			forget(n.Key, n.Value)
		case *ast.ValueSpec:
			declared = n.Names
		case *ast.Field:
			declared = n.Names
		}
		for _, ident := range declared {
			forget(ident)
		}
		return true
	})
}

// depth bounds how deeply sub-benchmarks nest under a function that gets a
// *testing.B as its argument number arg. The deepest need not run to be listed.
func (fs functions) depth(function ast.Expr, arg int) int {
	switch f := function.(type) {
	case *ast.FuncLit:
		return fs.bodyDepth(f.Body, parameter(f.Type, arg))
	case *ast.Ident:
		if decl := fs[f.Name]; decl != nil {
			// A function that is reached again is unknown, which ends the recursion.
			delete(fs, f.Name)
			defer func() { fs[f.Name] = decl }()
			return fs.bodyDepth(decl.Body, parameter(decl.Type, arg))
		}
	}
	return anyDepth
}

// parameter returns the name that an argument has inside a function.
func parameter(t *ast.FuncType, arg int) string {
	name := "_"
	for _, field := range t.Params.List {
		for _, ident := range field.Names {
			if name, arg = ident.Name, arg-1; arg < 0 {
				return name
			}
		}
	}
	return name
}

func (fs functions) bodyDepth(body ast.Node, b string) (depth int) {
	isB := func(n ast.Node) bool {
		ident, ok := n.(*ast.Ident)
		return ok && ident.Name == b && b != "_"
	}
	understood := map[ast.Node]bool{}
	ast.Inspect(body, func(n ast.Node) bool {
		switch n := n.(type) {
		case *ast.CallExpr:
			if method, ok := n.Fun.(*ast.SelectorExpr); ok && isB(method.X) && method.Sel.Name == "Run" && len(n.Args) == 2 {
				depth = max(depth, 1+fs.depth(n.Args[1], 0))
				understood[method.X] = true
				// Within a literal, the same name is the sub-benchmark's own.
				if literal, ok := n.Args[1].(*ast.FuncLit); ok && parameter(literal.Type, 0) == b {
					understood[literal] = true
				}
			}
			for i, arg := range n.Args {
				if isB(arg) {
					depth = max(depth, fs.depth(n.Fun, i))
					understood[arg] = true
				}
			}
		case *ast.SelectorExpr:
			understood[n.Sel] = true
			understood[n.X] = understood[n.X] || isB(n.X) && n.Sel.Name != "Run"
		case *ast.Ident:
			if isB(n) && !understood[n] {
				depth = anyDepth
			}
		}
		return !understood[n]
	})
	return min(depth, anyDepth)
}
