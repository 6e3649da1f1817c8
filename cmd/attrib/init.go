package main

import (
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"github.com/attrib/attrib/internal/format"
	"github.com/attrib/attrib/internal/suite/starter"
)

func init() { commands = append(commands, newInitCommand) }

func newInitCommand(a *app) *cobra.Command {
	return &cobra.Command{
		Use:   "init " + strings.Join(starter.Languages, "|") + " [DIR]",
		Short: "Start a suite of your own",
		Long: `init writes attrib.toml and a worker with two cases, in an empty folder or in
your project. It overwrites nothing.

Existing Go benchmarks need no suite: attrib count --go ./...`,
		Example: `  attrib init c && attrib case sort.shuffled
  attrib init rust    # beside a Cargo.toml, the worker depends on that crate`,
		Args:      languageAndDir,
		ValidArgs: starter.Languages,
		RunE: func(_ *cobra.Command, args []string) error {
			written, err := starter.Init(args[0], dirArg(args))
			a.out.Written(written)
			if err != nil {
				return err
			}
			next := []string{"attrib", "case", starter.FirstCase}
			if len(args) > 1 {
				next = append(next, "--suite", args[1])
			}
			a.out.Blank()
			a.out.Line("Next: %s", a.out.Bold(format.Command(next...)))
			return nil
		},
	}
}

func languageAndDir(cmd *cobra.Command, args []string) error {
	if len(args) < 1 || len(args) > 2 {
		return fmt.Errorf("%s takes a language (%s), and perhaps a folder.\nFor example: %s c",
			cmd.Name(), strings.Join(starter.Languages, ", "), cmd.CommandPath())
	}
	return nil
}

func dirArg(args []string) string {
	if len(args) > 1 {
		return args[1]
	}
	return "."
}
