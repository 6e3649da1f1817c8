package build

import (
	"context"
	"encoding/json"
	"maps"
	"path/filepath"
	"slices"
	"strings"

	"github.com/attrib/attrib/internal/build/cache"
	"github.com/attrib/attrib/internal/build/checkout"
	"github.com/attrib/attrib/internal/build/inputs"
	"github.com/attrib/attrib/internal/build/side"
	"github.com/attrib/attrib/internal/suite"
)

// This file serves a caller that builds many commits, one after another.

// Retain removes the trees of all programs but the given ones, and lets the cache
// drop their builds. No other program of this Builder may be started again.
func (b *Builder) Retain(programs []*Program) {
	var trees []*side.Tree
	entries := []string{b.kit}
	for _, p := range programs {
		trees = append(trees, p.task.tree)
		entries = append(entries, p.task.entry)
	}
	if b.yard != nil {
		b.yard.Retain(trees)
	}
	for _, entry := range b.products {
		if !slices.Contains(entries, entry) {
			cache.LetGo(entry)
		}
	}
	b.products = nil
}

// HarnessKey hashes what every commit's build of a backend takes from today: its
// recipe, harness, data and flags. It leaves out the compiler, and where the project lies.
func (b *Builder) HarnessKey(ctx context.Context, entry suite.Backend) (string, error) {
	r := entry.Recipe
	laid, err := b.Laid(ctx, r)
	if err != nil {
		return "", err
	}
	subject := ""
	if r.Tool != nil {
		subject = r.Tool.Subject()
	}
	flags := EnvMap(checkout.Environ())
	maps.DeleteFunc(flags, func(name, _ string) bool {
		isFlags := strings.HasSuffix(name, "FLAGS") && toolVariables.MatchString(name)
		return !isFlags && !slices.Contains(r.PassEnv, name)
	})
	recipe, err := json.Marshal([]any{subject, r.Build, r.Go, r.Cargo, r.Run, r.Dir, r.Env, entry.Framework, entry.Commands, flags})
	parts := []string{strings.ReplaceAll(string(recipe), b.Root, "."), b.kitKey}
	for _, name := range laid {
		parts = append(parts, name, inputs.State(filepath.Join(b.Root, name)))
	}
	return cache.Key(parts...), err
}

// OwnHarness reports whether today's harness did not build at the program's commit, which then kept its own.
func (p *Program) OwnHarness() bool { return p.task != nil && p.task.ownHarness != "" }
