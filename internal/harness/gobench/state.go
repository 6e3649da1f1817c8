package gobench

import (
	"go/ast"
	"go/parser"
	"go/token"
	"go/types"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/attrib/attrib/internal/build/gotool"
)

// Under `go test` a benchmark finds whatever state the earlier ones left. To run
// them all before each case, in each process, would cost more than the measuring.
// So the sources decide: an earlier benchmark is run if it may change a variable
// that the case uses. A change that the case makes itself, as in filling a cache
// or a fixture on first use, is no reason.

// stateRules is part of a build's key. It must change when the rules do.
const stateRules = 1

// withState returns the benchmarks with the fields after and shares filled in.
func withState(pkg gotool.Package, benchmarks []benchmark) []benchmark {
	p, functions := readProgram(pkg)
	benchmarks = slices.Clone(benchmarks)
	all := make([]effects, len(benchmarks))
	for i := range benchmarks {
		b := &benchmarks[i]
		function := functions(*b)
		if function == nil {
			continue
		}
		all[i] = p.reach(p.own(function))
		b.shares = b.depth > 0 && p.subsShare(append(all[i].calls, function))
		// Of the benchmarks that make one change, the last leaves the state.
		made := map[change]bool{}
		for j := i - 1; j >= 0; j-- {
			needed := false
			for _, c := range leaves(all[j], all[i], isGlobal) {
				needed = needed || !made[c]
				made[c] = true
			}
			if needed {
				b.after = append(b.after, benchmarks[j].name)
			}
		}
		slices.Reverse(b.after)
	}
	return benchmarks
}

// leaves returns the changes that earlier code makes to shared variables, and that
// later code would find but not make itself.
func leaves(earlier, later effects, shared func(types.Object) bool) (found []change) {
	for c := range earlier.left {
		if later.reads[c.of] && !later.changes[c] && !later.changes[change{c.of, replaced}] && shared(c.of) {
			found = append(found, c)
		}
	}
	return found
}

// subsShare reports whether one of the sub-benchmarks in these functions may leave
// state for another, or for the code that starts another.
func (p *program) subsShare(functions []ast.Node) bool {
	var parts []part
	for _, function := range functions {
		if p.inTests(function) {
			parts = append(parts, p.partsOf(function)...)
		}
	}
	for _, first := range parts {
		// The variables of a part, and of the functions that it calls, end with it.
		shared := func(v types.Object) bool {
			within := func(n ast.Node) bool { return n.Pos() <= v.Pos() && v.Pos() < n.End() }
			return isGlobal(v) || !within(first.code) && !slices.ContainsFunc(first.calls, within)
		}
		if len(leaves(first.effects, first.following, shared)) > 0 {
			return true
		}
		for _, second := range parts {
			// Within one function, parts run in the order in which they are written.
			inOrder := second.at >= first.end
			if second.parent != first.parent {
				inOrder = first.isSub && second.isSub
			}
			if inOrder && len(leaves(first.effects, second.effects, shared)) > 0 {
				return true
			}
		}
	}
	return false
}

// A part is a function that a sub-benchmark may run.
type part struct {
	effects
	code, parent ast.Node
	at, end      token.Pos // where the parent names it
	isSub        bool      // It is passed to Run itself.
	following    effects   // of the parent's own code from there to its last use of Run
}

// partsOf returns the functions that a parent passes to Run, or keeps in a table.
func (p *program) partsOf(parent ast.Node) (parts []part) {
	var values []ast.Expr
	lastRun, subs := token.NoPos, map[ast.Expr]bool{}
	ast.Inspect(parent, func(n ast.Node) bool {
		switch n := n.(type) {
		case *ast.CallExpr:
			if name, receiver := p.callee(n); receiver != nil && name.Name == "Run" && len(n.Args) == 2 {
				lastRun = max(lastRun, n.Args[1].Pos())
				subs[n.Args[1]] = true
			}
			values = append(values, n.Args...)
		case *ast.CompositeLit:
			values = append(values, n.Elts...)
		case *ast.KeyValueExpr:
			values = append(values, n.Value)
		}
		return true
	})
	for _, value := range values {
		var code ast.Node
		switch v := value.(type) {
		case *ast.FuncLit:
			code = v
		case *ast.Ident:
			code = p.bodies[p.object(v)]
		case *ast.SelectorExpr:
			code = p.bodies[p.object(v.Sel)]
		}
		if code == nil {
			continue
		}
		following := &effects{reads: map[types.Object]bool{}, changes: map[change]bool{}}
		p.collect(parent, following, func(n ast.Node) bool {
			_, isFunction := n.(*ast.FuncLit)
			laterFunction := isFunction && n.Pos() >= value.End()
			return n.End() > value.End() && n.Pos() < lastRun && !laterFunction
		})
		parts = append(parts, part{p.reach(p.own(code)), code, parent, value.Pos(), value.End(), subs[value], p.reach(following)})
	}
	return parts
}

