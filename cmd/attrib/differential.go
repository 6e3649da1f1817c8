package main

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/attrib/attrib/internal/build"
	"github.com/attrib/attrib/internal/build/checkout"
	"github.com/attrib/attrib/internal/format"
	"github.com/attrib/attrib/internal/job"
	"github.com/attrib/attrib/internal/measure"
	"github.com/attrib/attrib/internal/study/differential"
	"github.com/attrib/attrib/internal/suite"
	"github.com/attrib/attrib/internal/terminal"
)

func init() { commands = append(commands, newDifferentialCommand) }

type differentialFlags struct {
	suite     suiteFlags
	reference string
	only      []string
	json      bool
}

func newDifferentialCommand(a *app) *cobra.Command {
	f := &differentialFlags{}
	cmd := &cobra.Command{
		Use:   "differential",
		Short: "Check that the working tree gives the same results as a commit",
		Long: `Builds the suite's [differential] harness against a commit and against the
working tree, runs both, and compares their output line by line. Without a
harness, or given a selection of cases, it compares the workers' results.

It exits 1 if anything differs.`,
		Example: `  attrib differential
  attrib differential --reference main --only float
  attrib differential --area integer --backend mine`,
		Args:    cobra.NoArgs,
		PreRunE: needLinux,
		RunE: func(cmd *cobra.Command, _ []string) error {
			if f.reference == "" || slices.Contains(f.only, "") {
				return errors.New("--reference and --only cannot be empty")
			}
			f.findEmbeddedSource()
			j, err := f.suite.open(cmd, a)
			if err != nil {
				return err
			}
			defer j.Close()
			return f.run(cmd.Context(), a, j, slices.ContainsFunc([]string{"case", "area", "op", "bits", "backend"}, cmd.Flags().Changed))
		},
	}
	f.suite.add(cmd)
	f.suite.addSelection(cmd)
	cmd.Flags().StringVar(&f.reference, "reference", "HEAD", "the `commit` to compare with")
	cmd.Flags().StringArrayVar(&f.only, "only", nil, "run only this `section` of the harness; without a harness, this area")
	cmd.Flags().BoolVar(&f.json, "json", false, "print the outcome as JSON")
	cmd.Flags().Lookup("timeout").Usage = "the time limit of each section, or of each command to a worker"
	return cmd
}

// findEmbeddedSource names the embedded suite's folder if that suite is the one
// to run and this is attrib's own checkout, the one place where it has commits.
func (f *differentialFlags) findEmbeddedSource() {
	dir, err := os.Getwd()
	if s := f.suite; err != nil || s.SuiteDir != "" || s.Worker != "" || len(s.GoPackages) > 0 || suite.Find(dir) != "" {
		return
	}
	for ; dir != filepath.Dir(dir); dir = filepath.Dir(dir) {
		if source := filepath.Join(dir, "examples", "bignum"); suite.Find(source) != "" {
			f.suite.SuiteDir = source
			return
		}
	}
}

func (f *differentialFlags) run(ctx context.Context, a *app, j *job.Job, selected bool) error {
	if j.Worker != "" || j.Builder.Repo == nil && !j.Suite.Embedded {
		return errors.New("differential builds a commit of the project.\nRun it on an attrib.toml that is in a git repository")
	}
	commit, err := j.Resolve(ctx, f.reference)
	if err != nil {
		return err
	}
	o := &differential.Outcome{Reference: commit.Hash, Operations: []*differential.Operation{}, First: []differential.Difference{}}
	if j.Suite.Differential != nil && !selected {
		err = f.harnesses(ctx, a, j, commit, o)
	} else {
		err = f.workers(ctx, a, j, commit, o)
	}
	if a.log.End(); err != nil {
		return err
	}
	if ctx.Err() != nil {
		o.Errors = append(o.Errors, "interrupted")
	}
	o.Incomplete = len(o.Errors) > 0
	if f.json {
		encoder := json.NewEncoder(a.stdout)
		encoder.SetEscapeHTML(false)
		err = encoder.Encode(o)
	} else if strings.HasPrefix(commit.Hash, f.reference) {
		a.out.Differential(o, commit.Short())
	} else {
		a.out.Differential(o, fmt.Sprintf("%s (%s)", f.reference, commit.Short()))
	}
	for _, message := range o.Errors[:min(len(o.Errors), terminal.MaxFailures)] {
		a.log.Note("%s", message)
	}
	if more := len(o.Errors) - terminal.MaxFailures; more > 0 {
		a.log.Note("and %s; --json lists them", format.Plural(more, "more failure"))
	}
	switch {
	case err != nil:
		return err
	case o.Incomplete:
		return errIncomplete
	case o.Differing > 0:
		return errFinding
	}
	return nil
}

