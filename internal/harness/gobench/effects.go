package gobench

import (
	"go/ast"
	"go/token"
	"go/types"
	"maps"
	"regexp"
	"slices"
	"strings"
)

// A change is one way in which code may alter a variable, or what it refers to.
type change struct {
	of  types.Object
	how string // the form of an assignment, or the name of a function that is handed the variable
}

// replaced is how a variable changes when it is given a new value, whatever it held.
const replaced = "="

// effects are the variables that some code uses, and the changes that it may make.
type effects struct {
	reads   map[types.Object]bool
	changes map[change]bool
	left    map[change]bool // those of the changes that other benchmarks may be meant to find
	calls   []ast.Node      // the package's functions that it names
}

// outside stands for files and the environment, as far as package os shows their use.
var outside = types.NewVar(token.NoPos, nil, "outside", nil)

var (
	changesOutside = []string{"Create", "OpenFile", "WriteFile", "Mkdir", "MkdirAll", "Setenv"}
	readsOutside   = []string{"Open", "ReadFile", "ReadDir", "Stat", "Getenv", "LookupEnv"}
)

// Imported code is not read. It is taken to change a receiver if its name says
// so, and an argument if it sorts or fills one.
var (
	changesReceiver = regexp.MustCompile(`^(Add|App|Batch|Create|Delete|Enq|Exec|Fill|Grow|Ins|LoadOr|Offer|Push|Put|Register|Remove|Replace$|ReplaceOr|Save|Send|Set|Store|Swap|Up|Write)`)
	changesArgument = regexp.MustCompile(`^(Add|Copy$|Fill|Float64s$|Fprint|Init|Ints$|Push|Read$|Reverse$|Shuffle|Slice|Sort|Stable|Store|Strings$|Unmarshal|copy|delete|clear|close)`)
)

// A program is a package and its tests.
type program struct {
	info      *types.Info
	positions *token.FileSet
	bodies    map[types.Object]ast.Node // of functions, and of variables that are defined as one
	origins   map[types.Object]ast.Expr // what a local variable was defined as
	timers    map[types.Object]bool     // parameters of a type from package testing
	known     map[ast.Node]*effects
}

func (p *program) inTests(code ast.Node) bool {
	return strings.HasSuffix(p.positions.File(code.Pos()).Name(), "_test.go")
}

// root returns the variable through which an expression reaches its value, or nil.
func (p *program) root(e ast.Expr) types.Object {
	// The bound ends the search in functions that return each other's results.
	for range 32 {
		switch x := ast.Unparen(e).(type) {
		case *ast.Ident:
			v, ok := p.info.ObjectOf(x).(*types.Var)
			if !ok || p.timers[v] {
				return nil
			}
			if origin := p.origins[v]; origin != nil {
				// A variable stands for itself while its origin is followed.
				delete(p.origins, v)
				defer func() { p.origins[v] = origin }()
				if first := p.root(origin); first != nil {
					return first
				}
			}
			return v
		case *ast.SelectorExpr:
			e = x.X
			if isGlobal(p.info.Uses[x.Sel]) {
				e = x.Sel
			}
		case *ast.IndexExpr:
			e = x.X
		case *ast.SliceExpr:
			e = x.X
		case *ast.StarExpr:
			e = x.X
		case *ast.UnaryExpr:
			e = x.X
		case *ast.TypeAssertExpr:
			e = x.X
		case *ast.CallExpr:
			e = p.result(x)
		default:
			return nil
		}
	}
	return nil
}

// result returns an expression that a call's result may refer into, or nil.
func (p *program) result(call *ast.CallExpr) ast.Expr {
	name, receiver := p.callee(call)
	function, ok := p.bodies[p.object(name)].(*ast.FuncDecl)
	if !ok || receiver != nil || len(function.Body.List) == 0 {
		return receiver
	}
	last, ok := function.Body.List[len(function.Body.List)-1].(*ast.ReturnStmt)
	if !ok || len(last.Results) == 0 {
		return nil
	}
	returned := last.Results[0]
	if address, ok := returned.(*ast.UnaryExpr); ok {
		returned = address.X
	}
	if ident, ok := returned.(*ast.Ident); ok && isGlobal(p.info.Uses[ident]) {
		return ident
	}
	return nil
}

