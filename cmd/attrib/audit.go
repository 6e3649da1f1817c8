package main

import (
	"context"
	"encoding/json"
	"errors"

	"github.com/spf13/cobra"

	"github.com/attrib/attrib/internal/engine/valgrind"
	"github.com/attrib/attrib/internal/job"
	"github.com/attrib/attrib/internal/study/audit"
)

func init() { commands = append(commands, newAuditCommand) }

type auditFlags struct {
	suite   suiteFlags
	options audit.Options
	gate    gateFlags
	json    bool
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
		RunE: func(cmd *cobra.Command, _ []string) error {
			j, err := f.suite.open(cmd, a)
			if err != nil {
				return err
			}
			defer j.Close()
			return f.run(cmd.Context(), a, j)
		},
	}
	f.suite.add(cmd)
	f.suite.addSelection(cmd)
	c := &f.options.Counting
	c.Depth = valgrind.DefaultDepth
	addPositive(cmd, &f.options.Calls, "calls", maxCalls, "the usual number of calls (default: 20, or fewer if they are very costly)")
	addJobs(cmd, &c.Jobs)
	cmd.Flags().BoolVar(&c.Isolate, "isolate", false, "give each case its own process in every setting, not only to confirm a move")
	f.gate.addLimit(cmd, "exit 1 if a count's noise is more than this `amount`: 1%, or a number of instructions")
	cmd.Flags().BoolVar(&f.json, "json", false, "print the audit as JSON")
	return cmd
}

func (f *auditFlags) run(ctx context.Context, a *app, j *job.Job) error {
	limits, err := f.gate.gate(j.Suite.Limits())
	if err != nil {
		return err
	}
	if f.options.Engine, err = j.Callgrind(ctx); err != nil {
		return err
	}
	targets, err := j.Targets(ctx, job.FirstBackend)
	if err != nil {
		return err
	}
	f.options.Log = a.log
	cases, err := audit.Run(ctx, targets, f.options)
	if err != nil {
		return err
	}
	if len(cases) == 0 {
		return errors.New("no backend has code for the selected cases")
	}
	a.log.End()
	verdict := audit.Apply(limits, cases)
	if f.json {
		encoder := json.NewEncoder(a.stdout)
		encoder.SetEscapeHTML(false)
		err = encoder.Encode(map[string]any{"cases": cases, "incomplete": len(j.Failures) > 0})
	} else {
		audit.Print(a.out, cases)
	}
	if err := errors.Join(err, errors.Join(j.Failures...)); err != nil {
		return err
	}
	return a.conclude(verdict)
}