// readProgram resolves the names in a package and its tests, and returns a way to
// find a benchmark's function. Errors are the compiler's to report.
func readProgram(pkg gotool.Package) (*program, func(benchmark) ast.Node) {
	p := &program{
		info:   &types.Info{Defs: map[*ast.Ident]types.Object{}, Uses: map[*ast.Ident]types.Object{}, Types: map[ast.Expr]types.TypeAndValue{}},
		bodies: map[types.Object]ast.Node{}, origins: map[types.Object]ast.Expr{}, timers: map[types.Object]bool{}, known: map[ast.Node]*effects{},
	}
	p.positions = token.NewFileSet()
	known := importer{}
	check := func(importPath string, names []string) *types.Package {
		var files []*ast.File
		for _, name := range names {
			if file, err := parser.ParseFile(p.positions, filepath.Join(pkg.Dir, name), nil, parser.SkipObjectResolution); err == nil {
				files = append(files, file)
			}
		}
		config := types.Config{Importer: known, FakeImportC: true, Error: func(error) {}}
		known[importPath], _ = config.Check(importPath, p.positions, files, p.info)
		for _, file := range files {
			ast.Inspect(file, p.learn)
		}
		return known[importPath]
	}
	internal := check(pkg.ImportPath, slices.Concat(pkg.GoFiles, pkg.CgoFiles, pkg.TestGoFiles))
	external := check(pkg.ImportPath+"_test", pkg.XTestGoFiles)
	return p, func(b benchmark) ast.Node {
		if b.external {
			return p.bodies[external.Scope().Lookup(b.function)]
		}
		return p.bodies[internal.Scope().Lookup(b.function)]
	}
}

// learn notes what a declaration defines.
func (p *program) learn(n ast.Node) bool {
	switch n := n.(type) {
	case *ast.FuncDecl:
		if o := p.info.Defs[n.Name]; o != nil && n.Body != nil {
			p.bodies[o] = n
		}
	case *ast.AssignStmt:
		for i, value := range n.Rhs[:min(len(n.Rhs), len(n.Lhs))] {
			name, _ := n.Lhs[i].(*ast.Ident)
			p.define(p.info.Defs[name], value)
		}
	case *ast.ValueSpec:
		for i, value := range n.Values[:min(len(n.Values), len(n.Names))] {
			p.define(p.info.Defs[n.Names[i]], value)
		}
	case *ast.Field:
		for _, name := range n.Names {
			written := types.ExprString(n.Type)
			if o := p.info.Defs[name]; o != nil && slices.Contains([]string{"*testing.B", "testing.TB", "*testing.PB"}, written) {
				p.timers[o] = true
			}
		}
	}
	return true
}

func (p *program) define(v types.Object, value ast.Expr) {
	if v == nil {
		return
	}
	if literal, ok := value.(*ast.FuncLit); ok {
		p.bodies[v] = literal
	} else if !isGlobal(v) && !isPlain(v.Type()) {
		p.origins[v] = value
	}
}

// An importer holds the packages that were read, and gives an empty one for any other.
type importer map[string]*types.Package

func (known importer) Import(importPath string) (*types.Package, error) {
	if p := known[importPath]; p != nil {
		return p, nil
	}
	name := path.Base(importPath)
	if version := strings.TrimLeft(name, "v0123456789"); version == "" {
		name = path.Base(path.Dir(importPath))
	}
	p := types.NewPackage(importPath, name)
	p.MarkComplete()
	return p, nil
}