// callee returns the name of what is called, if it has one, and its receiver, if it is a method.
func (p *program) callee(call *ast.CallExpr) (name *ast.Ident, receiver ast.Expr) {
	switch f := ast.Unparen(call.Fun).(type) {
	case *ast.Ident:
		return f, nil
	case *ast.SelectorExpr:
		if p.packageOf(f) != "" {
			return f.Sel, nil
		}
		return f.Sel, f.X
	}
	return nil, nil
}

// packageOf returns the import path in a name such as os.Open, or "".
func (p *program) packageOf(selector *ast.SelectorExpr) string {
	ident, _ := selector.X.(*ast.Ident)
	if imported, ok := p.info.Uses[ident].(*types.PkgName); ok {
		return imported.Imported().Path()
	}
	return ""
}

// object returns what a name stands for. An instance of a generic function stands for that function.
func (p *program) object(name *ast.Ident) types.Object {
	if function, ok := p.info.Uses[name].(*types.Func); ok {
		return function.Origin()
	}
	return p.info.Uses[name]
}

func isGlobal(o types.Object) bool {
	_, isVariable := o.(*types.Var)
	return o == outside || isVariable && o.Pkg() != nil && o.Parent() == o.Pkg().Scope()
}

// isPlain reports whether a value is a number or a string, through which nothing can be changed.
func isPlain(t types.Type) bool {
	if t == nil {
		return false
	}
	basic, ok := t.Underlying().(*types.Basic)
	return ok && basic.Kind() != types.Invalid
}

// own returns the effects of a function's own text.
func (p *program) own(function ast.Node) *effects {
	if p.known[function] == nil {
		// A recursive function finds what is known of it so far.
		p.known[function] = &effects{reads: map[types.Object]bool{}, changes: map[change]bool{}}
		p.collect(function, p.known[function], func(ast.Node) bool { return true })
	}
	return p.known[function]
}

// collect adds to e the effects of those parts of the code that are wanted.
func (p *program) collect(code ast.Node, e *effects, wanted func(ast.Node) bool) {
	// Results are often assigned or added to a variable only to keep them alive.
	onlyWritten := map[ast.Node]bool{}
	assign := func(how string, targets ...ast.Expr) {
		for _, target := range targets {
			v := p.root(target)
			if ident, ok := target.(*ast.Ident); ok {
				v, onlyWritten[ident] = p.info.Uses[ident], true
			}
			e.changes[change{of: v, how: form(target) + how}] = true
		}
	}
	// Up to here, code is within an if statement or a sync.Once.
	conditionEnd := token.NoPos
	ast.Inspect(code, func(n ast.Node) bool {
		if n == nil || !wanted(n) {
			return false
		}
		switch n := n.(type) {
		case *ast.AssignStmt:
			how := p.update(n)
			if how == replaced && n.Pos() < conditionEnd {
				how = "maybe " + replaced
			}
			assign(how, n.Lhs...)
		case *ast.IfStmt:
			conditionEnd = max(conditionEnd, n.End())
		case *ast.IncDecStmt:
			assign(n.Tok.String(), n.X)
		case *ast.SendStmt:
			e.changes[change{of: p.root(n.Chan), how: "<-"}] = true
		case *ast.CallExpr:
			if name, _ := p.callee(n); name != nil && name.Name == "Do" {
				conditionEnd = max(conditionEnd, n.End())
			}
			p.collectCall(n, e)
		case *ast.Ident:
			o := p.object(n)
			if v, ok := o.(*types.Var); ok && !v.IsField() && !onlyWritten[n] {
				e.reads[v] = true
				e.reads[p.root(n)] = true
			}
			if body := p.bodies[o]; body != nil {
				e.calls = append(e.calls, body)
			}
		}
		return true
	})
	delete(e.reads, nil)
}

