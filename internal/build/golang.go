package build

import (
	"context"
	"os"
	"path/filepath"
	"regexp"

	"github.com/attrib/attrib/internal/build/cache"
	"github.com/attrib/attrib/internal/build/gotool"
	"github.com/attrib/attrib/worker/kit"
)

// buildGo builds a recipe's Go package.
func (t *task) buildGo(ctx context.Context, env []string) error {
	made, err := gotool.Build(ctx, gotool.Request{Dir: t.dir(), Package: t.recipe.Go, Root: t.root, Env: env}, t.out)
	if err != nil && ctx.Err() == nil {
		return t.failed(err)
	}
	t.accept(made)
	return err
}

// goKey changes whenever attrib's own part in a Go build does.
func goKey() string { return cache.Key(contentKey(kit.Files("go")), gotool.Additions()) }

var kitPackage = regexp.MustCompile(`(?m)^package attrib\b`)

// isGoKit reports whether a file belongs to a copy of the Go kit.
func isGoKit(path string) bool {
	if filepath.Base(filepath.Dir(path)) != "attrib" || kit.Files("go")[filepath.Base(path)] == nil {
		return false
	}
	text, err := os.ReadFile(path)
	return err == nil && (filepath.Ext(path) == ".s" || kitPackage.Match(text))
}