func (f *differentialFlags) harnesses(ctx context.Context, a *app, j *job.Job, commit checkout.Commit, o *differential.Outcome) error {
	const name = "differential"
	d := j.Suite.Differential
	job.AddEnv(&d.Recipe, j.Env)
	sections := d.Sections
	for _, section := range f.only {
		if len(d.Sections) > 0 && !slices.Contains(d.Sections, section) {
			return fmt.Errorf("there is no section %q; the harness has %s", section, strings.Join(d.Sections, ", "))
		}
	}
	if len(f.only) > 0 {
		sections = f.only
	} else if len(sections) == 0 {
		sections = []string{""}
	}
	if len(d.Harness) == 0 {
		a.log.Warn("[differential] names no harness files, so the reference is built with its own copy of them")
	}
	now, err := j.Builder.Build(ctx, name, d.Recipe)
	if err != nil {
		return err
	}
	was, err := j.Builder.BuildAt(ctx, name, d.Recipe, commit)
	if err != nil {
		return err
	}
	if o.Unit = "line"; was.Hash == now.Hash {
		o.Notes = append(o.Notes, "Both sides are the same program: no change reached the harness.")
	}
	harness := func(name string, p *build.Program) differential.Harness {
		l := p.Launch(false)
		return differential.Harness{Name: name, Args: l.Args, Dir: l.Dir, Env: l.Env}
	}
	a.log.Begin("comparing", len(sections))
	for _, section := range sections {
		o.Section(ctx, harness(commit.Short(), was), harness("the working tree", now), section, j.Timeout)
		a.log.Step()
	}
	return nil
}

func (f *differentialFlags) workers(ctx context.Context, a *app, j *job.Job, commit checkout.Commit, o *differential.Outcome) error {
	j.Selection.Areas = append(j.Selection.Areas, f.only...)
	targets, err := j.Targets(ctx, job.AllBackends)
	if err != nil {
		return err
	}
	pairs, err := j.Against(ctx, targets, commit)
	if err != nil {
		return err
	}
	var fresh []string
	var both []measure.Target
	was, now := map[*measure.Backend][]measure.Target{}, map[*measure.Backend][]measure.Target{}
	for _, p := range pairs {
		if b := p.Now.Backend; p.Was == nil {
			fresh = append(fresh, p.Now.Key())
		} else {
			both, was[b], now[b] = append(both, p.Now), append(was[b], *p.Was), append(now[b], p.Now)
		}
	}
	o.Unit = "result"
	a.log.Begin("comparing", len(both))
	for _, b := range job.Backends(both) {
		job.CompareResults(ctx, o, was[b], now[b], a.log.Step)
	}
	if len(fresh) > 0 {
		o.Notes = append(o.Notes, "not compared, since the reference lacks them: "+format.Some(fresh, 10))
	}
	for _, err := range j.Failures {
		o.Errors = append(o.Errors, err.Error())
	}
	if o.Compared == 0 && len(o.Errors) == 0 && ctx.Err() == nil {
		o.Errors = append(o.Errors, "no case gives a result on both sides, so nothing was compared.\nGive the cases a result for check, or the suite a [differential] harness")
	}
	return nil
}