// form returns the shape of an assignment's target without its names, such as ".items[]".
func form(target ast.Expr) string {
	switch t := target.(type) {
	case *ast.SelectorExpr:
		return form(t.X) + "." + t.Sel.Name
	case *ast.IndexExpr:
		return form(t.X) + "[]"
	}
	return ""
}

// update tells apart the assignments that build on what a variable held, such as
// a push and a pop. Those that replace it are all alike.
func (p *program) update(assignment *ast.AssignStmt) string {
	target := p.root(assignment.Lhs[0])
	how := assignment.Tok.String()
	ast.Inspect(assignment.Rhs[0], func(n ast.Node) bool {
		if ident, ok := n.(*ast.Ident); ok && target != nil && p.info.Uses[ident] == target {
			how = types.ExprString(assignment.Rhs[0])
		}
		return true
	})
	return how
}

func (p *program) collectCall(call *ast.CallExpr, e *effects) {
	name, receiver := p.callee(call)
	if name == nil || p.info.Types[call.Fun].IsType() {
		return
	}
	if selector, ok := call.Fun.(*ast.SelectorExpr); ok && p.packageOf(selector) == "os" {
		if slices.Contains(changesOutside, name.Name) {
			e.changes[change{of: outside}] = true
		}
		if slices.Contains(readsOutside, name.Name) {
			e.reads[outside] = true
		}
	}
	handed := call.Args
	if _, ok := p.object(name).(*types.Builtin); ok {
		handed = handed[:min(1, len(handed))]
	}
	body := p.bodies[p.object(name)]
	alters := func(i int) bool {
		switch {
		case body != nil:
			return p.alters(body, i)
		case i < 0:
			return changesReceiver.MatchString(name.Name)
		}
		return changesArgument.MatchString(name.Name)
	}
	for i, argument := range handed {
		if !isPlain(p.info.TypeOf(argument)) && alters(i) {
			e.changes[change{of: p.root(argument), how: name.Name}] = true
		}
	}
	if receiver != nil && alters(-1) {
		e.changes[change{of: p.root(receiver), how: name.Name}] = true
	}
}

// alters reports whether a function may change something through its argument
// number i. The receiver has the number -1.
func (p *program) alters(function ast.Node, i int) bool {
	var fields *ast.FieldList
	switch f := function.(type) {
	case *ast.FuncLit:
		fields = f.Type.Params
	case *ast.FuncDecl:
		fields = f.Type.Params
		if i < 0 {
			fields, i = f.Recv, 0
		}
	}
	if fields == nil || i < 0 {
		return true
	}
	var names []*ast.Ident
	for _, field := range fields.List {
		names = append(names, field.Names...)
	}
	if len(names) == 0 {
		return false
	}
	parameter := p.info.Defs[names[min(i, len(names)-1)]]
	for c := range p.own(function).changes {
		if c.of == parameter {
			return true
		}
	}
	return false
}

// reach returns the effects of some test code together with those of all that it
// calls. Changes deep in the package are to its own caches and pools, so only those
// of functions that the tests call themselves are left for others.
func (p *program) reach(start *effects) effects {
	all := effects{reads: maps.Clone(start.reads), changes: maps.Clone(start.changes), calls: slices.Clone(start.calls)}
	seen := map[ast.Node]bool{}
	for i := 0; i < len(all.calls); i++ {
		if function := all.calls[i]; !seen[function] {
			seen[function] = true
			e := p.own(function)
			maps.Copy(all.reads, e.reads)
			maps.Copy(all.changes, e.changes)
			all.calls = append(all.calls, e.calls...)
		}
	}
	all.calls = slices.Collect(maps.Keys(seen))
	all.left = maps.Clone(start.changes)
	near := slices.Clone(start.calls)
	for function := range seen {
		if p.inTests(function) {
			near = append(near, p.own(function).calls...)
		}
	}
	for _, function := range near {
		maps.Copy(all.left, p.own(function).changes)
	}
	return all
}
