package build

import (
	"context"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/attrib/attrib/internal/cache"
	"github.com/attrib/attrib/internal/checkout"
	"github.com/attrib/attrib/internal/gobuild"
	"github.com/attrib/attrib/internal/suite"
	"github.com/attrib/attrib/worker/kit"
)

// goRequest returns the Go build of the task's recipe.
func (t *task) goRequest(env []string) gobuild.Request {
	r := gobuild.Request{Dir: t.dir(), Package: t.recipe.Go, Root: t.root, Env: env}
	if test := t.recipe.GoTest; test != nil {
		r.Dir, r.Package, r.Tags, r.Test = t.moved(test.Dir), test.ImportPath, test.Tags, true
	}
	// The go command believes PWD, which names the worker's folder.
	r.Env = append(slices.Clip(r.Env), "PWD="+r.Dir)
	return r
}

// buildGo builds a recipe's Go package, or its unchanged benchmarks.
func (t *task) buildGo(ctx context.Context, env []string) error {
	request := t.goRequest(env)
	t.product.Command = "go build -trimpath " + request.Package
	if request.Test {
		t.product.Command = "go test -c -trimpath"
	}
	result, err := gobuild.Build(ctx, request, t.out)
	if err != nil {
		return t.goFailed(ctx, err)
	}
	if run := t.recipe.Run; len(run) == 0 || strings.Trim(run[0], "${}") == "ATTRIB_OUT" {
		t.product.Counting = result.Count
	}
	t.product.Notes = append(t.product.Notes, result.Notes...)
	t.product.Warnings = append(t.product.Warnings, result.Warnings...)
	// A package's folder comes before the one that holds it.
	for _, from := range slices.Backward(slices.Sorted(maps.Keys(result.Paths))) {
		t.product.Prefixes = append(t.product.Prefixes, prefix{from, result.Paths[from]})
	}
	return nil
}

func (t *task) goFailed(ctx context.Context, err error) error {
	switch test := t.recipe.GoTest; {
	case ctx.Err() != nil:
		return err
	case test == nil:
		return t.failed(err)
	case t.commit != nil:
		return fmt.Errorf("the tests of %s %w at %s: %w", test.ImportPath, ErrFailed, t.commit.Short(), err)
	default:
		return fmt.Errorf("the tests of %s %w: %w", test.ImportPath, ErrFailed, err)
	}
}

// goTestSources returns the files that a package's benchmarks are made of, so
// that an edit rebuilds only the packages that it reaches. Test data may name
// sub-benchmarks.
func (b *Builder) goTestSources(ctx context.Context, r suite.Recipe) ([]string, error) {
	t := &task{Builder: b, recipe: r, root: b.Root}
	paths, err := gobuild.Sources(ctx, t.goRequest(EnvList(r.Env)))
	if err != nil {
		return nil, t.goFailed(ctx, err)
	}
	return append(paths, matching(r.Dir, r.Data)...), nil
}

// ownTestsAt builds a package at a commit with that commit's test files, once
// today's have failed there: one new test of a new function is enough for that.
func (b *Builder) ownTestsAt(ctx context.Context, name string, r suite.Recipe, commit checkout.Commit) (*Program, error) {
	r.Harness = nil
	program, err := b.BuildAt(ctx, name, r, commit)
	if err == nil {
		program.Notes = append(slices.Clip(program.Notes), fmt.Sprintf("Today's test files of %s do not compile at %s, so that side ran its own. "+
			"A change to a benchmark itself shows as a change in its count.", r.GoTest.ImportPath, commit.Short()))
	}
	return program, err
}

// goKey changes whenever attrib's own part in a Go build does.
func goKey() string { return cache.Key(contentKey(kit.Files("go")), gobuild.Additions()) }

var kitPackage = regexp.MustCompile(`(?m)^package attrib\b`)

// isGoKit reports whether a file belongs to a copy of the Go kit.
func isGoKit(path string) bool {
	if filepath.Base(filepath.Dir(path)) != "attrib" || kit.Files("go")[filepath.Base(path)] == nil {
		return false
	}
	text, err := os.ReadFile(path)
	return err == nil && (filepath.Ext(path) == ".s" || kitPackage.Match(text))
}
