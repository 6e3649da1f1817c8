package main

import (
	"github.com/attrib/attrib/internal/pipeline"

	"github.com/spf13/cobra"

	"github.com/attrib/attrib/internal/format"
)

func init() { commands = append(commands, newListCommand) }

func newListCommand(a *app) *cobra.Command {
	var flags suiteFlags
	cmd := &cobra.Command{
		Use:   "list",
		Short: "Print the selected cases' ids, one a line",
		Example: `  attrib list
  attrib list --area integer --bits 64
  attrib list --go ./...`,
		Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error { return listCases(cmd, a, &flags) },
	}
	flags.add(cmd)
	flags.addSelection(cmd)
	return cmd
}

func listCases(cmd *cobra.Command, a *app, flags *suiteFlags) error {
	spec, err := flags.spec(cmd)
	if err != nil {
		return err
	}
	ids, err := pipeline.List(cmd.Context(), spec.Source, spec.Choice, a.log)
	a.log.End()
	for _, id := range ids {
		a.out.Line("%s", format.Text(id))
	}
	return err
}
