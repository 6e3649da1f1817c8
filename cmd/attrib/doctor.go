package main

import (
	"context"
	"encoding/json"

	"github.com/spf13/cobra"

	"github.com/attrib/attrib/internal/doctor"
)

func init() { commands = append(commands, newDoctorCommand) }

func newDoctorCommand(a *app) *cobra.Command {
	var asJSON bool
	cmd := &cobra.Command{
		Use:   "doctor",
		Short: "What works on this machine, and how to get the rest",
		Long: `Looks for Valgrind, perf, hardware counters and compilers, and for what makes times
unsteady. For each thing that is missing or too old it says what is lost and how to mend it.
It changes no setting, and exits 0 whatever it finds.`,
		Example: `  attrib doctor
  attrib doctor --json`,
		Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			checks := doctor.Examine(cmd.Context())
			if err := context.Cause(cmd.Context()); err != nil {
				return err
			}
			if asJSON {
				return json.NewEncoder(a.stdout).Encode(map[string]any{"checks": checks})
			}
			a.out.Doctor(checks)
			return nil
		},
	}
	cmd.Flags().BoolVar(&asJSON, "json", false, "print the checks as JSON")
	return cmd
}
