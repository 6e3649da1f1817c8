package main

import (
	"context"
	"errors"

	"github.com/spf13/cobra"

	"github.com/attrib/attrib/internal/format"
	"github.com/attrib/attrib/internal/job"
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
		RunE: func(cmd *cobra.Command, _ []string) error {
			j, err := flags.open(cmd, a)
			if err != nil {
				return err
			}
			defer j.Close()
			return listCases(cmd.Context(), a, j)
		},
	}
	flags.add(cmd)
	flags.addSelection(cmd)
	return cmd
}

func listCases(ctx context.Context, a *app, j *job.Job) error {
	ids, err := j.List(ctx)
	if err != nil {
		return err
	}
	a.log.End()
	for _, id := range ids {
		a.out.Line("%s", format.Text(id))
	}
	return errors.Join(j.Failures...)
}
