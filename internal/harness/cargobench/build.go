package cargobench

import (
	"context"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/attrib/attrib/internal/build/cargo"
	"github.com/attrib/attrib/internal/harness/takeover"
	"github.com/attrib/attrib/internal/suite"
)

// A tool builds all bench targets of one package at once, so that the framework is compiled once for them all.
type tool struct {
	crate    string
	dir      string
	benches  []string
	features string

	bench  string            // the target that this part of the backend runs
	owners map[string]string // the first target that listed each id; all parts share it
}

func (t tool) Subject() string { return "the benchmarks of " + t.crate }

func (t tool) Compiler() string { return "rustc" }

func (t tool) Identity() string {
	return fmt.Sprintf("cargo bench %q %q %q", t.crate, t.benches, t.features)
}

// OwnHarness allows a commit its own benchmarks, since one of a new function keeps today's from compiling there.
func (t tool) OwnHarness(commit string) string {
	return fmt.Sprintf("Today's benchmarks of %s do not compile at %s, so that side ran its own. "+
		"A change to a benchmark itself shows as a change in its count.", t.crate, commit)
}

func (t tool) Build(ctx context.Context, site suite.Site) (product suite.Product, err error) {
	dir := site.Place(t.dir)
	id, args, err := t.args(ctx, dir, site.Env)
	if err != nil {
		return product, err
	}
	// The name would be ambiguous for a crate that the framework itself depends on.
	built, err := cargo.Run(ctx, site, cargo.Request{Dir: dir, Args: append(slices.Clone(args), "--package", id), Profile: "bench"})
	if err != nil {
		return product, err
	}
	for _, bench := range t.benches {
		at := slices.IndexFunc(built, func(e cargo.Executable) bool { return e.Name == bench && slices.Contains(e.Kinds, "bench") })
		if at < 0 {
			// This commit lacks the target. Its part gets a program that has no benchmarks.
			err = os.WriteFile(filepath.Join(site.Out, bench), []byte("#!/bin/sh\n"), 0o755)
		} else {
			err = built[at].Install(site, bench)
		}
		if err != nil {
			return product, err
		}
	}
	product.Command = "cargo " + strings.Join(args, " ") + " --package " + t.crate
	return product, nil
}

// args returns the package's id, and Cargo's arguments for those of its targets that a side has, with the features that they require.
func (t tool) args(ctx context.Context, dir string, env []string) (id string, args []string, err error) {
	if _, err := os.Stat(filepath.Join(dir, "Cargo.toml")); err != nil {
		return "", nil, suite.ErrNoCases
	}
	w, err := describe(ctx, dir, env)
	if err != nil {
		return "", nil, err
	}
	var targets []string
	features := strings.FieldsFunc(t.features, func(r rune) bool { return r == ',' || r == ' ' })
	for _, c := range w.Packages {
		for _, bench := range c.benches() {
			if c.Name == t.crate && slices.Contains(t.benches, bench.Name) {
				id = c.ID
				targets = append(targets, "--bench", bench.Name)
				features = append(features, bench.Features...)
			}
		}
	}
	if len(targets) == 0 {
		return "", nil, suite.ErrNoCases
	}
	args = append([]string{"bench", "--no-run"}, targets...)
	if len(features) > 0 {
		slices.Sort(features)
		args = append(args, "--features", strings.Join(slices.Compact(features), ","))
	}
	return id, args, nil
}

// Distinct labels the benchmarks whose ids another target has already.
func (t tool) Distinct(benchmarks []takeover.Benchmark) []takeover.Benchmark {
	own := t.crate + "/" + t.bench
	benchmarks = slices.Clone(benchmarks)
	for i, b := range benchmarks {
		if _, listed := t.owners[b.ID]; !listed {
			t.owners[b.ID] = own
		}
		if t.owners[b.ID] != own {
			benchmarks[i].Labels = map[string]string{"bench": own}
			maps.Copy(benchmarks[i].Labels, b.Labels)
		}
	}
	return benchmarks
}
