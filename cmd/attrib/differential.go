package main

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/attrib/attrib/internal/format"
	"github.com/attrib/attrib/internal/study/differential"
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
		RunE:    func(cmd *cobra.Command, _ []string) error { return f.run(cmd, a) },
	}
	f.suite.add(cmd)
	f.suite.addSelection(cmd)
	cmd.Flags().StringVar(&f.reference, "reference", "HEAD", "the `commit` to compare with")
	cmd.Flags().StringArrayVar(&f.only, "only", nil, "run only this `section` of the harness; without a harness, this area")
	cmd.Flags().BoolVar(&f.json, "json", false, "print the outcome as JSON")
	cmd.Flags().Lookup("timeout").Usage = "the time limit of each section, or of each command to a worker"
	return cmd
}

func (f *differentialFlags) run(cmd *cobra.Command, a *app) error {
	if f.reference == "" || slices.Contains(f.only, "") {
		return errors.New("--reference and --only cannot be empty")
	}
	spec, err := f.suite.spec(cmd)
	if err != nil {
		return err
	}
	selects := slices.ContainsFunc([]string{"case", "area", "op", "bits", "backend"}, cmd.Flags().Changed)
	asked := differential.Spec{Source: spec.Source, Choice: spec.Choice, Reference: f.reference, Only: f.only, Workers: selects}
	o, commit, err := differential.Run(cmd.Context(), asked, a.log)
	if err != nil {
		return err
	}
	a.log.End()
	if f.json {
		err = a.printJSON(o)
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
