package main

import (
	"errors"
	"fmt"
	"io"

	"github.com/attrib/attrib/internal/harness"
	"github.com/attrib/attrib/internal/pipeline"
	"github.com/attrib/attrib/internal/terminal"

	"github.com/spf13/cobra"
)

// suiteFlags name a suite and select its cases.
type suiteFlags struct {
	source pipeline.Source
	choice pipeline.Choice
	asked  harness.Asked
	tags   string
	input  string // the file that is a command's standard input
}

// add registers the flags that name the suite.
func (s *suiteFlags) add(cmd *cobra.Command) {
	f := cmd.Flags()
	f.StringVar(&s.source.Dir, "suite", "", "the `folder` of attrib.toml (default: the nearest upward, else the embedded suite)")
	f.StringVar(&s.source.Worker, "worker", "", "measure the worker at this `path`, already built")
	f.StringVar(&s.source.Catalog, "catalog", "", "the catalog `file` of --worker")
	f.StringArrayVar(&s.asked.Go, "go", nil, "measure the benchmarks of these Go `packages`, unchanged")
	f.StringVar(&s.tags, "tags", "", "build `tags` for --go, or features for --cargo")
	f.BoolVar(&s.asked.Cargo, "cargo", false, "measure the criterion or divan benchmarks of this Cargo package or workspace, unchanged")
	f.StringArrayVar(&s.asked.Pytest, "pytest", nil, "measure the pytest-benchmark tests under this `path`, unchanged")
	f.StringArrayVar(&s.source.Env, "env", nil, "give workers a variable: `NAME[=value]`")
	f.StringSliceVar(&s.choice.Backends, "backend", nil, "use this `backend`")
	f.DurationVar(&s.source.Timeout, "timeout", pipeline.UsualTimeout, "the time limit of each command to a worker")
	_ = cmd.MarkFlagDirname("suite")
}

// addSelection registers the flags that select cases.
func (s *suiteFlags) addSelection(cmd *cobra.Command) {
	f := cmd.Flags()
	f.StringArrayVar(&s.choice.Selection.Cases, "case", nil, "select the cases whose id matches this `glob`")
	f.StringSliceVar(&s.choice.Selection.Areas, "area", nil, "select this `area`: the first part of an id")
	f.StringSliceVar(&s.choice.Selection.Ops, "op", nil, "select this `operation`: the middle of an id")
	f.StringSliceVar(&s.choice.Selection.Bits, "bits", nil, "select this `size`: the last part of an id")
}

// spec returns a spec that names the suite and its cases, and asks for nothing yet.
func (s *suiteFlags) spec(cmd *cobra.Command) (pipeline.Spec, error) {
	source := s.source
	if source.Timeout <= 0 {
		return pipeline.Spec{}, errors.New("--timeout must be above zero, such as 30s or 10m")
	}
	// An unset variable in a script must not quietly select something else.
	for _, name := range []string{"suite", "worker", "catalog", "baseline", "baseline-worker", "compare"} {
		if f := cmd.Flags().Lookup(name); f != nil && f.Changed && f.Value.String() == "" {
			return pipeline.Spec{}, fmt.Errorf("--%s is empty", name)
		}
	}
	source, oneWay := source.Asking(s.asked.Queries())
	source.Query.Tags, source.Query.Input = s.tags, s.input
	if !oneWay {
		return pipeline.Spec{}, errors.New("--suite, --worker, --go, --cargo, --pytest and a command after -- each name the suite; give one")
	}
	if source.Catalog != "" && source.Worker == "" {
		return pipeline.Spec{}, errors.New("--catalog goes with --worker; a suite names its own in attrib.toml")
	}
	return pipeline.Spec{Source: source, Choice: s.choice}, nil
}

// completeCases offers the ids of the catalog, which takes no build.
func (s *suiteFlags) completeCases(cmd *cobra.Command, args []string, _ string) (ids []string, _ cobra.ShellCompDirective) {
	spec, err := s.spec(cmd)
	if err != nil || len(args) > 0 {
		return nil, cobra.ShellCompDirectiveNoFileComp
	}
	if p, err := pipeline.Open(cmd.Context(), spec.Source, terminal.NewLog(io.Discard)); err == nil {
		defer p.Close()
		rows, _ := p.Rows(cmd.Context())
		for _, row := range rows {
			ids = append(ids, row.ID)
		}
	}
	return ids, cobra.ShellCompDirectiveNoFileComp
}
