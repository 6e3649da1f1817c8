package main

import (
	"errors"

	"github.com/attrib/attrib/internal/pipeline"
	"github.com/attrib/attrib/internal/suite"

	"github.com/spf13/cobra"

	"github.com/attrib/attrib/internal/engine/valgrind"
	"github.com/attrib/attrib/internal/study/audit"
)

func init() { commands = append(commands, newAuditCommand) }

type auditFlags struct {
	suite    suiteFlags
	counting pipeline.Counting
	gate     gateFlags
	json     bool
}

func newAuditCommand(a *app) *cobra.Command {
	f := &auditFlags{}
	cmd := &cobra.Command{
		Use:   "audit",
		Short: "Find out which counts are unsteady, why, and what limit they need",
		Long: `Recounts each case under Callgrind while one thing varies: a fresh process, the
environment's size, the paths' length, addresses, the number of calls, and the
cases before it. For each case that moves it names the cause and the functions
that vary, and suggests a limit above the noise.

It exits 1 if a case's noise is more than --limit, or than its limit in
attrib.toml.`,
		Example: `  attrib audit
  attrib audit --case 'parser.*' --limit 1%
  attrib audit --go ./... --json`,
		Args:    cobra.NoArgs,
		PreRunE: needLinux,
		RunE:    func(cmd *cobra.Command, _ []string) error { return f.run(cmd, a) },
	}
	f.suite.add(cmd)
	f.suite.addSelection(cmd)
	c := &f.counting.Options
	c.Valgrind.Depth = valgrind.DefaultDepth
	addPositive(cmd, &f.counting.Window.Calls, "calls", suite.MostCalls, "the usual number of calls (default: 20 if they stand for a long run, or else a long run)")
	addJobs(cmd, &c.Jobs)
	addValgrindOption(cmd, &f.suite.source.Valgrind)
	cmd.Flags().BoolVar(&c.Isolate, "isolate", false, "give each case its own process in every setting, not only to confirm a move")
	f.gate.addLimit(cmd, "exit 1 if a count's noise is more than this `amount`: 1%, or a number of instructions")
	cmd.Flags().BoolVar(&f.json, "json", false, "print the audit as JSON")
	return cmd
}

func (f *auditFlags) run(cmd *cobra.Command, a *app) error {
	if len(f.gate.rules.Metrics) > 0 {
		return errors.New("audit varies only the count of instructions.\nGive --limit without a metric")
	}
	spec, err := f.suite.spec(cmd)
	if err != nil {
		return err
	}
	spec.Count, spec.Gate = &f.counting, f.gate.rules
	result, err := audit.Run(cmd.Context(), spec, a.log)
	if err != nil {
		return err
	}
	a.log.End()
	if f.json {
		err = a.printJSON(map[string]any{"cases": result.Cases, "incomplete": len(result.Failures) > 0})
	} else {
		a.out.Audit(result.Cases)
	}
	if err := errors.Join(err, errors.Join(result.Failures...)); err != nil {
		return err
	}
	return a.conclude(result.Verdict)
}
